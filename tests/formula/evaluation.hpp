// Evaluates a target at random points, and compares its gradient with finite differences.
#pragma once

#include <cmath>
#include <cstddef>
#include <random>
#include <span>
#include <vector>

#include <mixwell/target/view/density_view.hpp>

#include "support/catch.hpp"

namespace mixwell::test {

inline auto near(double expected, double tolerance = 1e-11) {
  return Approx(expected).epsilon(tolerance).margin(tolerance);
}

/// A view whose proposal, on the unconstrained scale, is within `radius` of 0 and differs by lane.
template <class T, class Target>
auto random_view(const Target& target, double radius = 0.8, std::size_t chains = T::width) {
  typename Target::template view<T> view(target, {.slots = chains, .chains = chains});
  view.use(scale::unconstrained);
  for (std::size_t lane = 0; lane < T::width; ++lane) {
    std::mt19937 random(lane + 1);
    for (T& x : view.proposal()) x.set_lane(lane, radius * ((random() * 0x1p-31) - 1));
  }
  return view;
}

template <class View>
void check_slopes(View view, double step = 1e-5) {
  using T = typename View::number;
  std::vector<T> gradient(view.dimension());
  const T here = view.evaluate(view.live(), gradient).log_density;
  const T plain = view.evaluate();
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    const T x = view.proposal()[i];
    view.proposal()[i] = x + step;
    const T above = view.evaluate();
    view.proposal()[i] = x - step;
    const T slope = (above - view.evaluate()) / (2 * step);
    view.proposal()[i] = x;
    for (std::size_t lane = 0; lane < view.place().slots; ++lane) {
      INFO("coordinate " << i << ", lane " << lane);
      REQUIRE(std::isfinite(here.lane(lane)));
      REQUIRE(plain.lane(lane) == near(here.lane(lane)));
      const double rounding = 1e-14 * (1 + std::abs(here.lane(lane))) / step;
      REQUIRE(gradient[i].lane(lane) == Approx(slope.lane(lane)).epsilon(1e-5).margin(rounding));
    }
  }
}

/// The two views have the same density in every chain of the first.
void check_densities(auto view, auto other) {
  const auto ours = view.evaluate();
  const auto theirs = other.evaluate();
  for (std::size_t lane = 0; lane < view.place().slots; ++lane) {
    REQUIRE(std::isfinite(ours.lane(lane)));
    REQUIRE(ours.lane(lane) == near(theirs.lane(lane)));
  }
}

}  // namespace mixwell::test
