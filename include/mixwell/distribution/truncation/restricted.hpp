// A family restricted to an interval, by quadrature of its density profile. It is slower than a difference
// of tail areas, and accurate for narrow intervals, far tails and extreme parameters, where that is not.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>

#include <mixwell/distribution/truncation/discrete_profiles.hpp>
#include <mixwell/distribution/truncation/quadrature.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The smallest double in [low, high] that is `reached`, by bisecting the doubles in their order.
[[nodiscard]] double first_double(double low, double high, std::predicate<double> auto reached) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  const auto rank = [](double x) {
    const auto bits = std::bit_cast<std::uint64_t>(x);
    return (bits & sign) != 0 ? ~bits : bits | sign;
  };
  const auto of_rank = [](std::uint64_t r) { return std::bit_cast<double>((r & sign) != 0 ? r ^ sign : ~r); };
  std::uint64_t from = rank(low);
  for (std::uint64_t to = rank(high); from < to;) {
    const std::uint64_t middle = from + ((to - from) / 2);
    if (reached(of_rank(middle))) {
      to = middle;
    } else {
      from = middle + 1;
    }
  }
  return of_rank(from) + 0.0;
}

/// The logarithm of the integral of `exp(log_density)` with its derivatives, for fixed ends.
[[nodiscard]] fallback_number compute_log_integral(const auto& quadrature, const auto& log_density) {
  fallback_number result = std::log(quadrature.get_total());
  quadrature.visit_nodes([&](quadrature_node node) {
    const fallback_number at_node = log_density(node.position);
    result.add_partials(node.weight / quadrature.get_total() * std::exp(at_node.value), at_node);
  });
  return result;
}

/// For valid parameters and bounds that are in order.
template <class Family, class T, bool IsDiscrete = support_of<Family>::discrete>
class restricted_family;

template <class Family, class T>
class restricted_family<Family, T, false> {
  using support = support_of<Family>;

 public:
  restricted_family(const T& low, const T& high, const std::same_as<T> auto&... parameters)
      : standard_(parameters...), profile_(standard_), low_(low), high_(high) {
    if (!has_mass()) return;
    standard_.set_anchor(0);
    const bool has_low = low > support::lowest;
    const bool has_high = high < support::highest;
    if (has_low) start_ = standard_.get_coordinate(low);
    if (has_high) end_ = standard_.get_coordinate(high);
    // In a narrow interval around the mode, the coordinates are less accurate than offsets from a bound.
    if (start_ > 0 || (end_ >= 0 && end_ - start_ < 1 && standard_.get_log_ratio(start_) > -1)) {
      anchor_ = start_;
      reference_ = low;
    } else if (end_ < 0) {
      anchor_ = end_;
      reference_ = high;
    }
    profile_.set_anchor(anchor_);
    if (has_low) start_ = get_offset(low);
    if (has_high) end_ = get_offset(high);
  }

  [[nodiscard]] bool has_mass() const {
    return low_ < high_ && low_ < support::highest && high_ > support::lowest;
  }
  [[nodiscard]] bool excludes_mode() const { return anchor_ != 0; }

  /// The logarithm of the interval's probability. `log_density` is that of the whole family.
  [[nodiscard]] T get_log_mass(auto log_density) const {
    if (is_flat()) return average_flat_log_density(log_density) + log(high_ - low_);
    const auto is_negligible = [&](const T& bound) {
      return isinf(bound) || standard_.get_log_ratio(bound) < -800;
    };
    if (isnan(reference_) && is_negligible(start_) && is_negligible(end_)) return 0;
    return standard_.get_log_ratio(anchor_) + get_log_total() -
           differentiate_integral(standard_, integrate(standard_, -infinity, 0, infinity));
  }

  [[nodiscard]] T get_log_density(const T& x) const {
    if (is_flat()) return -log(high_ - low_);
    return profile_.get_log_ratio(get_offset(x)) + profile_.get_log_jacobian(x) - get_log_total();
  }

  /// Maps a uniform variate to a variate of the restricted family.
  [[nodiscard]] double transform_uniform(double uniform) const {
    if (is_flat()) return std::min(low_ + (uniform * (high_ - low_)), high_);
    const auto quadrature = integrate_interval();
    if (!(quadrature.get_total() > 0)) return reference_;
    const double offset = quadrature.transform_uniform(uniform);
    const double first = std::clamp(support::lowest == 0 ? tiniest : -max_variate, low_, high_);
    const double last = std::clamp(support::highest == 1 ? 1 - 0x1p-53 : max_variate, low_, high_);
    const double above = first_double(first, last, [&](double x) { return get_offset(x) >= offset; });
    const double below = std::nextafter(above, first);
    return offset - get_offset(below) < get_offset(above) - offset ? below : above;
  }

 private:
  using profile = density_profile<Family, T>;

