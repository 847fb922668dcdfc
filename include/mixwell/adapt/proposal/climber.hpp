// A quasi-Newton climb to a peak of the log density, one call at a time and with no gradient.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include <mixwell/adapt/proposal/local_shape.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The caller evaluates `trial()` and passes the result to `learn`, until `finished()`. A cycle takes central
/// differences along each axis and then searches along the slope. Where that promises or gains little, the
/// mixed differences are taken too: they either confirm a peak and give its shape, or show the way on.
template <class Matrix = Eigen::MatrixXd, class Vector = Eigen::VectorXd>
class climber {
 public:
  climber() = default;
  /// It sets off from `start` + `offset`, or nearer to `start` if the density is zero there.
  climber(Vector start, double log_density, Vector offset)
      : shape_(start.size()),
        point_(std::move(start)),
        ahead_(std::move(offset)),
        curvature_(shape_.axes),
        height_(log_density),
        stage_(shape_.inner(ahead_, ahead_) > 0 ? stage::offset : stage::ahead) {}

  [[nodiscard]] bool finished() const { return stage_ == stage::finished; }
  /// Whether it ended at a confirmed local maximum, and was not stopped or stalled on a slope.
  [[nodiscard]] bool is_converged() const { return is_converged_; }
  void stop() { stage_ = stage::finished; }
  /// Whether it has lately met a point of zero density, so that it may have stopped short of a peak.
  [[nodiscard]] bool walled() const { return cycles_ <= walled_until_; }
  /// Whether at its recent pace it would take very long to reach this height.
  [[nodiscard]] bool hopeless(double goal) const {
    return cycles_ >= 4 && goal - height_ > 10 + (30 * pace_);
  }
  [[nodiscard]] const Vector& point() const { return point_; }
  [[nodiscard]] double height() const { return height_; }
  [[nodiscard]] step_factor factor() const { return shape_.factor(); }

  [[nodiscard, gnu::noinline]] Vector trial() const {
    Vector to = point_;
    if (stage_ == stage::offset) {
      for (Eigen::Index k = 0; k < to.size(); ++k) to[k] += length_ * ahead_[k];
    } else if (stage_ == stage::line) {
      for (Eigen::Index k = 0; k < to.size(); ++k) shape_.add_axis(to, k, length_ * shape_.slope[k]);
    } else {
      shape_.add_axis(to, axis_, stage_ == stage::behind ? -probe() : probe());
      if (stage_ == stage::mixed) shape_.add_axis(to, other_, probe());
    }
    return to;
  }

  [[gnu::noinline]] void learn(double log_density) {
    const double rise = log_density - height_;
    if (log_density == -infinity) walled_until_ = cycles_ + 2;
    if (stage_ == stage::offset) {
      learn_offset(log_density);
    } else if (stage_ == stage::ahead) {
      ahead_[axis_] = rise;
      stage_ = stage::behind;
    } else if (stage_ == stage::behind) {
      learn_axis(ahead_[axis_], rise);
    } else if (stage_ == stage::mixed) {
      learn_pair(rise);
    } else {
      learn_line(log_density);
    }
  }

  void serialize(archive& archive) {
    archive(shape_, point_, ahead_, curvature_, height_, best_height_, length_, best_length_, radius_, gain_,
            pace_, walled_until_, axis_, other_, tries_, cycles_, stalls_, stage_, is_converged_);
  }

 private:
  enum class stage : std::uint8_t { offset, ahead, behind, mixed, line, finished };

  static constexpr double negligible_gain = 0.05;

  // Long enough to see past a solver's error, and past rounding where the density is very low.
  [[nodiscard]] double probe() const { return std::max(0.1, 1e-5 * std::sqrt(std::abs(height_))); }

  /// The gain that a full step should bring.
  [[nodiscard]] double promise() const { return shape_.inner(shape_.slope, shape_.slope) / 2; }

  void learn_offset(double log_density) {
    if (log_density > -infinity) {
      point_ = trial();
      height_ = log_density;
    } else if (std::abs(length_) > 1e-7) {
      length_ *= -0.3;
      return;
    }
    stage_ = stage::ahead;
  }

