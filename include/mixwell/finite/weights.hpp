// Stationary weights of any range, and those of a reversible chain from detailed balance alone.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include <mixwell/finite/classes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A number that is not negative, with an exponent that cannot overflow: the way from one likely state to
/// another may lead through states too unlikely for a double.
class wide_weight {
 public:
  explicit wide_weight(double value = 0, std::int64_t exponent = 0) {
    int own = 0;
    fraction_ = std::frexp(value, &own);
    exponent_ = value == 0 ? lowest : exponent + own;
  }

  friend wide_weight operator*(const wide_weight& a, const wide_weight& b) {
    return wide_weight(a.fraction_ * b.fraction_, a.exponent_ + b.exponent_);
  }
  friend wide_weight operator/(const wide_weight& a, const wide_weight& b) {
    return wide_weight(a.fraction_ / b.fraction_, a.exponent_ - b.exponent_);
  }
  wide_weight& operator+=(const wide_weight& other) {
    const std::int64_t unit = std::max(exponent_, other.exponent_);
    return *this = wide_weight(value(unit) + other.value(unit), unit);
  }

  /// In units of 2 to this power.
  [[nodiscard]] double value(std::int64_t unit = 0) const {
    return std::ldexp(fraction_, static_cast<int>(std::clamp<std::int64_t>(exponent_ - unit, -2000, 2000)));
  }

 private:
  static constexpr std::int64_t lowest = -(std::int64_t{1} << 60);

  double fraction_;
  std::int64_t exponent_;
};

template <class Real>
[[nodiscard]] vector<Real> normalized(const std::vector<wide_weight>& weights) {
  wide_weight total;
  for (const wide_weight& each : weights) total += each;
  vector<Real> shares(weights.size());
  for (Eigen::Index i = 0; i < shares.size(); ++i) shares[i] = (weights[i] / total).value();
  return shares;
}

/// The stationary distribution of an irreducible chain if it is reversible. The links of a spanning tree fix
/// the weights, and the flows along every other link must then balance to rounding, however small they are.
template <class Real>
[[nodiscard]] std::optional<vector<Real>> balanced_distribution(const transition_graph<Real>& graph) {
  std::vector<wide_weight> weights(graph.size(), wide_weight(1));
  std::vector<double> slack(graph.size(), 1e-11);
  bool balanced = true;
  breadth_first(graph, [&](Eigen::Index from, const link& move, bool first) {
    balanced = balanced && move.in > 0;
    if (!balanced) return;
    const wide_weight implied = weights[from] * wide_weight(move.out) / wide_weight(move.in);
    if (first) {
      weights[move.other] = implied;
      slack[move.other] = slack[from] + 1e-15;
    }
    balanced = std::abs((implied / weights[move.other]).value() - 1) <= slack[from];
  });
  if (!balanced) return std::nullopt;
  return normalized<Real>(weights);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
