// Calls a user's function of the parameters for a pack of chains: all lanes at once, or one by one.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include <mixwell/core/placement.hpp>
#include <mixwell/simd/replay.hpp>
#include <mixwell/target/calls/call_sharer.hpp>
#include <mixwell/target/calls/density_log.hpp>
#include <mixwell/target/calls/outputs.hpp>
#include <mixwell/target/calls/purity.hpp>
#include <mixwell/target/calls/scalar_arguments.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// `require_pure` for a function of the parameters. Values and gradients share this one compiled copy.
template <class Space, class F, lane_number T>
[[gnu::cold, gnu::noinline]] std::size_t require_pure_at(const function_description& description, const F& f,
                                                         const Space& space, const T* values,
                                                         const typename T::mask active) {
  return require_pure<T>(description, active, [&](const auto& visit) { visit(space.apply(f, values)); });
}

/// For a function with `auto` arguments. Lanes that are not wanted give minus infinity.
template <class Space, class F, lane_number T>
class lane_caller {
 public:
  lane_caller(F& f, const Space& /*space*/, const placement& /*place*/, function_description description = {})
      : f_(&f), description_(std::move(description)) {}

  /// Throws if this evaluation is one of those that are tested, and the function is not pure.
  [[gnu::always_inline]] void test_purity(const Space& space, const T* values, const typename T::mask& active,
                                          density_log& log) const {
    if (is_purity_test_due(log.evaluations)) [[unlikely]] {
      log.calls += require_pure_at(description_, std::as_const(unwrap(*f_)), space, values, active);
    }
  }

  template <class Outputs = no_outputs>
  [[gnu::always_inline]] T operator()(const Space& space, const T* values, const typename T::mask& wanted,
                                      density_log& log, const Outputs& outputs = {}) {
    test_purity(space, values, wanted, log);
    T result = -infinity;
    const std::size_t passes = each_pass(wanted, [&](const auto& surviving) {
      static_assert(
          std::is_convertible_v<
              decltype(outputs.take(space.apply(std::as_const(unwrap(*f_)), values), surviving)), T>,
          "a log density must return one number: end a vector of terms with .sum()");
      const T value = outputs.take(space.apply(std::as_const(unwrap(*f_)), values), surviving);
      result = select(surviving, value, result);
    });
    log.count_passes(passes);
    return result;
  }

 private:
  F* f_;
  function_description description_;
};

/// For a function of doubles. It is never called for a lane that is not wanted.
template <class Space, class F, lane_number T>
class scalar_caller {
 public:
  scalar_caller(F& f, const Space& space, const placement& place,
                const function_description& /*description*/ = {})
      : f_(&f),
        arguments_(call_sharer::serial(place) ? 1 : place.slots,
                   [&](std::size_t /*i*/) { return scalar_arguments<Space, F>(space); }),
        sharer_(place) {}

  /// A function of doubles need not be pure.
  static void test_purity(const auto&... /*unused*/) {}

  template <class Outputs = no_outputs>
  [[gnu::always_inline]] T operator()(const Space& space, const T* values, const typename T::mask& wanted,
                                      density_log& log, const Outputs& outputs = {}) {
    if constexpr (T::width == 1) {
      log.calls += any(wanted) ? 1 : 0;
      return any(wanted) ? outputs.take(arguments_[0].call(*f_, space, values, 0), std::size_t{0})
                         : -infinity;
    } else {
      // Each wanted lane starts as 0.
      T results = select(wanted, 0, -infinity);
      if (sharer_.serial()) {
        log.calls += call(space, values, arguments_[0], 0, T::width, results, outputs);
      } else {
        log.calls += share(space, values, results, outputs);
      }
      return results;
    }
  }

 private:
  [[gnu::noinline]] std::size_t share(const Space& space, const T* values, T& results, const auto& outputs) {
    return sharer_.for_each(
        std::span(values, space.size()), (results == 0) & (T::indices() < arguments_.size()),
        [&](std::size_t lane) { call(space, values, arguments_[lane], lane, lane + 1, results, outputs); },
        [&](std::size_t lane, archive& archive) {
          transfer_lane(archive, results, lane);
          outputs.for_each_written([&](T& each) { transfer_lane(archive, each, lane); });
        });
  }

  // One copy of the user's code, so that it rounds alike with and without threads. Returns the number
  // of calls.
  [[gnu::noinline]] std::size_t call(const Space& space, const T* values,
                                     scalar_arguments<Space, F>& arguments, std::size_t first,
                                     std::size_t last, T& results, const auto& outputs) {
    std::size_t call_count = 0;
    for (std::size_t lane = first; lane < last; ++lane) {
      if (results.lane(lane) != 0) continue;
      results.set_lane(lane,
                       static_cast<double>(outputs.take(arguments.call(*f_, space, values, lane), lane)));
      ++call_count;
    }
    return call_count;
  }

  F* f_;
  heap_array<scalar_arguments<Space, F>> arguments_;
  call_sharer sharer_;
};

template <class Space, class F, lane_number T>
using caller = std::conditional_t<takes_doubles<F>, scalar_caller<Space, F, T>, lane_caller<Space, F, T>>;

/// Says in a sentence why `F` cannot be called with these parameters, if it cannot.
template <class F, class... Parameters>
consteval bool check_function() {
  if constexpr (takes_doubles<F>) {
    constexpr bool fit = scalar_arguments<space<Parameters...>, F>::fit;
    static_assert(
        fit,
        "a scalar parameter arrives as a double, never a float or int; a vector as an Eigen vector, "
        "std::vector, std::array, std::span or pointer, of doubles");
    return fit;
  } else {
    // NOLINTBEGIN(readability-static-accessed-through-instance): static in some shapes only.
    constexpr bool fit =
        std::is_invocable_v<const unwrapped<F>&, decltype(std::declval<Parameters>().shape.argument(
                                                     std::declval<const lanes<1>*>()))...>;
    // NOLINTEND(readability-static-accessed-through-instance)
    static_assert(
        fit,
        "a function with auto arguments must take one auto for each declared parameter, must not be mutable, "
        "and gets numbers that are not doubles: write log(x) or mixwell::log(x), not std::log(x), and give "
        "its helpers auto arguments too. To run any C++, give it double arguments or wrap it in "
        "mixwell::scalar");
    return fit;
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
