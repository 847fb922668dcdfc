// Learns a target's scales and correlations from windows of sweeps along a set of axes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/adapt/walk/axes.hpp>
#include <mixwell/adapt/walk/window.hpp>
#include <mixwell/core/buffer.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The mean of the middle half, which a few stranded chains cannot sway. It reorders `values`.
[[nodiscard, gnu::noinline]] inline double middle_mean(std::span<double> values) {
  std::sort(values.data(), values.data() + values.size());
  const std::size_t dropped = (values.size() + 1) / 4;
  double sum = 0;
  for (std::size_t i = dropped; i < values.size() - dropped; ++i) sum += values[i];
  return sum / static_cast<double>(values.size() - (2 * dropped));
}

/// A window is `snapshots` × `stride` sweeps.
struct window_plan {
  std::int64_t snapshots = 0, stride = 1;

  [[nodiscard]] std::int64_t sweeps() const { return snapshots * stride; }
};

/// What the reported chains saw in a window. Each chain's snapshots are consecutive columns.
struct window_record {
  Eigen::MatrixXd points;
  Eigen::VectorXd log_density;
  Eigen::MatrixXd reach;  ///< each chain's step along each axis
};

/// The pooled half of the search; `axis_sweep` is each pack's half. Windows stay short while the chains
/// climb, so that the axes can follow a valley, and double after that. A last short one measures the final
/// axes.
class shape_search {
 public:
  /// Above this dimension only scales are learned: correlations would take more steps than they save.
  static constexpr Eigen::Index dense_limit = 200;

  /// `budget` is in sweeps. Without one, the search goes on until the shape has settled.
  shape_search(Eigen::Index dimension, Eigen::Index chains, axes start, std::optional<std::int64_t> budget)
      : axes_(std::move(start)), dimension_(dimension), chains_(chains), budget_(budget) {
    plan_window(first_sweeps);
  }

  [[nodiscard]] const window_plan& plan() const { return plan_; }
  [[nodiscard]] const axes& basis() const { return axes_; }
  /// The standard deviation along each axis, with the other coordinates held still.
  [[nodiscard]] const Eigen::VectorXd& sd() const { return sd_; }
  [[nodiscard]] bool finished() const { return finished_; }
  /// Whether no chain climbed in the last window.
  [[nodiscard]] bool arrived() const { return arrived_; }

  /// Room for what the chains see in this window.
  [[nodiscard, gnu::cold, gnu::noinline]] window_record empty_record() const {
    const Eigen::Index columns = plan_.snapshots * chains_;
    return {Eigen::MatrixXd(dimension_, columns), Eigen::VectorXd(columns),
            Eigen::MatrixXd(dimension_, chains_)};
  }

  /// Takes in a finished window, and plans the next. Returns a factor for every chain's reach along each
  /// axis.
  [[gnu::cold]] Eigen::VectorXd learn(window_record record) {
    measure(record.reach);
    Eigen::VectorXd rescale = ones(dimension_);
    if (budget_) *budget_ -= plan_.sweeps();
    finished_ = closing_;
    if (finished_) return rescale;

    const bool climbing = climbs(record.log_density);
    arrived_ = !climbing;
    centre_chains(record.points, plan_.snapshots);
    const bool was_dense = axes_.directions().size() > 0;
    const Eigen::MatrixXd unprojected = was_dense && !climbing ? record.points : Eigen::MatrixXd();
    axes_.project(record.points);
    const window_shape shape(std::move(record.points), plan_.snapshots, sd_, correlates());
    const bool mixes = !climbing && shape.least_ess >= least_ess;
    const double tolerance = 0.25 + (0.05 * static_cast<double>(dimension_));
    if (mixes && was_dense && uncorrelated(unprojected, tolerance / 4, rescale)) {
      axes_ = {};
    } else if (shape.excess > (was_dense ? 0 : tolerance / 4)) {
      axes_.decorrelate(shape.correlation, shape.sd, widest_first(shape.sd));
    }

    const std::int64_t sweeps = plan_.sweeps();
    const bool settled = mixes && shape.excess <= tolerance && sweeps >= per_dimension(32);
    // Heavy tails never look well mixed, and a curved ridge never uncorrelated.
    const bool hopeless = !climbing && sweeps >= std::max<std::int64_t>(2000, per_dimension(256));
    closing_ = !budget_ && (settled || hopeless);
    plan_window(climbing ? std::max(sweeps + (sweeps / 16), per_dimension(12))
                         : std::max(2 * sweeps, per_dimension(16)));
    return rescale;
  }

