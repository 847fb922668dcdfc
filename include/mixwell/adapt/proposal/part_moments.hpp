// The sums over weighted points from which one part of a mixture is fitted again.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <mixwell/adapt/proposal/skewed_student.hpp>
#include <mixwell/adapt/proposal/unit_factor.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/simd/cholesky.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// They are taken where the part is white, so that no scale or correlation costs accuracy.
template <class T>
class part_moments {
 public:
  explicit part_moments(const skewed_student& part)
      : size_(part.centre.size()),
        unit_(part.factor),
        first_(size_),
        second_(size_ * size_),
        third_(size_),
        freedom_(part.freedom) {}

  void add(const T* white, const T& squares, const T& weight) {
    const T pull = weight * (freedom_ + static_cast<double>(size_)) / (freedom_ + squares);
    weight_ += weight;
    squared_weight_ += square(weight);
    pull_ += pull;
    for (Eigen::Index i = 0; i < size_; ++i) {
      const T pulled = pull * white[i];
      const T value = unit_.value(i, white);
      first_[i] += pulled;
      for (Eigen::Index j = 0; j <= i; ++j) second_[(i * size_) + j] += pulled * white[j];
      third_[i] += pull * ((unit_.force(i, white) * (square(value) - 1)) - (2 * value));
    }
  }

  [[nodiscard]] double weight() const { return sum_of_lanes(weight_); }
  [[nodiscard]] double effective() const { return square(weight()) / sum_of_lanes(squared_weight_); }

  /// The shape `before` counts as a few draws beside the `effective` ones, so a part with little weight stays
  /// as it was.
  [[gnu::noinline]] void update(skewed_student& part, const step_factor& before, double effective) const {
    const double trust = effective / (effective + (2 * static_cast<double>(size_ + 2)));
    constexpr double margin = 1.1;  // a proposal had better be too wide
    const double pull = sum_of_lanes(pull_);
    Eigen::VectorXd shift(size_);
    for (Eigen::Index i = 0; i < size_; ++i)
      shift[i] = sum_of_lanes(first_[i]) / pull * effective / (effective + 1);
    Eigen::MatrixXd old = before.lower();
    for (Eigen::Index k = 0; k < size_; ++k) {
      old(k, k) = before.diagonal[k];
      part.factor.whiten(&old(0, k));
    }
    Eigen::MatrixXd scatter = Eigen::MatrixXd::Zero(size_, size_);
    for (Eigen::Index i = 0; i < size_; ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) {
        scatter(i, j) = margin * trust *
                        (sum_of_lanes(second_[(i * size_) + j]) - (pull * shift[i] * shift[j])) / weight();
        for (Eigen::Index k = 0; k <= j; ++k) scatter(i, j) += (1 - trust) * old(i, k) * old(j, k);
      }
    }
    Eigen::MatrixXd lower = cholesky(scatter);
    if (!std::isfinite(lower(size_ - 1, size_ - 1))) return;
    for (Eigen::Index k = 0; k < size_; ++k) part.factor.colour(&lower(0, k));
    part.place(shift.data());
    part.centre = shift;
    part.factor = step_factor(shift, lower);
    update_bends(part.bends, effective);
  }

 private:
  // A step of Fisher's scoring at a normal, under a normal prior on each bend times its standard deviation.
  void update_bends(Eigen::VectorXd& bends, double effective) const {
    const double prior = 20 / effective;
    if (bends.size() == 0) bends.setZero(size_);
    Eigen::MatrixXd information = Eigen::MatrixXd::Zero(size_, size_);
    Eigen::VectorXd step(size_);
    for (Eigen::Index i = 0; i < size_; ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) {
        double correlation = 0;
        for (Eigen::Index k = 0; k <= j; ++k) correlation += unit_.lower(i, k) * unit_.lower(j, k);
        information(i, j) = (unit_.precision(i, j) * square(correlation) / 2) + (i == j ? 1 + prior : 0);
      }
      step[i] = -(sum_of_lanes(third_[i]) / (2 * weight())) - (prior * bends[i] * unit_.sd[i]);
    }
    const Eigen::MatrixXd root = cholesky(information);
    step_factor(step, root).whiten(step.data());
    for (Eigen::Index i = size_; i-- > 0;) {
      for (Eigen::Index j = i + 1; j < size_; ++j) step[i] -= root(j, i) * step[j];
      step[i] /= root(i, i);
    }
    double longest = 0.2;  // the scores hold only near the present bends
    for (const double each : step)
      longest = std::isfinite(each) ? std::max(longest, std::abs(each)) : infinity;
    for (Eigen::Index i = 0; i < size_ && longest < infinity; ++i)
      bends[i] = std::clamp((bends[i] * unit_.sd[i]) + (0.14 * step[i] / longest), -1.0, 1.0) / unit_.sd[i];
  }

  Eigen::Index size_;
  unit_factor unit_;
  heap_array<T> first_, second_, third_;
  T weight_ = 0, squared_weight_ = 0, pull_ = 0;
  double freedom_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
