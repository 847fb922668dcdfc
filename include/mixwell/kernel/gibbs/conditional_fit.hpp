// The Laplace approximation to the conditional of one coordinate, from the density's values alone.
//
// Each lane's result is a function of that lane's trial state and initial spacing, and of nothing else. The
// joint move relies on that, and on nothing about the quality of the fit.
#pragma once

#include <cstddef>
#include <span>
#include <tuple>

#include <mixwell/core/buffer.hpp>
#include <mixwell/simd/exp_log.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T>
struct conditional_fit {
  T mode = 0, sd = 1;
  T log_density = -infinity;  ///< at `mode`; -inf if the fit did not converge

  [[nodiscard]] typename T::mask is_converged() const { return log_density > -infinity; }
};

/// Successive parabolic interpolation through three evenly spaced points. A Gaussian conditional takes at
/// most two iterations. Where the parabola mispredicts the density at its vertex, the spacing grows until the
/// points bracket the mode, and then shrinks. The trial coordinate is left at the mode.
template <class Density, class T = typename Density::number>
[[nodiscard, gnu::noinline]] conditional_fit<T> fit_conditional(Density& density, std::size_t coordinate,
                                                                T spacing, typename T::mask pending) {
  constexpr int max_iterations = 48;
  constexpr int max_iterations_outside_support = 6;
  constexpr double spacing_factor = 4;
  constexpr double tolerance = 0.25;  // of a log density

  T centre = density.get_trial_coordinate(coordinate);
  const auto evaluate_at = [&](const T& point, const typename T::mask& lanes) {
    const auto active = lanes & isfinite(point);
    density.set_trial_coordinate(coordinate, select(active, point, centre));
    return density.evaluate_search_point(active);
  };
  conditional_fit<T> fit{centre, spacing};
  const auto finish = [&](const typename T::mask& lanes, const conditional_fit<T>& result) {
    const auto finished = pending & lanes;
    fit = {select(finished, result.mode, fit.mode), select(finished, result.sd, fit.sd),
           select(finished, result.log_density, fit.log_density)};
    pending &= !lanes;
  };

  T at_centre = evaluate_at(centre, pending);
  T too_small = 0;  // spacings tried since the density last rose
  T too_large = infinity;
  for (int iteration = 1; iteration <= max_iterations && any(pending); ++iteration) {
    const T above = evaluate_at(centre + spacing, pending);
    const T below = evaluate_at(centre - spacing, pending);
    const T rounding_error = 1e-13 * select(at_centre > -infinity, abs(at_centre), 0);
    const T curvature = (2 * at_centre) - above - below;
    const T slope = (above - below) / 2;
    const auto is_concave = (curvature > rounding_error) & (curvature < infinity);
    // Outside the support no slope guides the search, so it tries 0, where a spike usually is.
    const conditional_fit<T> parabola{select(is_concave, centre + (spacing * slope / curvature), 0),
                                      spacing / sqrt(select(is_concave, curvature, 1)),
                                      at_centre + (square(slope) / (2 * curvature))};
    // The spacing is within a factor 2 of the sd, and the centre within one sd of the mode.
    finish(is_concave & (curvature > 0.25) & (curvature < 4) & (square(slope) < curvature), parabola);
    if (!any(pending)) break;

    const T at_vertex = evaluate_at(parabola.mode, pending & (is_concave | (at_centre == -infinity)));
    const T at_best = max(max(at_centre, at_vertex), max(above, below));
    const auto is_quadratic =
        is_concave & (abs(at_vertex - parabola.log_density) <
                      tolerance + rounding_error + (1e-4 * (curvature + (parabola.log_density - at_centre))));
    const auto is_bracketed =
        (at_centre >= max(above, below)) & (at_centre - min(above, below) > 1 + rounding_error);
    const T next = select(is_quadratic, parabola.sd,
                          spacing * select(is_bracketed, T(1 / spacing_factor), T(spacing_factor)));
    const auto has_risen = at_best > at_centre + tolerance + rounding_error;
    too_small = select(has_risen, 0, select(next > spacing, spacing, too_small));
    too_large = select(has_risen, infinity, select(next > spacing, too_large, spacing));

    const T best_end = centre + select(above > below, spacing, -spacing);
    centre = select(at_best > at_centre, select(at_best == at_vertex, parabola.mode, best_end), centre);
    at_centre = at_best;
    // Bisection of the log spacing ends the cycles that a flat top or an edge of the support would cause.
    spacing = min(max(next, sqrt(spacing * too_small)), sqrt(spacing * too_large));
    finish(too_large < 2 * too_small, {centre, spacing, at_centre});
    if (iteration >= max_iterations_outside_support) pending &= at_centre > -infinity;
  }
  density.set_trial_coordinate(coordinate, fit.mode);
  return fit;
}

/// The density along the line through `origin` in `direction`, as that of one coordinate which starts at 0.
template <class Density>
struct line_density {
  using number = typename Density::number;

  Density* density;
  std::span<const std::size_t> coordinates;
  const number *origin, *direction;  ///< indexed by coordinate

  [[nodiscard]] static number get_trial_coordinate(std::size_t /*coordinate*/) { return 0; }
  void set_trial_coordinate(std::size_t /*coordinate*/, const number& distance) const {
    for (const std::size_t i : coordinates)
      density->set_trial_coordinate(i, fma(distance, direction[i], origin[i]));
  }
  [[nodiscard]] number evaluate_search_point(const typename number::mask& active) const {
    return density->evaluate_search_point(active);
  }
};

/// The search for the joint mode of several coordinates, with its scratch space.
template <lane_number T>
class mode_search {
 public:
  /// Indexed by coordinate. Each `sd` is the initial spacing of that coordinate's next fit.
  heap_array<conditional_fit<T>> fits;

  explicit mode_search(std::size_t coordinate_count)
      : fits(coordinate_count), origin_(coordinate_count), direction_(coordinate_count) {}

  /// Fits each of `coordinates` in turn. Returns the lanes in which a mode moved by more than its sd.
  typename T::mask sweep(auto& density, std::span<const std::size_t> coordinates,
                         const typename T::mask& active) {
    typename T::mask has_moved(false);
    for (const std::size_t coordinate : coordinates) {
      const T start = density.get_trial_coordinate(coordinate);
      conditional_fit<T>& fit = fits[coordinate];
      const T earlier_log_density = fit.log_density;
      fit = fit_conditional(density, coordinate, fit.sd, active);
      fit.log_density = select(active, fit.log_density, earlier_log_density);
      has_moved |= abs(fit.mode - start) > fit.sd;
    }
    return active & has_moved;
  }

  /// Coordinate ascent. A line search through the ends of successive sweeps (Powell 1964) follows the ridge
  /// that correlated coordinates make.
  template <class Density>
  void find_mode(Density& density, std::span<const std::size_t> coordinates, typename T::mask pending) {
    constexpr int max_sweeps = 16;
    pending = sweep(density, coordinates, pending);
    for (int count = 1; coordinates.size() > 1 && count < max_sweeps && any(pending); ++count) {
      for (const std::size_t i : coordinates) direction_[i] = fits[i].mode;
      pending = sweep(density, coordinates, pending);
      if (!any(pending)) break;
      for (const std::size_t i : coordinates) {
        origin_[i] = fits[i].mode;
        direction_[i] = origin_[i] - direction_[i];
      }
      line_density<Density> line{&density, coordinates, origin_.data(), direction_.data()};
      std::ignore = fit_conditional(line, 0, T(1), pending);
      pending = sweep(density, coordinates, pending);
    }
  }

 private:
  heap_array<T> origin_, direction_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
