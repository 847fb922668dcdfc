// A target with derived quantities that are functions of its parameters, or that its density returns.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/target/calls/returned_quantities.hpp>
#include <mixwell/target/density.hpp>
#include <mixwell/target/derived.hpp>

namespace mixwell::inline MIXWELL_ABI {

namespace detail {

/// The quantities that the density returns are named first, and then those with a function of their own.
template <continuous_target Base, class... Bodies>
class derived_target : public Base {
  using base_space = typename Base::space_type;

  struct quantities {
    std::tuple<derived_quantity<Bodies>...> computed;
    names observed;
    std::size_t returned_size = 0;
    std::string returned_names;
  };

 public:
  static constexpr bool derives = true;
  static constexpr bool returns = (std::is_same_v<Bodies, from_density> || ...);
  static constexpr calling called = (takes_doubles<Bodies> || ...) ? calling::lane_by_lane : Base::called;

  template <lane_number T>
  class evaluator : public Base::template evaluator<T> {
    using base = typename Base::template evaluator<T>;
    using mask = typename T::mask;

   public:
    evaluator(const derived_target& target, const placement& place)
        : base(target, place),
          space_(&target.space()),
          quantities_(target.quantities_.get()),
          place_(place),
          returned_(returns ? space_->size() : 0, quantities_->returned_size, quantities_->returned_names) {}

    [[gnu::always_inline]] log_parts<T> operator()(const T* values, const mask& wanted, density_log& log) {
      if constexpr (returns) {
        return base::operator()(values, wanted, log, returned_.expect(values, wanted));
      } else {
        return base::operator()(values, wanted, log);
      }
    }

    /// These lanes have moved, most likely to the point of the last call.
    void accept(const mask& lanes)
      requires returns
    {
      returned_.keep_last(lanes);
    }

    void derive(const T* values, const mask& wanted, T* out) {
      if constexpr (returns) {
        const mask unknown = wanted & !returned_.kept_at(values);
        if (any(unknown)) {
          density_log log;
          std::ignore = (*this)(values, unknown, log);
          density_call_count_ += log.calls;
          accept(unknown);
        }
        out = returned_.copy_kept(wanted, out);
      }
      ++body_log_.evaluations;
      std::size_t index = 0;
      const auto compute = [&]<class Body>(derived_quantity<Body>& quantity) {
        if constexpr (!std::is_same_v<Body, from_density>) {
          const std::span to(std::exchange(out, out + quantity.described.size()), quantity.described.size());
          auto& call = callers_[index++].template get<body_caller<Body>>(quantity, *space_, place_);
          call(*space_, values, wanted, body_log_, outputs<T, false>{to, quantity.described.name});
        }
      };
      std::apply([&](auto&... each) { (compute(each), ...); }, quantities_->computed);
    }

    /// The number of calls of the density that `derive` has made since the last call of this function.
    [[nodiscard]] std::uint64_t take_density_call_count()
      requires returns
    {
      return std::exchange(density_call_count_, 0);
    }

    void serialize(archive& archive) {
      if constexpr (requires(base& own) { own.serialize(archive); }) base::serialize(archive);
      archive(returned_);
    }

   private:
    template <class Body>
    struct body_caller : caller<base_space, Body, T> {
      [[gnu::noinline]] body_caller(derived_quantity<Body>& quantity, const base_space& space,
                                    const placement& place)
          : caller<base_space, Body, T>(
                quantity.body, space, place,
                {.name = "the derived quantity", .label = message(" '", quantity.described.name, "'")}) {}
    };

    const base_space* space_;
    quantities* quantities_;
    placement place_;
    returned_quantities<T> returned_;
    std::array<on_demand, sizeof...(Bodies)> callers_;
    density_log body_log_;
    std::uint64_t density_call_count_ = 0;
  };

  template <lane_number T>
  using view = density_view<derived_target, T>;

  explicit derived_target(Base base, derived_quantity<Bodies>... given)
      : Base(std::move(base)), quantities_(new quantities{{std::move(given)...}, *Base::observed(), 0, {}}) {
    names taken = this->space().names().all;
    for (const bool returned : {true, false}) {
      const auto name = [&]<class Body>(const derived_quantity<Body>& quantity) {
        if (std::is_same_v<Body, from_density> != returned) return;
        taken.add(quantity.described);
        quantities_->observed.add(quantity.described);
        if (!returned) return;
        quantities_->returned_names +=
            (quantities_->returned_size > 0 ? " with " : "") + quantity.described.name;
        quantities_->returned_size += quantity.described.size();
      };
      std::apply([&](const auto&... each) { (name(each), ...); }, quantities_->computed);
    }
  }

  [[nodiscard]] std::shared_ptr<const names> observed() const {
    return {quantities_, &quantities_->observed};
  }

 private:
  std::shared_ptr<quantities> quantities_;
};

template <bool Derived, class Argument>
[[nodiscard]] auto only_if_derived_is([[maybe_unused]] Argument& argument) {
  if constexpr (is_derived<Argument> == Derived) {
    return std::tuple<Argument>(std::move(argument));
  } else {
    return std::tuple<>();
  }
}

template <class Body, class... Parameters>
consteval void check_body(const space<Parameters...>* /*space*/) {
  if constexpr (!std::is_same_v<Body, from_density>) check_function<Body, Parameters...>();
}

}  // namespace detail

/// A `density` with `derived` quantities listed among its parameters.
template <class... Arguments>
  requires(detail::is_derived<Arguments> || ...)
[[nodiscard]] auto density(Arguments... arguments) {
  auto base = std::apply([](auto... plain) { return density(std::move(plain)...); },
                         std::tuple_cat(detail::only_if_derived_is<false>(arguments)...));
  return std::apply(
      [&]<class... Bodies>(derived_quantity<Bodies>... quantities) {
        (detail::check_body<Bodies>(static_cast<const typename decltype(base)::space_type*>(nullptr)), ...);
        return detail::derived_target<decltype(base), Bodies...>(std::move(base), std::move(quantities)...);
      },
      std::tuple_cat(detail::only_if_derived_is<true>(arguments)...));
}

}  // namespace mixwell::inline MIXWELL_ABI
