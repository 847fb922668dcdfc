// Blocks that are drawn exactly, from the user's conditional distribution (Geman and Geman 1984).
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/kernel/compound/drawn_values.hpp>
#include <mixwell/kernel/mover.hpp>
#include <mixwell/target/block/block_space.hpp>
#include <mixwell/target/calls/conditional_caller.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class F, bool Indexed, class T, class Space, class Caller>
class draw_mover {
  using mask = typename T::mask;

 public:
  draw_mover(std::shared_ptr<F> conditional, Caller caller, const auto& view,
             std::vector<std::size_t> scalars, std::string name)
      : conditional_(std::move(conditional)),
        caller_(std::move(caller)),
        space_(std::make_shared<const Space>(view.target().space(), std::move(scalars))),
        target_version_(view.get_target_version()),
        name_(std::move(name)),
        drawn_(space_->size()) {}

  template <class View>
  transition<T> step(View& view, basic_generator<T>& random) {
    require(!view.heated(), name_,
            ": a conditional does not know the temperature, so use update for this block");
    if (target_version_ != view.get_target_version()) [[unlikely]] {
      rebuild_space(view);
    }
    const mask live = view.live();
    T* const values = view.edit_values().data();
    if constexpr (!takes_doubles<F>) caller_.test_purity(*conditional_, values, live, name_, drawn_.size());
    mask faulty(false);
    if constexpr (Indexed && !takes_doubles<F>) {
      faulty = draw_elements(values, live, random);
    } else {
      draw_aside(values, live, random);
      const std::size_t* scalar = space_->scalars().data();
      for (const T& value : drawn_) {
        faulty |= not_finite(value);
        values[*scalar] = select(live, value, values[*scalar]);
        ++scalar;
      }
    }
    faulty |= !space_->contains(std::as_const(drawn_).data());
    if (any(live & faulty)) [[unlikely]] {
      refuse_drawn<Space, T>(*space_, drawn_, live & faulty, view.place(), name_);
    }
    return {};
  }

  void serialize(archive& archive) { caller_.serialize(archive); }

 private:
  [[gnu::noinline]] void rebuild_space(const auto& view) {
    const std::span<const std::size_t> scalars = space_->scalars();
    space_ =
        std::make_shared<const Space>(view.target().space(), std::vector(scalars.begin(), scalars.end()));
    target_version_ = view.get_target_version();
  }

  [[gnu::always_inline]] static mask not_finite(const T& value) { return isnan(0 * value); }

  [[gnu::always_inline]] void unpack(const auto& result, auto& random, auto write) {
    const std::span<T> to = drawn_;
    std::size_t count = 0;
    const auto visit = [&](const auto& value) {
      if (count < to.size()) write(to[count], value);
      ++count;
    };
    for_each_drawn(result, random, visit);
    if (count != to.size()) [[unlikely]] {
      refuse(name_, ": the block has size ", to.size(), ", but the conditional gave a value of size ", +count,
             count == 1 ? ". For a conditional of each element, use draw_each" : "");
    }
  }

  // Flattened, so that the draw is inlined and the replay of a conditional with no branches vanishes. It
  // returns the lanes that drew something that is not finite.
  [[gnu::flatten]] mask draw_elements(T* values, const mask& live, basic_generator<T>& random) {
    const std::span<const std::size_t> scalars = space_->scalars();
    T* const drawn = drawn_.data();
    mask faulty(false);
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      T value = values[scalars[i]];
      const auto take = [&](const auto& result, const mask& surviving, auto& from) {
        const T element = drawn_element(result, from);
        value = select(surviving, element, value);
      };
      caller_.call(*conditional_, values, live, random, take, static_cast<int>(i));
      values[scalars[i]] = drawn[i] = value;
      faulty |= not_finite(value);
    }
    return faulty;
  }

  // The state changes only afterwards, because a replayed pass or a lazy expression may still read it.
  void draw_aside(const T* values, const mask& live, basic_generator<T>& random) {
    if constexpr (takes_doubles<F>) {
      draw_by_chain(values, live, random);
    } else {
      caller_.call(*conditional_, values, live, random,
                   [&](const auto& result, const mask& surviving, auto& from) {
                     unpack(result, from, [&](T& to, const T& value) { to = select(surviving, value, to); });
                   });
    }
  }

  void draw_by_chain(const T* values, const mask& live, basic_generator<T>& random) {
    caller_.each_chain(*conditional_, values, live, random,
                       [&](std::size_t lane, auto& call, generator& own) {
                         if constexpr (Indexed) {
                           for (std::size_t i = 0; i < drawn_.size(); ++i) {
                             const double value = drawn_element(call(static_cast<int>(i)), own);
                             drawn_[i].set_lane(lane, value);
                             caller_.write(space_->scalars()[i], value);
                           }
                         } else {
                           unpack(call(), own, [&](T& to, double value) { to.set_lane(lane, value); });
                         }
                       });
  }

  std::shared_ptr<F> conditional_;
  Caller caller_;
  std::shared_ptr<const Space> space_;
  std::uint64_t target_version_;
  std::string name_;
  heap_array<T> drawn_;
};

template <class F, bool Indexed, class... Parameters>
class draw_kernel {
 public:
  static constexpr bool thread_safe = !takes_doubles<F>;

  draw_kernel(block_names block, given_parameters<Parameters...> read, F conditional)
      : block_(std::move(block)),
        read_(std::move(read.parameters)),
        conditional_(std::make_shared<F>(std::move(conditional))) {}

  [[nodiscard]] std::string name() const { return "draw of " + block_.text(); }
  [[nodiscard]] std::vector<std::size_t> moves(const names& all) const { return block_.scalars(all); }

  template <continuous_view View>
  [[nodiscard, gnu::noinline]] auto bind(const View& view) const {
    using number = typename View::number;
    using space_type = block_space_of<typename View::target_type>;
    using caller = conditional_caller<F, Indexed, number, Parameters...>;
    const auto& whole = view.target().space();
    const auto offsets = [&](const Parameters&... each) {
      return std::array<std::size_t, sizeof...(each)>{offset_of(each, whole.names().all, name())...};
    };
    return draw_mover<F, Indexed, number, space_type, caller>(
        conditional_, caller(read_, std::apply(offsets, read_), view.place()), view, moves(whole.names().all),
        name());
  }

 private:
  block_names block_;
  std::tuple<Parameters...> read_;
  std::shared_ptr<F> conditional_;
};

}  // namespace detail

/// Draws a block at once. `conditional` takes the parameters in `read` and, if it likes, a generator. It
/// returns a distribution, or the values it has drawn, or a tuple of those in the order of the block's names.
template <class F, class... Parameters>
[[nodiscard]] detail::draw_kernel<F, false, Parameters...> draw(block_names block,
                                                                detail::given_parameters<Parameters...> read,
                                                                F conditional) {
  return {std::move(block), std::move(read), std::move(conditional)};
}

/// Draws a block's elements in turn, each seeing the new values of those before it. `conditional` takes the
/// element's index, from 0, before its other arguments.
template <class F, class... Parameters>
[[nodiscard]] detail::draw_kernel<F, true, Parameters...> draw_each(
    block_names block, detail::given_parameters<Parameters...> read, F conditional) {
  return {std::move(block), std::move(read), std::move(conditional)};
}

}  // namespace mixwell::inline MIXWELL_ABI
