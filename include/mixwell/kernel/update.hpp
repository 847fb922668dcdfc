// Blocks that are moved by any other kernel, each with tuning of its own: Metropolis within Gibbs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/kernel/compound/compound.hpp>
#include <mixwell/kernel/random_walk.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/target/block/block_target.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

using scalar_lists = std::vector<std::vector<std::size_t>>;

/// Any number of blocks, each with a mover of one type, and each stepped once in a transition.
template <class Kernel, class Target, class T>
struct update_mover {
  using own_view = density_view<block_target<Target>, T>;
  using inner = mover_for<Kernel, own_view>;

  struct one_block {
    block_density<Target, T> density;
    own_view view;
    part<inner, T> counted;

    one_block(const Kernel& kernel, const density_view<Target, T>& whole,
              const std::vector<std::size_t>& scalars)
        : density(whole, scalars),
          view({whole.target(), scalars}, whole.place()),
          counted{make_mover(kernel, view)} {}

    void serialize(archive& archive) { archive(view, counted); }
  };

  heap_array<one_block> blocks;
  std::string name;

  [[gnu::noinline]] update_mover(const Kernel& kernel, const density_view<Target, T>& whole,
                                 const scalar_lists& lists, std::string called)
      : blocks(lists.size(), [&](std::size_t i) { return one_block(kernel, whole, lists[i]); }),
        name(std::move(called)) {}

  template <class Phase>
  transition<T> step(density_view<Target, T>& whole, basic_generator<T>& random, Phase phase) {
    transition<T> total{blocks.size() == 0 ? 1 : 0, 0};
    for (one_block& each : blocks) {
      const transition<T> info = each.density.through(
          each.view, whole, name, [&] { return each.counted.take(1, each.view, random, phase); });
      total = {total.accepted + (info.accepted / static_cast<double>(blocks.size())), info.log_ratio};
    }
    return total;
  }

  void serialize(archive& archive) { archive(blocks); }
};

/// The movers of one block, in every pack.
template <class Mover>
[[nodiscard]] auto block_movers(movers_span<Mover> movers, std::size_t block) {
  using pointer = decltype(&movers[0]->blocks[0].counted.mover);
  return heap_array<pointer>(movers.size(),
                             [&](std::size_t i) { return &movers[i]->blocks[block].counted.mover; });
}

template <class Kernel, class Mover>
class update_tuner {
  using inner = typename Mover::inner;

 public:
  update_tuner(const Kernel& kernel, movers_span<Mover> movers, std::optional<std::int64_t> length)
      : tuners_(movers[0]->blocks.size(),
                [&](std::size_t i) {
                  return make_tuner<Kernel, inner>(kernel, block_movers(movers, i), length);
                }),
        due_(tuners_.size()) {}

  std::int64_t pool(movers_span<Mover> movers) {
    std::int64_t wait = never;
    for (std::size_t i = 0; i < tuners_.size(); ++i) {
      const std::int64_t taken = movers[0]->blocks[i].counted.tuning_steps;
      if (taken >= due_[i]) due_[i] = taken + tuners_[i].pool(movers_span<inner>(block_movers(movers, i)));
      wait = std::min(wait, due_[i] - taken);
    }
    return wait;
  }
  [[nodiscard]] bool settled() const {
    return std::all_of(tuners_.begin(), tuners_.end(), [](const auto& each) { return each.settled(); });
  }
  /// `take_charge` is not forwarded: a block's density changes whenever another block moves.
  [[nodiscard]] bool steady() const {
    return tuners_.size() > 0 &&
           std::all_of(tuners_.begin(), tuners_.end(), [](const auto& each) { return is_stationary(each); });
  }
  [[nodiscard]] bool wants_more() const {
    return std::any_of(tuners_.begin(), tuners_.end(),
                       [](const auto& each) { return requests_extension(each); });
  }
  void freeze(movers_span<Mover> movers) {
    for (std::size_t i = 0; i < tuners_.size(); ++i) {
      tuners_[i].freeze(movers_span<inner>(block_movers(movers, i)));
      for (Mover* mover : movers) std::ignore = mover->blocks[i].view.take_log();
    }
  }

  void serialize(archive& archive) { archive(tuners_, due_); }

 private:
  heap_array<tuner_for<Kernel, inner>> tuners_;
  heap_array<std::int64_t> due_;
};

/// What the kernels whose movers are an `update_mover` share.
template <class Kernel>
class updating : public kernel_wrapper<Kernel> {
  static_assert(!exchanging_kernel<Kernel>,
                "a kernel whose chains exchange states cannot move a block: put it outermost");

 public:
  explicit updating(Kernel kernel = Kernel()) : kernel_wrapper<Kernel>(std::move(kernel)) {}

  [[nodiscard]] const Kernel& kernel() const { return std::get<0>(this->get_wrapped_kernels()); }

  template <class Mover>
  [[nodiscard]] update_tuner<Kernel, Mover> tuner(movers_span<Mover> movers,
                                                  std::optional<std::int64_t> length) const {
    return {kernel(), movers, length};
  }

  template <class Mover>
  void report(movers_span<const Mover> movers, findings& found) const {
    const auto& blocks = movers[0]->blocks;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      // The whole view's log has these roundings too, but diluted by the calls of the other blocks.
      density_log block_log;
      for (const Mover* mover : movers) block_log += mover->blocks[i].view.log();
      if (!found.misses_mass) block_log.report(found);
      findings own = make_part_findings(found);
      report_on(kernel(), movers_span<const typename Mover::inner>(block_movers(movers, i)),
                blocks.size() == 1 ? found : own);
      if (blocks.size() == 1) return;
      double accepted = 0;
      double steps = 0;
      for (const Mover* mover : movers) {
        const auto& each = mover->blocks[i];
        accepted += sum_of_lanes(each.counted.accepted, each.view.place().reported());
        steps += sum_of_lanes(each.counted.steps, each.view.place().reported());
      }
      add_part(found, blocks[i].view.target().observed()->variables()[0].name, accepted / steps,
               std::move(own));
    }
  }
};

template <class Kernel>
class update_kernel : public updating<Kernel> {
 public:
  update_kernel(block_names block, Kernel kernel, bool by_element)
      : updating<Kernel>(std::move(kernel)), block_(std::move(block)), by_element_(by_element) {}

  [[nodiscard]] std::string name() const { return name_of(this->kernel()) + " on " + block_.text(); }
  [[nodiscard]] std::vector<std::size_t> moves(const names& all) const { return block_.scalars(all); }

  template <class Target, class T>
  [[nodiscard]] update_mover<Kernel, Target, T> bind(const density_view<Target, T>& view) const {
    const std::vector<std::size_t> scalars = moves(view.target().space().names().all);
    scalar_lists lists(by_element_ ? scalars.size() : 1);
    for (std::size_t i = 0; i < scalars.size(); ++i) lists[by_element_ ? i : 0].push_back(scalars[i]);
    return {this->kernel(), view, lists, name()};
  }

 private:
  block_names block_;
  bool by_element_;
};

}  // namespace detail

/// Moves a block by a kernel, which sees its scalars alone, in the order named.
template <class Kernel = random_walk>
[[nodiscard]] detail::update_kernel<Kernel> update(block_names block, Kernel kernel = Kernel()) {
  return {std::move(block), std::move(kernel), false};
}

/// Moves a block's elements in turn, each by its own copy of a kernel.
template <class Kernel = random_walk>
[[nodiscard]] detail::update_kernel<Kernel> update_each(block_names block, Kernel kernel = Kernel()) {
  return {std::move(block), std::move(kernel), true};
}

}  // namespace mixwell::inline MIXWELL_ABI
