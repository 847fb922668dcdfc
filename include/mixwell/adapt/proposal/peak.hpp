// Laplace's approximation where a climb has ended.
#pragma once

#include <cmath>

#include <mixwell/adapt/proposal/skewed_student.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

struct peak {
  skewed_student shape;
  double height = 0, log_mass = 0;
  bool walled = false;
  bool is_confirmed = false;  ///< as a local maximum inside the support

  peak() = default;
  /// More dimensions need more freedom for the same acceptance.
  template <class Climber>
  explicit peak(const Climber& climbed, double size)
      : shape{climbed.point(), climbed.factor(), 10 + size},
        height(climbed.height()),
        log_mass(height - shape.log_height()),
        walled(climbed.walled()),
        is_confirmed(climbed.is_converged() && !climbed.walled()) {}

  /// Whether another climb has come within this peak's bulk, at about the height expected there.
  [[nodiscard]] bool holds(const auto& other) const {
    auto white = other.point();
    shape.straighten(other.point().data(), white.data());
    const double squares = shape.factor.whiten(white.data());
    return squares < 4 * static_cast<double>(white.size() + 2) &&
           std::abs(height - other.height() - (squares / 2)) < 1 + (squares / 4);
  }

  void serialize(auto& archive) { archive(shape, height, log_mass, walled, is_confirmed); }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