  [[nodiscard]] T get_offset(const T& x) const {
    return isnan(reference_) ? profile_.get_coordinate(x) : profile_.get_offset(x, reference_);
  }

  /// The width underflows in the profile's coordinate, and the density is constant across it.
  [[nodiscard]] bool is_flat() const {
    return end_ - start_ < 1e-290 && abs(profile_.get_log_ratio(end_ - start_)) < 1e-16;
  }

  /// By the midpoint rule on each side of the location, where Laplace's derivative changes its sign.
  [[nodiscard]] T average_flat_log_density(auto log_density) const {
    double split = low_.value;
    if constexpr (requires { standard_.location; })
      split = std::clamp(standard_.location.value, low_.value, high_.value);
    const double fraction = (split - low_.value) / (high_.value - low_.value);
    return log_power(fraction, log_density(0.5 * (low_ + split))) +
           ((1 - fraction) * log_density(0.5 * (split + high_)));
  }

  [[nodiscard]] static auto integrate(const profile& density, double start, double peak, double end) {
    return unimodal_quadrature<>([&](double offset) { return value_of(density.get_log_ratio(offset)); },
                                 false, start, peak, end);
  }
  [[nodiscard]] static T differentiate_integral(const profile& density, const auto& quadrature) {
    return compute_log_integral(quadrature, [&](double offset) { return density.get_log_ratio(offset); });
  }
  [[nodiscard]] auto integrate_interval() const {
    const double start = value_of(start_);
    const double end = value_of(end_);
    return integrate(profile_, start, std::min(std::max(-value_of(anchor_), start), end), end);
  }

  [[nodiscard]] T get_log_total() const {
    T result = differentiate_integral(profile_, integrate_interval());
    // Leibniz's rule for the ends.
    for (const auto& [bound, sign] : {std::pair(start_, -1), std::pair(end_, 1)}) {
      const double log_ratio = profile_.get_log_ratio(bound.value).value;
      if (log_ratio > -infinity) result.add_partials(sign * std::exp(log_ratio - result.value), bound);
    }
    return result;
  }

  profile standard_;  ///< anchored at the mode
  profile profile_;
  T low_;
  T high_;
  T anchor_ = 0;
  T reference_ = not_a_number;  ///< the bound at the anchor, or NaN if the anchor is the mode
  T start_ = -infinity;
  T end_ = infinity;
};

template <class Family, class T>
class restricted_family<Family, T, true> {
 public:
  restricted_family(const T& low, const T& high, const std::same_as<T> auto&... parameters)
      : profile_(parameters...) {
    set_interval(std::ceil(value_of(low)), std::floor(value_of(high)));
  }

  [[nodiscard]] bool has_mass() const {
    return low_ <= high_ && low_ < infinity && !(profile_.is_point_mass && excludes_mode());
  }
  [[nodiscard]] bool excludes_mode() const { return profile_.anchor != profile_.get_mode(); }

  [[nodiscard]] T get_log_mass(auto log_density) const {
    const auto is_negligible = [&](double count) {
      return count < 0 || count > profile_.get_max_count() || std::isinf(count) ||
             profile_.get_log_ratio(count - profile_.anchor) < -800;
    };
    if (is_negligible(low_ - 1) && is_negligible(high_ + 1)) return 0;
    const T log_mass = log_density(profile_.anchor) + get_log_total();
    if (!isnan(log_mass) || high_ < infinity) return log_mass;
    // The upper tail extends beyond the range of double.
    restricted_family complement = *this;
    complement.set_interval(0, low_ - 1);
    return log1m_exp(complement.get_log_mass(log_density));
  }

  [[nodiscard]] T get_log_density(const T& x) const {
    return profile_.get_log_ratio(value_of(x) - profile_.anchor) - get_log_total();
  }

  [[nodiscard]] double transform_uniform(double uniform) const {
    const auto quadrature = integrate_interval();
    if (!(quadrature.get_total() > 0)) return profile_.anchor;
    return std::clamp(profile_.anchor + quadrature.transform_uniform(uniform), low_, high_);
  }

 private:
  void set_interval(double low, double high) {
    low_ = std::max(low, 0.0);
    high_ = std::min(high, profile_.get_max_count());
    profile_.set_anchor(std::max(low_, std::min({profile_.get_mode(), high_, max_variate})));
  }

  [[nodiscard]] auto integrate_interval() const {
    return unimodal_quadrature<>([&](double offset) { return value_of(profile_.get_log_ratio(offset)); },
                                 true, (low_ - profile_.anchor) - 0.5, -0.5, (high_ - profile_.anchor) + 0.5);
  }
  [[nodiscard]] T get_log_total() const {
    return compute_log_integral(integrate_interval(),
                                [&](double offset) { return profile_.get_log_ratio(offset); });
  }

  density_profile<Family, T> profile_;
  double low_ = 0;
  double high_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
