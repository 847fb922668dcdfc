// A long shot before each trajectory of `hmc`. A wide tail of small weight lies at energies that trajectories
// seldom reach, so without these a short run can miss it and still pass every check.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <mixwell/adapt/hamiltonian/metric.hpp>
#include <mixwell/kernel/metropolis.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Metropolis moves of two kinds, in turn. One rescales the distance from the centre, for a tail that all
/// coordinates share (Ostmeyer 2025). The other jumps far along one coordinate, for a tail of that alone.
template <lane_number T>
class leaper {
 public:
  explicit leaper(std::size_t size) : centre_(size), axis_(size), whitened_(size) {}

  /// The centre follows the latest positions of warm-up.
  void learn(std::span<const T> position) {
    const double share = 1 / static_cast<double>(std::min<std::uint64_t>(++seen_, 16));
    for (std::size_t i = 0; i < position.size(); ++i) centre_[i] += share * (position[i] - centre_[i]);
  }

  template <class View>
  [[gnu::noinline]] void operator()(View& view, basic_generator<T>& random, const metric_factor& metric) {
    if (seen_ == 0) learn(view.position());
    const T side = fma(random.uniform(), 2, -1);
    T log_ratio = ++count_ % 2 == 0 ? rescale(view, side) : jump(view, metric, side);
    log_ratio += view.evaluate_far() - view.log_density();
    // Leaving out both signs keeps detailed balance.
    const typename T::mask accepted = accepts(log_ratio, random) & (abs(log_ratio) < max_abs_log_ratio);
    if (any(log_ratio >= max_abs_log_ratio)) [[unlikely]] {
      for (std::size_t lane = 0; lane < view.place().reported(); ++lane) {
        if (log_ratio.lane(lane) >= max_abs_log_ratio)
          max_log_ratio_ = std::max(max_log_ratio_, log_ratio.lane(lane));
      }
    }
    if (any(accepted)) view.accept(accepted);
  }

  /// The largest log ratio that was rejected for its size, or 0.
  [[nodiscard]] double get_max_log_ratio() const { return max_log_ratio_; }

  void serialize(archive& archive) { archive(centre_, seen_, count_, max_log_ratio_); }

 private:
  /// At stationarity the ratio has a mean of at most 1, so it exceeds exp(50) with probability below
  /// exp(-50). Such a ratio proves a missed mode or lost precision. No rule tells which, so it becomes a
  /// warning.
  static constexpr double max_abs_log_ratio = 50;

  // These write the proposal and return the log of its Jacobian. The move for -side undoes that for side.
  template <class View>
  T rescale(View& view, const T& side) const {
    const T log_factor = select(side > 0, 0.7, -0.7) + (2.5 * side);
    const T factor = exp(log_factor);
    for (std::size_t i = 0; i < centre_.size(); ++i)
      view.proposal()[i] = fma(factor, view.position()[i] - centre_[i], centre_[i]);
    return static_cast<double>(centre_.size()) * log_factor;
  }

  // The other coordinates go along as they would under the metric's Gaussian.
  template <class View>
  T jump(View& view, const metric_factor& metric, const T& side) {
    const std::size_t size = centre_.size();
    const std::size_t chosen = (count_ / 2) % size;
    T* const proposal = view.proposal().data();
    std::fill_n(axis_.data(), size, T(0));
    axis_[chosen] = select(side > 0, 3, -3) * exp(2 * abs(side)) / std::sqrt(metric_variance(metric, chosen));
    whiten_gradient<T>(metric, axis_.data(), whitened_.data(), proposal);
    colour<T>(metric, whitened_.data(), proposal);
    for (std::size_t i = 0; i < size; ++i) proposal[i] += view.position()[i];
    return 0;
  }

  heap_array<T> centre_, axis_, whitened_;
  std::uint64_t seen_ = 0, count_ = 0;
  double max_log_ratio_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
