// Each continuous family in a coordinate w in which its density is log-concave, with the mode at w = 0.
//
// A profile gives density ratios relative to an anchor, so nothing cancels however far from the mode that is:
//   get_coordinate(x)             w, increasing in x;
//   get_offset(x, reference)      w(x) - w(reference), with full relative accuracy;
//   get_log_jacobian(x)           log(dw / dx);
//   set_anchor(w), get_log_ratio(offset)   the log density of w at anchor + offset, less that at the anchor.
// `T` is `double` or `fallback_number`.
#pragma once

#include <mixwell/distribution/beta.hpp>
#include <mixwell/distribution/cauchy.hpp>
#include <mixwell/distribution/exponential.hpp>
#include <mixwell/distribution/gamma.hpp>
#include <mixwell/distribution/laplace.hpp>
#include <mixwell/distribution/logistic.hpp>
#include <mixwell/distribution/normal.hpp>
#include <mixwell/distribution/saddle_point.hpp>
#include <mixwell/distribution/student_t.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Constructed from the family's parameters.
template <class Family, class T>
struct density_profile;

/// w = (x - location) / scale.
template <class T>
struct linear_coordinate {
  T location;
  T scale;
  T anchor = 0;

  linear_coordinate(const T& given_location, const T& given_scale)
      : location(given_location), scale(given_scale) {}

  [[nodiscard]] T get_coordinate(const T& x) const { return get_offset(x, location); }
  [[nodiscard]] T get_offset(const T& x, const T& reference) const { return (x - reference) / scale; }
  [[nodiscard]] T get_log_jacobian(const T& /*x*/) const { return -log(scale); }
  void set_anchor(const T& w) { anchor = w; }
};

template <class T>
struct density_profile<normal_family, T> : linear_coordinate<T> {
  using linear_coordinate<T>::linear_coordinate;

  [[nodiscard]] T get_log_ratio(const T& offset) const { return -offset * (this->anchor + (0.5 * offset)); }
};

template <class T>
struct density_profile<lognormal_family, T> : density_profile<normal_family, T> {
  using density_profile<normal_family, T>::density_profile;

  [[nodiscard]] T get_coordinate(const T& x) const { return (log(x) - this->location) / this->scale; }
  [[nodiscard]] T get_offset(const T& x, const T& reference) const {
    return factored_ratio<T>{x, reference}.get_log() / this->scale;
  }
  [[nodiscard]] T get_log_jacobian(const T& x) const { return -log(this->scale) - log(x); }
};

/// |anchor + offset| - |anchor|, exact on the anchor's side of 0.
template <class T>
[[nodiscard]] T compute_magnitude_change(const T& anchor, const T& offset) {
  if ((anchor < 0) == (anchor + offset < 0)) return anchor < 0 ? -offset : offset;
  return abs(anchor + offset) - abs(anchor);
}

/// log cosh(anchor + offset) - log cosh(anchor).
template <class T>
[[nodiscard]] T compute_log_cosh_change(const T& anchor, const T& offset) {
  if (abs(offset) < 1) return log1p((2 * square(sinh(0.5 * offset))) + (tanh(anchor) * sinh(offset)));
  return compute_magnitude_change(anchor, offset) +
         (log1p_exp(-2 * abs(anchor + offset)) - log1p_exp(-2 * abs(anchor)));
}

template <class T>
struct density_profile<laplace_family, T> : linear_coordinate<T> {
  using linear_coordinate<T>::linear_coordinate;

  [[nodiscard]] T get_log_ratio(const T& offset) const {
    return -compute_magnitude_change(this->anchor, offset);
  }
};

template <class T>
struct density_profile<logistic_family, T> : linear_coordinate<T> {
  using linear_coordinate<T>::linear_coordinate;

  [[nodiscard]] T get_log_ratio(const T& offset) const {
    return -2 * compute_log_cosh_change<T>(0.5 * this->anchor, 0.5 * offset);
  }
};

/// w = asinh((x - location) / (scale √freedom)), whose density is proportional to cosh(w)^-freedom.
template <class T>
struct density_profile<student_t_family, T> {
  T freedom;
  T location;
  // √freedom is split between these two factors so that neither product overflows.
  T shrinkage;
  T scale;
  T anchor = 0;

  density_profile(const T& given_freedom, const T& given_location, const T& given_scale)
      : freedom(given_freedom),
        location(given_location),
        shrinkage(freedom > 1 ? T(1) / sqrt(freedom) : T(1)),
        scale(freedom > 1 ? given_scale : given_scale * sqrt(freedom)) {}

