// Chooses between a diagonal, a low-rank and a dense metric, by counts of work.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include <mixwell/adapt/hamiltonian/direction_search.hpp>
#include <mixwell/adapt/hamiltonian/fisher.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Work is counted in vector multiply-adds. A gradient's is unknown without a clock, so this stands for it.
inline constexpr double gradient_work_per_coordinate = 150;

/// Up to this size a dense metric costs little to fit or to use.
inline constexpr std::size_t small_dimension = 32;

template <class T>
class metric_choice {
 public:
  metric_factor metric;  ///< scaled so that the mean curvature in its coordinates is 1
  metric_score before;   ///< of the metric that it replaces
  double misfit = infinity;

  /// There are `count` jumps. A richer fit than the diagonal is made only if `credit` covers its work.
  metric_choice(const jumps<T>& seen, std::size_t count, const metric_factor& current, metric_form wanted,
                double& credit)
      : metric(current), before(seen.score(current)), size_(static_cast<double>(seen.size())) {
    const auto afford = [&](metric_form form, double work) {
      if (wanted != metric_form::automatic) return wanted == form;
      if (misfit < 1.001 || work > credit) return false;
      credit -= work;
      return true;
    };
    const bool small = seen.size() <= small_dimension;
    const auto jumps = static_cast<double>(count);
    const metric_factor diagonal = fit_diagonal(seen, current);
    offer(diagonal, seen.score(diagonal), 1 / jumps);
    if (wanted == metric_form::automatic && !small && current.form() != metric_form::diagonal)
      offer(current, before, 0);

    const std::size_t rank = std::min({most_directions, (seen.size() + 5) / 6, count / 4});
    const std::size_t held_out = seen.batches() * 2 / 3;
    if ((!small || wanted == metric_form::low_rank) && held_out > 0 && rank > 0 &&
        afford(metric_form::low_rank, size_ * static_cast<double>(rank) * jumps)) {
      metric_factor fitted = direction_search(seen, diagonal, held_out).fit(rank);
      const metric_score score = seen.score(fitted);
      offer(std::move(fitted), score, static_cast<double>(rank) / jumps, wanted == metric_form::low_rank);
    }
    if ((small || jumps > 1.5 * size_ || wanted == metric_form::dense) &&
        afford(metric_form::dense, small ? 0 : square(size_) * ((jumps / 2) + (2 * size_)))) {
      metric_factor fitted = fit_dense(seen, current, count);
      const metric_score score = seen.score(fitted);
      offer(std::move(fitted), score, size_ / jumps, wanted == metric_form::dense);
    }
    for (double& scale : metric.scales) scale /= frequency_;
    for (double& element : metric.triangle) element /= frequency_;
  }

 private:
  /// `optimism` is the share by which a misfit is understated on the jumps that the metric was fitted to.
  [[gnu::noinline]] void offer(metric_factor candidate, const metric_score& score, double optimism,
                               bool forced = false) {
    const double excess = (score.misfit - 1) * (1 + optimism);
    const double work = candidate.triangle.empty() ? 4 * static_cast<double>(candidate.rank()) : size_;
    // One direction that is too wide by a factor f adds about f² to size × excess, and takes f times the
    // steps.
    const double cost = std::sqrt(1 + (size_ * excess)) * (gradient_work_per_coordinate + work);
    if (!(cost < (forced ? infinity : cost_))) return;
    metric = std::move(candidate);
    misfit = 1 + excess;
    frequency_ = score.frequency;
    cost_ = cost;
  }

  double size_, frequency_ = 1, cost_ = infinity;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
