// Compares a view's gradient with finite differences, at seeded random points.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <mixwell/target/view/initialize.hpp>

#include "support/catch.hpp"

namespace mixwell::test {

using pack = lanes<narrow_width>;

template <class T = pack, class Target>
[[nodiscard]] auto started_view(const Target& target, const std::vector<start>& starts = {},
                                std::uint64_t seed = 1) {
  typename Target::template view<T> view(target, {.slots = T::width, .chains = T::width});
  basic_generator<T> random(seed, 0);
  detail::initialize(view, random, detail::start_table(starts, target.space().names().all, T::width));
  view.use(scale::unconstrained);
  return view;
}

/// The largest error over the lanes, relative to 1 + |expected|; infinite for NaN.
template <lane_number T>
[[nodiscard]] double distance(const T& found, const T& expected) {
  const T error = abs(found - expected) / (1 + abs(expected));
  double worst = 0;
  for (std::size_t lane = 0; lane < T::width; ++lane)
    worst = max(worst, select(isnan(error), infinity, error).lane(lane));
  return worst;
}

template <class View>
void check_against_differences(View& view, double tolerance = 1e-6) {
  using T = typename View::number;
  constexpr double step = 1e-5;
  const std::span<const T> gradient = view.gradient();
  for (std::size_t i = 0; i < view.dimension(); ++i) view.proposal()[i] = view.position()[i];
  std::vector<T> again(view.dimension());
  CHECK(distance(view.evaluate(view.live(), again).log_density, view.log_density()) < 1e-12);
  for (std::size_t i = 0; i < view.dimension(); ++i) {
    const auto density_at = [&](double shift) {
      view.proposal()[i] = view.position()[i] + shift;
      return view.evaluate();
    };
    const T difference = (density_at(step) - density_at(-step)) / (2 * step);
    view.proposal()[i] = view.position()[i];
    INFO("by " << view.label(i));
    CHECK(distance(gradient[i], difference) < tolerance);
    CHECK(distance(again[i], gradient[i]) < 1e-9);
  }
}

template <class T = pack>
void check_target(const auto& target, const std::vector<start>& starts = {}, double tolerance = 1e-6) {
  auto view = started_view<T>(target, starts);
  check_against_differences(view, tolerance);
}

}  // namespace mixwell::test