  /// Sets `sd` from the chains' steps. Half of all steps are accepted when they are two standard deviations
  /// long.
  [[gnu::cold]] void measure(const Eigen::MatrixXd& reach) {
    sd_.resize(dimension_);
    heap_array<double> lengths(static_cast<std::size_t>(reach.cols()));
    for (Eigen::Index k = 0; k < dimension_; ++k) {
      for (Eigen::Index chain = 0; chain < reach.cols(); ++chain)
        lengths[chain] = std::log(std::abs(reach(k, chain)));
      sd_[k] = std::exp(middle_mean(lengths)) / 2;
    }
  }

  void serialize(auto& archive) { archive(axes_, sd_, budget_, plan_, closing_, finished_, arrived_); }

 private:
  static constexpr std::int64_t first_sweeps = 32;
  static constexpr double least_ess = 10;  // a free random walk scores about 1.5

  [[nodiscard]] bool correlates() const { return dimension_ > 1 && dimension_ <= dense_limit; }

  /// The sweeps that give `draws` pooled snapshots per dimension.
  [[nodiscard]] std::int64_t per_dimension(std::int64_t draws) const {
    return correlates() ? draws * dimension_ / chains_ : 0;
  }

  void plan_window(std::int64_t sweeps) {
    // The slowest of many coordinates sets the pace, so more of them need finer measurements.
    const std::int64_t closing_sweeps =
        std::max(first_sweeps, std::min<std::int64_t>(256 + (64 * dimension_), 2048) / chains_);
    if (budget_) {
      const std::int64_t open = *budget_ - std::min(closing_sweeps, *budget_ / 3);
      closing_ = open < first_sweeps || *budget_ <= closing_sweeps;
      if (open < 2 * sweeps) sweeps = open;
    }
    if (closing_) {
      plan_ = {1, budget_.value_or(closing_sweeps)};
      return;
    }
    plan_.stride = std::max<std::int64_t>(1, sweeps / std::max<std::int64_t>(64, per_dimension(64)));
    plan_.snapshots = sweeps / plan_.stride;
  }

  // In equilibrium the log density of a Gaussian has a standard deviation of sqrt(dimension / 2).
  [[nodiscard]] bool climbs(const Eigen::VectorXd& log_density) const {
    const Eigen::Index quarter = plan_.snapshots / 4;
    for (Eigen::Index end = plan_.snapshots; end <= log_density.size(); end += plan_.snapshots) {
      double gain = 0;
      for (Eigen::Index n = 0; n < quarter; ++n)
        gain += log_density[end - 1 - n] - log_density[end - plan_.snapshots + n];
      if (gain > static_cast<double>(quarter) * (2 + (2 * std::sqrt(dimension_)))) return true;
    }
    return false;
  }

  // The way in can leave the axes sheared for a target that needs no shear, and dense steps cost more.
  [[nodiscard, gnu::cold]] bool uncorrelated(const Eigen::MatrixXd& points, double tolerance,
                                             Eigen::VectorXd& rescale) const {
    Eigen::VectorXd marginal(dimension_);
    for (Eigen::Index i = 0; i < dimension_; ++i) {
      double variance = 0;
      for (Eigen::Index k = 0; k < dimension_; ++k) variance += square(axes_.directions()(i, k) * sd_[k]);
      marginal[i] = std::sqrt(variance);
    }
    if (!correlates() || window_shape(points, plan_.snapshots, marginal, true).excess > tolerance)
      return false;
    for (Eigen::Index k = 0; k < dimension_; ++k) rescale[k] = marginal[k] / sd_[k];
    return true;
  }

  [[nodiscard]] heap_array<Eigen::Index> widest_first(const Eigen::VectorXd& roamed) const {
    heap_array<Eigen::Index> order(static_cast<std::size_t>(dimension_));
    for (Eigen::Index k = 0; k < dimension_; ++k) {
      Eigen::Index rank = k;
      for (; rank > 0 && sd_[order[rank - 1]] / roamed[order[rank - 1]] > sd_[k] / roamed[k]; --rank)
        order[rank] = order[rank - 1];
      order[rank] = k;
    }
    return order;
  }

  axes axes_;
  Eigen::VectorXd sd_;
  Eigen::Index dimension_, chains_;
  std::optional<std::int64_t> budget_;
  window_plan plan_;
  bool closing_ = false, finished_ = false, arrived_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
