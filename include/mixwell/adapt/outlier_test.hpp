// Decides which chains of a warm-up are in a local mode of negligible mass.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <mixwell/adapt/local_quadratic.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The log of the ratio of masses beyond which a mode is negligible. The first term leaves it a weight of
/// 3e-7, and the second allows for the error of Laplace's estimate, which is a sum over the coordinates.
[[nodiscard]] inline double get_negligible_log_ratio(std::size_t dimension) {
  return 15 + (3 * std::sqrt(static_cast<double>(dimension)));
}

/// Beyond these the Hessian costs too much, so chains that are apart stay apart.
[[nodiscard]] inline std::size_t get_max_outlier_dimension(bool has_gradient) {
  return has_gradient ? 2000 : 100;
}

struct chain_point {
  std::size_t chain = 0;
  double log_density = 0;
  std::vector<double> position;  ///< on the unconstrained scale
  bool is_changed = false;       ///< by Newton's steps, or by relocation
  bool is_relocated = false;

  void serialize(archive& archive) { archive(chain, log_density, position, is_changed, is_relocated); }
};

/// Takes Newton steps until `point` is typical of its mode, and returns the fit there. It is empty if the
/// point has risen above `min_log_density`, or has not become typical.
[[nodiscard, gnu::cold]] inline std::optional<local_quadratic> climb_to_mode(point_evaluator& evaluator,
                                                                             chain_point& point,
                                                                             double min_log_density,
                                                                             double max_log_density) {
  const std::size_t max_steps = std::clamp<std::size_t>(1000 / point.position.size(), 2, 20);
  for (std::size_t step = 0; step < max_steps && point.log_density < min_log_density; ++step) {
    auto fit = fit_local_quadratic(evaluator, point.position, point.log_density);
    if (!fit || fit->is_typical()) return fit;
    const double log_density =
        take_newton_step(evaluator, point.position, *fit, max_log_density - point.log_density);
    if (log_density == point.log_density) break;
    point.log_density = log_density;
    point.is_changed = true;
  }
  return std::nullopt;
}

/// `points` are the chain of highest density, which is never changed, and then the outliers. A low density
/// alone proves nothing, since a wide mode has one too. So an outlier first climbs to a typical point of its
/// own mode, and joins the first chain only if that mode has negligible mass.
[[gnu::cold]] inline void resolve_outliers(point_evaluator& evaluator, std::span<chain_point> points) {
  const chain_point& highest = points[0];
  const double margin = get_negligible_log_ratio(highest.position.size());
  std::optional<double> min_log_mass;
  for (chain_point& point : points.subspan(1)) {
    const auto fit = climb_to_mode(evaluator, point, highest.log_density - margin, highest.log_density);
    if (!fit) continue;
    if (!min_log_mass) {
      const auto reference = fit_local_quadratic(evaluator, highest.position, highest.log_density);
      const bool is_known = reference && reference->is_typical() && reference->log_volume < infinity;
      min_log_mass = is_known ? reference->get_log_mass() - margin : -infinity;
    }
    if (fit->get_log_mass() >= *min_log_mass) continue;
    point.position = highest.position;
    point.is_changed = point.is_relocated = true;
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
