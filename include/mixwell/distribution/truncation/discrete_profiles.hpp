// Each family of counts as ratios of probabilities relative to an anchor, extended to real counts:
//   get_mode(), get_max_count();
//   is_point_mass                          whether a parameter is on the boundary that leaves only the mode;
//   set_anchor(count), get_log_ratio(offset)   log P(anchor + offset) - log P(anchor).
#pragma once

#include <algorithm>
#include <cmath>

#include <mixwell/distribution/binomial.hpp>
#include <mixwell/distribution/neg_binomial.hpp>
#include <mixwell/distribution/poisson.hpp>
#include <mixwell/distribution/truncation/continuous_profiles.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class T>
struct count_profile {
  factored_ratio<T> ratio;  ///< the rate or the odds
  bool is_point_mass;
  double anchor = 0;
  T slope = 0;

  /// A factor of 0 becomes tiny, which keeps the one-sided derivative of the mode's neighbour.
  explicit count_profile(const factored_ratio<T>& given)
      : ratio(given), is_point_mass(std::isinf(value_of(given.get_log()))) {
    constexpr double tiny = 1e-250;
    if (ratio.numerator == 0) ratio.numerator = ratio.numerator + tiny;
    if (ratio.denominator == 0) ratio.denominator = ratio.denominator + tiny;
    if (isinf(ratio.exponent)) ratio.exponent = std::copysign(-std::log(tiny), value_of(ratio.exponent));
  }

  [[nodiscard]] double get_max_count() const { return infinity; }

 protected:
  [[nodiscard]] double get_ratio() const {
    return value_of(ratio.numerator) / value_of(ratio.denominator) * std::exp(value_of(ratio.exponent));
  }
  /// The nonlinear part of log (count + offset)! - log count!.
  [[nodiscard]] static double compute_factorial_remainder(double count, double offset) {
    return compute_lgamma_remainder(count + 1, offset, (count + offset) + 1);
  }
};

template <class T>
struct poisson_profile : count_profile<T> {
  using count_profile<T>::count_profile;

  [[nodiscard]] double get_mode() const { return std::floor(this->get_ratio()); }
  void set_anchor(double count) {
    this->anchor = count;
    this->slope = this->ratio.get_log(1, count + 1);
  }
  [[nodiscard]] T get_log_ratio(double offset) const {
    return (this->slope * offset) - this->compute_factorial_remainder(this->anchor, offset);
  }
};

template <class T>
struct binomial_profile : count_profile<T> {
  double trials;

  binomial_profile(const T& given_trials, const factored_ratio<T>& odds)
      : count_profile<T>(odds), trials(value_of(given_trials)) {}

  [[nodiscard]] double get_max_count() const { return trials; }  // NOLINT(*-derived-method-shadowing-*)
  [[nodiscard]] double get_mode() const {
    return std::min(trials, std::floor((trials + 1) / (1 + (1 / this->get_ratio()))));
  }
  void set_anchor(double count) {
    this->anchor = count;
    this->slope = this->ratio.get_log((trials - count) + 1, count + 1);
  }
  [[nodiscard]] T get_log_ratio(double offset) const {
    return (this->slope * offset) - this->compute_factorial_remainder(this->anchor, offset) -
           this->compute_factorial_remainder(trials - this->anchor, -offset);
  }
};

/// The odds are mean / shape.
template <class T>
struct neg_binomial_profile : count_profile<T> {
  T shape;

  neg_binomial_profile(const T& given_shape, const factored_ratio<T>& odds)
      : count_profile<T>(odds), shape(given_shape) {
    this->slope = -log1p_exp(-this->ratio.get_log());
  }

  [[nodiscard]] double get_mode() const {
    return shape > 1 ? std::floor((value_of(shape) - 1) * this->get_ratio()) : 0;
  }
  void set_anchor(double count) { this->anchor = count; }

  /// The four log gamma functions are paired over the shorter distance: `offset`, or `shape - 1`.
  [[nodiscard]] T get_log_ratio(double offset) const {
    const double start = this->anchor;
    const double end = start + offset;
    if (shape > 1 && std::abs(offset) < shape) {
      const T log_growth = compute_log1p_ratio(shape - 1, start + 1);
      return ((this->slope + log_growth) * offset) +
             compute_lgamma_remainder<T>(start + shape, offset, end + shape) -
             this->compute_factorial_remainder(start, offset);
    }
    const double log_growth =
        offset < 0 ? -compute_log1p_ratio(-offset, end + 1) : std::log1p(offset / (start + 1));
    return (this->slope * offset) + ((shape - 1) * log_growth) +
           (compute_lgamma_remainder<T>(end + 1, shape - 1, end + shape) -
            compute_lgamma_remainder<T>(start + 1, shape - 1, start + shape));
  }
};

template <class T>
struct density_profile<poisson_family, T> : poisson_profile<T> {
  explicit density_profile(const T& rate) : poisson_profile<T>({rate}) {}
};

template <class T>
struct density_profile<poisson_log_family, T> : poisson_profile<T> {
  explicit density_profile(const T& log_rate) : poisson_profile<T>({1, 1, log_rate}) {}
};

template <class T>
struct density_profile<binomial_family, T> : binomial_profile<T> {
  density_profile(const T& n, const T& chance) : binomial_profile<T>(n, {chance, 1 - chance}) {}
};

template <class T>
struct density_profile<binomial_logit_family, T> : binomial_profile<T> {
  density_profile(const T& n, const T& log_odds) : binomial_profile<T>(n, {1, 1, log_odds}) {}
};

template <class T>
struct density_profile<neg_binomial_family, T> : neg_binomial_profile<T> {
  density_profile(const T& k, const T& rate) : neg_binomial_profile<T>(k, {1, rate}) {}
};

template <class T>
struct density_profile<neg_binomial_2_family, T> : neg_binomial_profile<T> {
  density_profile(const T& mean, const T& k) : neg_binomial_profile<T>(k, {mean, k}) {}
};

template <class T>
struct density_profile<neg_binomial_2_log_family, T> : neg_binomial_profile<T> {
  density_profile(const T& log_mean, const T& k) : neg_binomial_profile<T>(k, {1, k, log_mean}) {}
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
