// Puts chains at their starts, given or random, and refuses those that cannot be left.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/random/generator.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/target/start.hpp>
#include <mixwell/target/view/density_view.hpp>
#include <mixwell/target/view/start_contraction.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Names the first value of `point` that is outside its declared range, if there is one. The
/// message begins with `prefix`; `finite` is what it asks of a value that is not.
template <class Space>
[[gnu::cold, gnu::noinline]] void require_in_range(const Space& space, std::span<const double> point,
                                                   const std::string& prefix, const char* finite = "finite") {
  const heap_array<lanes<1>> values(point.size(), [&](std::size_t i) { return point[i]; });
  space.for_each([&](const auto& parameter, std::size_t offset, std::size_t /*free_offset*/) {
    const auto own = std::span(values).subspan(offset, parameter.size());
    const auto refuse_element = [&](std::size_t i, const std::string& range) {
      refuse(prefix, space.names().all.label(offset + i), " = ", point[offset + i], ": it must be ", range);
    };
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!std::isfinite(point[offset + i])) refuse_element(i, finite);
    }
    if (parameter.constraint.contains(own)) return;
    if constexpr (joint_constraint<decltype(parameter.constraint)>) {
      refuse(prefix, describe_point(space.names().all, point, {offset, own.size()}), ": ", parameter.name,
             " must be ", parameter.constraint.describe(0));
    } else {
      // The shortest run of elements that breaks the constraint ends at the one to blame.
      std::size_t i = 0;
      while (parameter.constraint.contains(own.first(i + 1))) ++i;
      refuse_element(i, parameter.constraint.describe(i));
    }
  });
}

/// The lanes that hold a state a chain can start from.
template <class Target, class T>
[[nodiscard]] typename T::mask sound_lanes(density_view<Target, T>& view) {
  view.use(scale::declared);
  T probe = view.log_prior() + view.log_likelihood();
  for (const T& value : view.values()) probe += 0 * value;
  return isfinite(probe);
}

template <class Space>
[[noreturn, gnu::cold, gnu::noinline]] void refuse_start(const Space& space, std::span<const double> point,
                                                         std::size_t chain, double log_density,
                                                         std::string_view advice) {
  require_in_range(space, point, message("chain ", chain + 1, " cannot start at "));
  refuse("the log density is ", describe_density(log_density, chain, space.names().all, point), ". ", advice);
}

/// Throws, naming chain, parameter and value, unless every chain is in range with a finite log density.
template <class Target, class T>
void require_sound(density_view<Target, T>& view, std::string_view advice) {
  const auto sound = sound_lanes(view);
  if (all(sound | !view.live())) return;
  const std::size_t lane = first_lane(!sound);
  refuse_start(view.target().space(), lane_of(view.values(), lane), view.place().chain(lane),
               view.log_prior().lane(lane) + view.log_likelihood().lane(lane), advice);
}

/// Overwrites the values that `starts` gives. Idle lanes copy lane 0, so that they too compute on sense.
template <class Target, class T>
void place_starts(density_view<Target, T>& view, const start_table& starts) {
  const std::span<T> values = view.restart_values();
  const placement& place = view.place();
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t lane = 0; starts.given(i) && lane < place.slots; ++lane) {
      values[i].set_lane(lane, starts.at(i, place.chain(lane)));
    }
    values[i] = select(view.live(), values[i], values[i].lane(0));
  }
}

/// Values not given are uniform on (-2, 2) on the unconstrained scale, as in Stan, and then contracted where
/// that range is far too wide for a coordinate's units. Where the density, or with `UsesGradient` its
/// gradient, is still not finite, they are drawn again from narrower and wider ranges.
template <bool UsesGradient = false, class Target, class T>
[[gnu::cold, gnu::noinline]] void initialize(density_view<Target, T>& view, basic_generator<T>& random,
                                             const start_table& starts) {
  // The last is moderate, so that an error names a value that was given, and not one that overflowed.
  static constexpr std::array radii{2.0,  2.0, 0.5,  10.0, 0.1,   100.0, 1e-3, 1e3,
                                    1e-6, 1e4, 1e-9, 1e6,  1e-12, 30.0,  2.0};
  constexpr std::size_t attempts = 20 * radii.size();
  const auto& space = view.target().space();
  if constexpr (noisy_target<Target>) view.seed_noise(random);
  // A noisy estimate may be zero by chance, so it gets its attempts even at a given start.
  if (starts.given() == space.size() && !noisy_target<Target>) {
    place_starts(view, starts);
    require_sound(view, "Start where it is finite");
    return;
  }
  heap_array<T> free(space.free_size());
  heap_array<T> drawn(space.size());
  auto pending = view.live();
  const auto place_point = [&](const T* point) {
    space.constrain(point, drawn.data());
    take_lanes(pending, drawn, view.restart_values());
    place_starts(view, starts);
  };
  [[maybe_unused]] log_parts<T> found{-infinity, -infinity};
  for (std::size_t attempt = 0; attempt < attempts && any(pending); ++attempt) {
    for (T& each : free) each = radii[attempt % radii.size()] * ((2 * random.uniform()) - 1);
    if constexpr (!noisy_target<Target> && !density_free_target<Target>) {
      const auto evaluate = [&](const T* point, T& log_density) {
        place_point(point);
        log_density = view.log_prior() + view.log_likelihood();
      };
      if (attempt == 0) {
        start_contraction<T>(free, view.live(), function_ref<const T*, T&>(&evaluate)).run();
      } else {
        place_point(free.data());
      }
    } else {
      place_point(free.data());
    }
    if constexpr (noisy_target<Target>) {
      view.keep_parts(!pending, found);
      found = view.parts();
    }
    auto is_valid = sound_lanes(view);
    if constexpr (UsesGradient && differentiable_target<Target> && !discrete_target<Target>) {
      view.use(scale::unconstrained);
      for (const T& each : view.gradient()) is_valid &= isfinite(each);
    }
    pending &= !is_valid;
  }
  require_sound(view,
                "That was the last of 300 attempts, with random starts at scales from 1e-12 to 1e6. Give a "
                "start with .init, declare the parameters' bounds, or look for NaN in the data");
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