  // An axis that is far from its right length is measured again.
  void learn_axis(double ahead, double behind) {
    const double bend = -(ahead + behind) / square(probe());
    const bool too_long = !(std::abs(bend) < 100);
    const bool too_short = std::max(std::abs(ahead), std::abs(behind)) < 1e-3 * square(probe());
    stage_ = stage::ahead;
    if ((too_long || too_short) && ++tries_ < 8) {
      const double shrink = std::isfinite(bend) ? std::max(1e-2, 1 / std::sqrt(std::abs(bend))) : 0.25;
      return shape_.stretch(axis_, too_long ? shrink : 10);
    }
    shape_.slope[axis_] = std::isfinite(bend) ? (ahead - behind) / (2 * probe()) : 0;
    curvature_(axis_, axis_) = std::isfinite(bend) ? bend : 1;
    tries_ = 0;
    if (++axis_ == point_.size()) end_differences();
  }

  void end_differences() {
    const Eigen::Index size = point_.size();
    const bool level = promise() < 1 || gain_ < negligible_gain;
    if (level || size == 1) {
      stage_ = stage::mixed;
      axis_ = other_ = 0;
      return next_pair();
    }
    for (Eigen::Index k = 0; k < size; ++k)
      shape_.stretch(k, std::min(3.0, 1 / std::sqrt(std::abs(curvature_(k, k)))));
    shape_.learn_from_step();
    begin_line();
  }

  void learn_pair(double rise) {
    const double bend = (ahead_[axis_] + ahead_[other_] - rise) / square(probe());
    curvature_(axis_, other_) = std::isfinite(bend) ? bend : 0;
    ++other_;
    next_pair();
  }

  void next_pair() {
    if (other_ == axis_) {
      ++axis_;
      other_ = 0;
    }
    if (axis_ < point_.size()) return;
    const bool is_accurate = shape_.learn_from_curvature(curvature_);
    stalls_ = gain_ < negligible_gain ? stalls_ + 1 : 0;
    is_converged_ = is_accurate && promise() < 0.02;
    // Each measurement along the new axes gains about two digits of the condition number.
    if (is_converged_ || stalls_ >= (is_accurate || walled() ? 2 : 5)) return stop();
    begin_line();
  }

  // The radius grows only as steps succeed, since a user's solver may not survive a wild point.
  void begin_line() {
    length_ = std::min(1.0, radius_ / longest_change());
    best_length_ = 0;
    best_height_ = height_;
    stage_ = length_ > 0 ? stage::line : stage::finished;
  }

  [[nodiscard]] double longest_change() const {
    double longest = 0;
    for (const double change : shape_.along(shape_.slope)) longest = std::max(longest, std::abs(change));
    return longest;
  }

  // `tries_` counts shortenings up and lengthenings down.
  void learn_line(double log_density) {
    const double share = (log_density - height_) / (2 * length_ * promise());
    const double to_peak = share < 1 ? 0.5 / (1 - share) : infinity;  // of the parabola, in lengths
    if (log_density > best_height_) {
      best_height_ = log_density;
      best_length_ = length_;
      length_ *= std::min(to_peak, 4.0);
      if (to_peak > 1.5 && tries_ <= 0 && tries_ > -29) {
        --tries_;
        return;
      }
    } else if (best_length_ == 0 && ++tries_ < 6) {
      length_ *= std::max(0.1, to_peak);
      return;
    }
    end_line();
  }

  void end_line() {
    radius_ = std::max(1.0, 2 * best_length_ * longest_change());
    length_ = best_length_;
    point_ = trial();
    shape_.old_slope = shape_.slope;
    for (Eigen::Index k = 0; k < point_.size(); ++k) shape_.step[k] = length_ * shape_.slope[k];
    gain_ = best_height_ - height_;
    pace_ = std::max(gain_, 0.3 * pace_);
    height_ = best_height_;
    axis_ = tries_ = 0;
    stage_ = ++cycles_ < 100 + (4 * point_.size()) ? stage::ahead : stage::finished;
  }

  local_shape<Matrix, Vector> shape_;
  Vector point_, ahead_;  // the latter is the offset, and later the rise at each axis's probe
  Matrix curvature_;
  double height_ = 0, best_height_ = 0, length_ = 1, best_length_ = 0, radius_ = 1, gain_ = infinity,
         pace_ = 0;
  Eigen::Index axis_ = 0, other_ = 0, tries_ = 0, cycles_ = 0, stalls_ = 0, walled_until_ = -1;
  stage stage_ = stage::finished;
  bool is_converged_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
