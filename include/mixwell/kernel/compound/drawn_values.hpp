// The numbers that a conditional's result stands for, and the check that they are possible.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/target/calls/outputs.hpp>
#include <mixwell/target/view/initialize.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Result, class T>
concept drawable_with = requires(const Result& result, basic_generator<T>& random) { result.draw(random); };

template <class Result>
inline constexpr bool drawn_by_element = false;
template <class Family, class... Parameters>
inline constexpr bool drawn_by_element<distribution<Family, Parameters...>> =
    Family::elementwise && Family::drawable && !(number<Parameters> && ...);

/// Visits the numbers in a value, in a draw from a distribution, or in a tuple of either.
template <class Result, class T>
[[gnu::always_inline]] inline void for_each_drawn(const Result& result,
                                                  [[maybe_unused]] basic_generator<T>& random, auto& visit) {
  if constexpr (drawn_by_element<Result>) {
    // `draw` would allocate a vector.
    const auto draw_all = [&](const auto&... parameters) {
      draw_elements<typename Result::family>(random, visit, parameters...);
    };
    std::apply(draw_all, result.parameters());
  } else if constexpr (drawable_with<Result, T>) {
    for_each_number(result.draw(random), visit);
  } else if constexpr (tuple_like<Result>) {
    std::apply([&](const auto&... parts) { (for_each_drawn(parts, random, visit), ...); }, result);
  } else {
    for_each_number(result, visit);
  }
}

/// The one number that an element's conditional gives.
template <class Result, class T>
[[nodiscard, gnu::always_inline]] inline T drawn_element(const Result& result,
                                                         [[maybe_unused]] basic_generator<T>& random) {
  if constexpr (drawable_with<Result, T>) {
    return drawn_element(result.draw(random), random);
  } else {
    static_assert(std::is_convertible_v<Result, T>,
                  "the conditional of draw_each must return one number, or a distribution of one number");
    return result;
  }
}

/// Names the first of a block's values that one of the `faulty` lanes cannot have.
template <class Space, class T>
[[noreturn, gnu::noinline]] void refuse_drawn(const Space& space, std::span<const T> drawn,
                                              const typename T::mask& faulty, const placement& place,
                                              const std::string& block) {
  const std::size_t lane = first_lane(faulty);
  const std::string prefix = message(block, ": chain ", place.chain(lane) + 1, " drew ");
  require_in_range(space, lane_of(drawn, lane), prefix,
                   "finite. A distribution draws NaN if its parameters are not valid");
  refuse(prefix, "a value that is out of range");
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
