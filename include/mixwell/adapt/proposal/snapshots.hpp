// A pack's positions at even intervals through one round of warm-up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/adapt/walk/shape_search.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T>
class snapshots {
 public:
  /// Here `stride` counts transitions.
  void begin(const window_plan& plan, std::size_t dimension) {
    plan_ = plan;
    points_ = zeros(static_cast<Eigen::Index>(T::width * dimension), plan.snapshots);
    log_densities_ = 0;
    steps_ = 0;
  }

  [[nodiscard]] std::int64_t remaining() const { return plan_.sweeps() - steps_; }

  void record(std::span<const T> position, const T& log_density) {
    if (remaining() == 0 || ++steps_ % plan_.stride != 0) return;
    std::memcpy(&points_(0, (steps_ / plan_.stride) - 1), position.data(), position.size_bytes());
    log_densities_ += log_density;
  }

  [[nodiscard]] double mean_log_density(std::size_t lane) const {
    return log_densities_.lane(lane) / static_cast<double>(plan_.snapshots);
  }

  /// Writes one lane's snapshots to consecutive columns.
  void copy(std::size_t lane, Eigen::MatrixXd& to, Eigen::Index first) const {
    for (Eigen::Index n = 0; n < plan_.snapshots; ++n) {
      for (Eigen::Index k = 0; k < to.rows(); ++k) to(k, first + n) = points_((k * T::width) + lane, n);
    }
  }

  void serialize(archive& archive) { archive(points_, log_densities_, plan_, steps_); }

 private:
  Eigen::MatrixXd points_;
  T log_densities_ = 0;
  window_plan plan_;
  std::int64_t steps_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
