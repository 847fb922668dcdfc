// Warm-up moves along one axis at a time, each lane finding its own step length for each axis.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/adapt/walk/shape_search.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/core/placement.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A guided walk (Gustafson 1998): a lane keeps its direction while it accepts, and turns round when it
/// rejects. On a slope nearly every step is then accepted, so the reach grows geometrically and a far start
/// costs only the logarithm of its distance.
template <lane_number T>
class axis_sweep {
 public:
  axis_sweep() = default;
  /// Along each axis half the chains set off each way, by the rows of a Hadamard matrix. If all went the same
  /// way, they would all climb the mode on that side, and R-hat would see no other.
  [[gnu::cold]] axis_sweep(const Eigen::VectorXd& reach, const placement& place) : reach_(reach.size()) {
    for (std::size_t k = 0; k < reach_.size(); ++k) {
      const std::size_t row = 1 + (k % std::max<std::size_t>(1, std::bit_floor(place.chains) - 1));
      for (std::size_t lane = 0; lane < T::width; ++lane)
        reach_[k].set_lane(lane, std::popcount(row & place.chain(lane)) % 2 == 0 ? reach[k] : -reach[k]);
    }
  }

  [[gnu::cold]] void begin(const shape_search& search, const Eigen::VectorXd& rescale) {
    directions_ = search.basis().directions();
    plan_ = search.plan();
    for (std::size_t k = 0; k < reach_.size(); ++k) reach_[k] *= rescale[static_cast<Eigen::Index>(k)];
    snapshots_ = zeros(T::width * (reach_.size() + 1), plan_.snapshots);
    axis_ = 0;
    sweeps_ = 0;
    set_gain();
  }

  /// Steps to the end of the window.
  [[nodiscard]] std::int64_t remaining() const {
    return ((plan_.sweeps() - sweeps_) * std::ssize(reach_)) - static_cast<std::int64_t>(axis_);
  }

  void propose(std::span<const T> from, std::span<T> to, const T& normal) const {
    const T step = reach_[axis_] * abs(normal);
    if (directions_.size() == 0) {
      for (std::size_t i = 0; i < to.size(); ++i) to[i] = from[i];
      to[axis_] += step;
    } else {
      const double* const direction = &directions_(0, static_cast<Eigen::Index>(axis_));
      for (std::size_t i = 0; i < to.size(); ++i) to[i] = fma(step, direction[i], from[i]);
    }
  }

  void learn(const typename T::mask& live, const T& accepted, std::span<const T> position,
             const T& log_density) {
    const T changed = reach_[axis_] * select(accepted > 0, growth_, -1 / growth_);
    // The limits let a flat density, or a support of one point, end in a diagnosis and not in an overflow.
    reach_[axis_] = select(live & (abs(changed) > 1e-120) & (abs(changed) < 1e120), changed, reach_[axis_]);
    if (++axis_ == reach_.size()) end_sweep(position, log_density);
  }

  [[nodiscard]] double reach(Eigen::Index axis, std::size_t lane) const {
    return reach_[static_cast<std::size_t>(axis)].lane(lane);
  }

  /// Fills in the columns of this pack's reported chains.
  [[gnu::cold]] void report(window_record& record, const placement& place) const {
    const Eigen::Index size = std::ssize(reach_);
    for (std::size_t lane = 0; lane < place.reported(); ++lane) {
      const auto chain = static_cast<Eigen::Index>(place.chain(lane));
      for (Eigen::Index k = 0; k < size; ++k) record.reach(k, chain) = reach(k, lane);
      for (Eigen::Index n = 0; n < plan_.snapshots; ++n) {
        const double* const values = &snapshots_(lane, n);
        const Eigen::Index column = (chain * plan_.snapshots) + n;
        for (Eigen::Index k = 0; k < size; ++k) record.points(k, column) = values[k * T::width];
        record.log_density[column] = values[size * T::width];
      }
    }
  }

  void serialize(archive& archive) {
    std::size_t size = archive.count(reach_.size());
    if (size != reach_.size()) reach_ = heap_array<T>(size);
    archive(reach_, snapshots_, directions_, plan_, axis_, sweeps_, growth_);
  }

 private:
  [[gnu::noinline]] void end_sweep(std::span<const T> position, const T& log_density) {
    axis_ = 0;
    ++sweeps_;
    set_gain();
    if (sweeps_ > plan_.sweeps() || sweeps_ % plan_.stride != 0) return;
    double* const to = &snapshots_(0, (sweeps_ / plan_.stride) - 1);
    std::memcpy(to, position.data(), position.size_bytes());
    log_density.store(to + (position.size() * T::width));
  }

  // Robbins-Monro. It starts afresh in each window, large enough to cross four decades.
  void set_gain() { growth_ = std::exp(std::min(0.7, 3 / static_cast<double>(sweeps_ + 1))); }

  heap_array<T> reach_;        // signed
  Eigen::MatrixXd snapshots_;  // a column each: the position and the log density, as lanes
  Eigen::MatrixXd directions_;
  window_plan plan_;
  std::size_t axis_ = 0;
  std::int64_t sweeps_ = 0;
  double growth_ = 1;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
