// Targets whose state is a type of the user's own, seen through named observables.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/target/observable.hpp>
#include <mixwell/target/view/state_layout.hpp>
#include <mixwell/target/view/state_view.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// The state that `Start` is, or draws.
template <class Start>
using state_from =
    std::remove_cvref_t<typename std::conditional_t<std::invocable<const Start&, generator&>,
                                                    std::invoke_result<const Start&, generator&>,
                                                    std::type_identity<Start>>::type>;

template <class Part, class State>
concept measures = (is_observable<Part> || is_total_energy<Part>) &&
                   std::is_invocable_r_v<lanes<1>, const decltype(Part::function)&, const State&>;

template <class Part, class State>
concept single_precision_energy =
    is_total_energy<Part> &&
    std::same_as<std::invoke_result_t<decltype(Part::function), const State&>, float>;

}  // namespace detail

template <calling Called, class Start, class... Parts>
class state_target {
  using temperature = mixwell::inverse_temperature;

 public:
  using state_type = detail::state_from<Start>;
  template <lane_number T>
  using layout = std::conditional_t<Called == calling::in_lanes, detail::lane_layout<state_type, T>,
                                    detail::whole_layout<state_type>>;
  template <lane_number T>
  using view = state_view<state_target, T>;

  static constexpr calling called = Called;
  static constexpr bool has_energy = (detail::is_total_energy<Parts> || ...);
  static constexpr std::size_t observable_count = (!std::same_as<Parts, temperature> + ... + 0);
  static constexpr double energy_precision =
      (detail::single_precision_energy<Parts, state_type> || ...) ? 1e-4 : 1e-9;

  static_assert(
      ((std::same_as<Parts, temperature> || detail::measures<Parts, typename layout<lanes<1>>::stored>) &&
       ...),
      "after its start, a custom state takes inverse_temperature(beta), total_energy(f) and "
      "observable(name, f), where f takes the state, as const auto& if in lanes, and returns a number");
  static_assert(observable_count > 0, "a custom state needs total_energy(f) or an observable(name, f)");
  static_assert(sizeof...(Parts) <= observable_count + 1, "a custom state has one inverse temperature");

  explicit state_target(Start start, Parts... parts) {
    names all;
    (declare(parts, all), ...);
    shared_.reset(new contents{std::move(start), {std::move(parts)...}, std::move(all)});
  }

  [[nodiscard]] std::shared_ptr<const names> observed() const { return {shared_, &shared_->observed}; }
  [[nodiscard]] double inverse_temperature() const { return beta_; }
  /// A power of two near the smaller of 1 and the temperature.
  [[nodiscard]] double energy_unit() const { return unit_; }

  [[nodiscard]] state_type start(generator& random) const {
    if constexpr (std::same_as<state_type, Start>) {
      return shared_->start;
    } else {
      return shared_->start(random);
    }
  }

  template <lane_number T>
  [[nodiscard]] T energy(const auto& state) const {
    T total = 0;
    for_each_part([&]<class Part>(const Part& part) {
      if constexpr (detail::is_total_energy<Part>) total = measure<T>(part.function, state);
    });
    return total;
  }

  template <lane_number T>
  void observe(const auto& state, const T& running_energy, T* to) const {
    for_each_part([&]<class Part>(const Part& part) {
      if constexpr (detail::is_total_energy<Part>) *to++ = running_energy;
      if constexpr (detail::is_observable<Part>) *to++ = measure<T>(part.function, state);
    });
  }

  /// Throws unless the observables and the total energy of a state in lanes are pure.
  template <lane_number T>
  [[gnu::cold, gnu::noinline]] void test_purity(const auto& state, const typename T::mask active) const {
    for_each_part([&]<class Part>(const Part& part) {
      if constexpr (!std::same_as<Part, temperature>) {
        detail::function_description description{"total_energy", "Use custom_state in place of lane_state"};
        if constexpr (detail::is_observable<Part>) {
          description.name = "the observable";
          description.label = detail::message(" '", part.name, "'");
        }
        detail::require_pure<T>(description, active,
                                [&](const auto& visit) { visit(std::invoke(part.function, state)); });
      }
    });
  }

 private:
  struct contents {
    Start start;
    std::tuple<Parts...> parts;
    names observed;
  };

  template <class Part>
  void declare(const Part& part, names& all) {
    if constexpr (detail::is_total_energy<Part>) all.add({"energy"});
    if constexpr (detail::is_observable<Part>) all.add({part.name});
    if constexpr (std::same_as<Part, temperature>) {
      beta_ = part.value;
      detail::require(beta_ >= 0 && beta_ < infinity,
                      "inverse_temperature must be finite and not negative, got ", beta_);
      unit_ = std::ldexp(1, -std::ilogb(std::clamp(beta_, 1.0, 1e100)));
    }
  }

  void for_each_part(auto visit) const {
    std::apply([&](const auto&... parts) { (visit(parts), ...); }, shared_->parts);
  }

  template <class T>
  static T measure(const auto& function, const auto& state) {
    T result = 0;
    each_pass(typename T::mask(true), [&](const auto& surviving) {
      const T value = std::invoke(function, state);
      result = select(surviving, value, result);
    });
    return result;
  }

  std::shared_ptr<const contents> shared_;
  double beta_ = 1, unit_ = 1;
};

/// A target over any copyable state. `start` is the first state, or a function from a `generator&` to one.
/// `parts` are its `observable`s, and optionally its `total_energy` and `inverse_temperature`, in any order.
template <class Start, class... Parts>
[[nodiscard]] auto custom_state(Start start, Parts... parts) {
  return state_target<calling::one_at_a_time, Start, Parts...>(std::move(start), std::move(parts)...);
}

/// `custom_state` with a chain in every lane. The start is a `State<double>`; moves and observables take
/// `auto` arguments, and get a `State<lanes>`.
template <class Start, class... Parts>
[[nodiscard]] auto lane_state(Start start, Parts... parts) {
  constexpr bool fits = detail::made_of_numbers<detail::state_from<Start>>;
  static_assert(fits,
                "a state in lanes is a std::vector<double>, or a State<double> whose members are all numbers "
                "of that type or arrays of them");
  constexpr calling called = fits ? calling::in_lanes : calling::one_at_a_time;
  return state_target<called, Start, Parts...>(std::move(start), std::move(parts)...);
}

}  // namespace mixwell::inline MIXWELL_ABI