  [[nodiscard]] T get_coordinate(const T& x) const { return get_offset(x, location); }
  [[nodiscard]] T get_offset(const T& x, const T& reference) const {
    if (x < reference) return -get_offset(reference, x);
    const T step = shrinkage * (x - reference);
    if (reference < location && location < x && step > scale)
      return get_coordinate(x) - get_coordinate(reference);
    const T inner = shrinkage * (x <= location ? location - x : reference - location);
    const T inner_radius = hypot(inner, scale);
    const T mean_sine = ((2 * inner) + step) / (inner_radius + hypot(inner + step, scale));
    return compute_log1p_ratio(step * (1 + mean_sine), inner + inner_radius);
  }
  [[nodiscard]] T get_log_jacobian(const T& x) const {
    return log(shrinkage) - log(hypot(shrinkage * (x - location), scale));
  }
  void set_anchor(const T& w) { anchor = w; }
  [[nodiscard]] T get_log_ratio(const T& offset) const {
    return -freedom * compute_log_cosh_change(anchor, offset);
  }
};

template <class T>
struct density_profile<cauchy_family, T> : density_profile<student_t_family, T> {
  density_profile(const T& given_location, const T& given_scale)
      : density_profile<student_t_family, T>(1, given_location, given_scale) {}
};

/// The family in which shape (x / mode)^power is gamma(shape, 1). Then w = |power| log(x / mode).
template <class T>
struct generalized_gamma_profile {
  T shape;
  T power;
  factored_ratio<T> inverse_mode;
  T slope = 0;
  T curvature = 0;

  [[nodiscard]] T get_coordinate(const T& x) const { return abs(power) * inverse_mode.get_log(x); }
  [[nodiscard]] T get_offset(const T& x, const T& reference) const {
    return abs(power) * factored_ratio<T>{x, reference}.get_log();
  }
  [[nodiscard]] T get_log_jacobian(const T& x) const { return log(abs(power)) - log(x); }
  void set_anchor(const T& w) {
    const T oriented = power < 0 ? -w : w;
    slope = scale_expm1(shape, oriented);
    curvature = oriented > 0 ? slope + shape : shape * exp(oriented);
  }
  [[nodiscard]] T get_log_ratio(const T& offset) const {
    const T oriented = power < 0 ? -offset : offset;
    return -(slope * oriented) - scale_exp_remainder(curvature, oriented);
  }
};

template <class T>
struct density_profile<gamma_family, T> : generalized_gamma_profile<T> {
  density_profile(const T& k, const T& rate) : generalized_gamma_profile<T>{k, 1, {rate, k}} {}
};

template <class T>
struct density_profile<inv_gamma_family, T> : generalized_gamma_profile<T> {
  density_profile(const T& k, const T& scale) : generalized_gamma_profile<T>{k, -1, {k, scale}} {}
};

template <class T>
struct density_profile<exponential_family, T> : generalized_gamma_profile<T> {
  explicit density_profile(const T& rate) : generalized_gamma_profile<T>{1, 1, {rate}} {}
};

template <class T>
struct density_profile<weibull_family, T> : generalized_gamma_profile<T> {
  density_profile(const T& k, const T& scale) : generalized_gamma_profile<T>{1, k, {1, scale}} {}
};

/// w = logit(x) - log(a / b).
template <class T>
struct density_profile<beta_family, T> {
  T a;
  T b;
  // At the anchor: logit(x), (a + b) x, (a + b) (1 - x), and the slope of the log density.
  T log_odds = 0;
  T expected_a = 0;
  T expected_b = 0;
  T slope = 0;

  density_profile(const T& given_a, const T& given_b) : a(given_a), b(given_b) {}

  [[nodiscard]] T get_coordinate(const T& x) const { return factored_ratio<T>{b, a}.get_log(x, 1 - x); }
  [[nodiscard]] T get_offset(const T& x, const T& reference) const {
    if (x < reference) return -get_offset(reference, x);
    return compute_log1p_ratio(x - reference, reference) + compute_log1p_ratio(x - reference, 1 - x);
  }
  [[nodiscard]] T get_log_jacobian(const T& x) const { return -log(x) - log1p(-x); }
  void set_anchor(const T& w) {
    const T mode_log_odds = factored_ratio<T>{a, b}.get_log();
    log_odds = mode_log_odds + w;
    expected_a = (a + b) * exp(-log1p_exp(-log_odds));
    expected_b = (a + b) * exp(-log1p_exp(log_odds));
    slope = a < b ? -scale_expm1(a, compute_log_probability_ratio(mode_log_odds, w))
                  : scale_expm1(b, compute_log_probability_ratio<T>(-mode_log_odds, -w));
  }
  [[nodiscard]] T get_log_ratio(const T& offset) const {
    return (slope * offset) -
           scale_exp_remainder(expected_a, compute_log_probability_ratio(log_odds, offset)) -
           scale_exp_remainder(expected_b, compute_log_probability_ratio<T>(-log_odds, -offset));
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
