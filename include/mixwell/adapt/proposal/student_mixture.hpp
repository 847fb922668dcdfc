// A mixture of multivariate t distributions, as a proposal: its draws and its density.
#pragma once

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include <mixwell/adapt/proposal/skewed_student.hpp>
#include <mixwell/adapt/proposal/unit_factor.hpp>
#include <mixwell/distribution/student_t.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Besides the fitted parts there are guards, which find mass that the fit has missed and bound the weights
/// there (Hesterberg 1995). They widen the outline of the whole target: one in every direction, and one along
/// each coordinate, since a correlation seldom lasts far into a tail.
template <class Fit = skewed_student>
class student_mixture {
 public:
  struct part {
    Fit fit;
    double weight = 1;
    double log_height = 0;

    /// Times its weight. It leaves the point's white coordinates, and their sum of squares.
    template <class T>
    T log_density(const T* point, T* white, T& squares) const {
      const T log_jacobian = fit.straighten(point, white);
      squares = fit.factor.whiten(white);
      return log_height + log_jacobian + fit.log_kernel(squares);
    }

    void serialize(archive& archive) { archive(fit, weight, log_height); }
  };

  std::vector<part> parts;  ///< all of one freedom
  Fit outline;              ///< with no bends; its freedom is the guards'
  double axis_share = 0.05;

  student_mixture() = default;
  student_mixture(std::vector<part> fitted, Fit whole) : parts(std::move(fitted)), outline(std::move(whole)) {
    outline.freedom = 4;
    normalise();
  }

  /// To be called after any change to the parts or the outline.
  [[gnu::noinline]] void normalise() {
    double total = 0;
    for (const part& each : parts) total += each.weight / (1 - round_share - axis_share);
    for (part& each : parts) each.log_height = std::log(each.weight /= total) + each.fit.log_height();
    unit_ = unit_factor(outline.factor);
    const auto size = static_cast<double>(unit_.sd.size());
    round_height_ = outline.log_height() + std::log(round_share) - (size * std::log(round_width));
    axis_heights_ = axis_gains_ = unit_.sd;
    // By the formulas of Sherman and Morrison for a change of rank one.
    for (Eigen::Index i = 0; i < unit_.sd.size(); ++i) {
      const double growth = 1 + (square(axis_width) * unit_.precision(i, i));
      axis_heights_[i] = outline.log_height() + std::log(axis_share / (size * std::sqrt(growth)));
      axis_gains_[i] = square(axis_width) / growth;
    }
  }

  /// Whether it takes many parts, and they fill little of the outline. The guards then miss what lies beyond.
  [[nodiscard, gnu::cold]] bool winds() const {
    double log_filled = 0;
    for (const part& each : parts) {
      double log_volume = -std::log(each.weight);
      for (Eigen::Index i = 0; i < unit_.sd.size(); ++i)
        log_volume += std::log(each.fit.factor.diagonal[i] / outline.factor.diagonal[i]);
      log_filled += each.weight * log_volume;
    }
    // Mere skew loses a little in every dimension.
    return parts.size() >= 4 && log_filled < -0.3 - (0.05 * static_cast<double>(unit_.sd.size()));
  }

  /// Up to a constant that depends on the dimension alone. `white` has room for a point.
  template <class T>
  [[nodiscard, gnu::noinline]] T log_density(const T* point, T* white) const {
    // The sum is kept as `sum` times exp(`largest`), so that it takes one logarithm.
    T largest = -1e300;
    T sum = 0;
    const auto add = [&](const T& term) {
      const T ratio = exp(-abs(term - largest));
      sum = select(term > largest, fma(sum, ratio, 1), sum + ratio);
      largest = max(largest, term);
    };
    T squares = 0;
    for (const part& each : parts) add(each.log_density(point, white, squares));
    const T log_jacobian = outline.straighten(point, white);
    squares = outline.factor.whiten(white);
    add(round_height_ + log_jacobian + outline.log_kernel(squares * (1 / square(round_width))));
    for (Eigen::Index i = 0; i < unit_.sd.size(); ++i) {
      const T rest = max(squares - (axis_gains_[i] * square(unit_.force(i, white))), 0);
      add(axis_heights_[i] + log_jacobian + outline.log_kernel(rest));
    }
    return largest + log(sum);
  }

  /// `scratch` has room for two points.
  template <class T>
  [[gnu::noinline]] void draw(basic_generator<T>& random, T* to, T* scratch) const {
    const auto size = static_cast<std::size_t>(unit_.sd.size());
    T left = random.uniform() - round_share - axis_share;
    const auto guarding = left < 0;
    const T axis =
        floor(left * (-static_cast<double>(size) / axis_share));  // beyond the last, the round guard
    const T stretch =
        student_t_family::stretch(random, select(guarding, T(outline.freedom), T(parts[0].fit.freedom))) *
        select(axis >= static_cast<double>(size), T(round_width), T(1));
    T* const white = scratch + size;
    random.each_normal(size, [&](std::size_t i, const T& normal) { white[i] = stretch * normal; });
    const auto take = [&](const Fit& fit, const auto& chosen) {
      for (std::size_t i = 0; i < size; ++i) scratch[i] = white[i];
      fit.place(scratch);
      for (std::size_t i = 0; i < size; ++i) to[i] = select(chosen, scratch[i], to[i]);
    };
    for (const part& each : parts) {
      const auto chosen = (left >= 0) & (left < (&each == &parts.back() ? infinity : each.weight));
      left -= each.weight;
      if (any(chosen)) take(each.fit, chosen);
    }
    const T leap = axis_width * stretch * random.normal();
    if (!any(guarding)) return;
    for (std::size_t i = 0; i < size; ++i) {
      const T own = select(axis == static_cast<double>(i), leap, 0);
      for (std::size_t j = i; j < size; ++j) white[j] = fma(own, unit_.inverse(j, i), white[j]);
    }
    take(outline, guarding);
  }

  void serialize(archive& archive) {
    archive(parts, outline, axis_share, unit_, axis_heights_, axis_gains_, round_height_);
  }

 private:
  static constexpr double round_share = 0.04;
  static constexpr double round_width = 6;
  static constexpr double axis_width = 3;

  unit_factor unit_;
  Eigen::VectorXd axis_heights_, axis_gains_;
  double round_height_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
