// Compares a target's gradient with finite differences of its density.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/target/view/initialize.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <differentiable_view View>
[[noreturn, gnu::cold]] void refuse_gradient(View& view, std::size_t coordinate,
                                             const typename View::number::mask& lanes,
                                             const auto& complaint) {
  const std::size_t lane = first_lane(lanes);
  refuse("the gradient by ", view.label(coordinate), " is ", view.gradient()[coordinate].lane(lane),
         " in chain ", view.place().chain(lane) + 1, ", where its coordinate on the unconstrained scale is ",
         view.position()[coordinate].lane(lane), complaint(lane));
}

}  // namespace detail

/// Throws, naming the parameter, unless the gradient at the position of each live lane is finite.
template <differentiable_view View>
void require_finite_gradient(View& view) {
  view.use(scale::unconstrained);
  for (std::size_t i = 0; i < view.dimension(); ++i) {
    const auto broken = view.live() & !isfinite(view.gradient()[i]);
    if (any(broken))
      detail::refuse_gradient(view, i, broken, [](std::size_t) { return ". Start where it is finite"; });
  }
}

/// The same, and also if finite differences plainly contradict it. That takes two evaluations a coordinate,
/// or more. Steps shrink until one agrees with the gradient, or two in a row agree with each other and not
/// with it, so a density that is noisy, steep or kinked is not blamed for that.
template <differentiable_view View>
void require_right_gradient(View& view) {
  using T = typename View::number;
  constexpr double tolerance = 1e-4;
  require_finite_gradient(view);
  std::ranges::copy(view.position(), view.proposal().begin());
  const T here = view.log_density();
  for (std::size_t i = 0; i < view.dimension(); ++i) {
    const T x = view.position()[i];
    const T claimed = view.gradient()[i];
    auto open = view.live();
    T previous = not_a_number;
    // In small units a step that is small beside 1 would leave the region where the gradient holds.
    const T unit = min(max(abs(x), 1), 10 * max(abs(here), 1) / abs(claimed));
    for (int digits = 4; digits <= 11 && any(open); ++digits) {
      const T step = (x + (std::pow(10, -digits) * unit)) - x;
      const auto slope_towards = [&](double side) {
        view.proposal()[i] = x + (side * step);
        return (view.evaluate(open) - here) / (side * step);
      };
      const T right = slope_towards(1);
      const T left = slope_towards(-1);
      const T central = (left + right) / 2;
      const T error = abs(central - claimed);
      const T rounding = 4 * std::numeric_limits<double>::epsilon() * abs(here) / step;
      open &= !(error <= (tolerance * abs(claimed)) + rounding);
      const auto wrong = open & (error > 10 * abs(central - previous)) & (error > abs(right - left));
      if (any(wrong)) {
        detail::refuse_gradient(view, i, wrong, [&](std::size_t lane) {
          return detail::message(", but finite differences of the density give ", central.lane(lane));
        });
      }
      previous = central;
    }
    view.proposal()[i] = x;
  }
}

/// Checks the gradient at eight points: `starts`, with any values they leave out drawn at random. Throws
/// `std::invalid_argument`, naming the parameter, where it is not finite or the density contradicts it.
template <continuous_target Target>
void check_gradient(const Target& target, const std::vector<start>& starts = {}, std::uint64_t seed = 1) {
  static_assert(
      differentiable_target<Target>,
      "this target has no gradient: give its function auto arguments, or use mixwell::with_gradient");
  using T = lanes<narrow_width>;
  typename Target::template view<T> view(target, {.slots = T::width, .chains = T::width});
  basic_generator<T> random(seed, 0);
  detail::initialize(view, random, detail::start_table(starts, target.space().names().all, T::width));
  require_right_gradient(view);
}

}  // namespace mixwell::inline MIXWELL_ABI
