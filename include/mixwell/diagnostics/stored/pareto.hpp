// How heavy the tail of importance weights is, and their smoothing (Vehtari, Simpson, Gelman, Yao, Gabry
// 2024).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/simd/exp_log.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The shape of a generalised Pareto law fitted to the largest weights. They have 1/k finite moments.
struct pareto_shape {
  double k = not_a_number;      ///< -inf if the largest weights are all equal
  double limit = not_a_number;  ///< the largest k that this many smoothed weights can cope with; at most 0.7
  std::string_view reason;      ///< empty unless `k` is NaN

  [[nodiscard]] bool reliable() const { return k <= limit; }
};

namespace detail {

/// How many of the weights make up the tail.
[[nodiscard]] inline std::size_t pareto_tail_length(std::size_t count, double relative_efficiency) {
  require(relative_efficiency > 0, "the relative efficiency must be positive, got ", relative_efficiency);
  const auto n = static_cast<double>(count);
  return static_cast<std::size_t>(std::ceil(std::fmin(n / 5, 3 * std::sqrt(n / relative_efficiency))));
}

struct indexed_weight {
  double log_weight;
  std::size_t index;
};

struct heavier_first {
  bool operator()(const indexed_weight& a, const indexed_weight& b) const {
    return a.log_weight != b.log_weight ? a.log_weight > b.log_weight : a.index > b.index;
  }
};

/// The fit to the largest weights. It is a template so that only programs that use it compile it.
template <lane_number T = lanes<narrow_width>>
class pareto_tail {
 public:
  /// `largest` has at least the `length + 1` largest of `count` weights. It is left holding the tail, in
  /// rising order: the weights above the lowest of those.
  pareto_tail(std::vector<indexed_weight>& largest, std::size_t length, std::size_t count) {
    constexpr std::size_t shortest = 5;
    shape_.limit = std::fmin(0.7, 1 - (1 / std::log10(static_cast<double>(count))));
    shape_.reason = why_unusable(largest, length >= shortest);
    if (!shape_.reason.empty()) {
      largest.clear();
      return;
    }
    const auto edge = largest.begin() + static_cast<std::ptrdiff_t>(std::min(length, count - 1));
    std::nth_element(largest.begin(), edge, largest.end(), heavier_first{});
    std::sort(largest.begin(), edge, heavier_first{});
    top_ = largest.front().log_weight;
    cutoff_ = edge->log_weight;
    largest.erase(edge, largest.end());
    // A proposal equal to its target gives weights that differ by rounding alone.
    const double rounding = 1e-12 + (1e-14 * std::fabs(top_));
    while (!largest.empty() && largest.back().log_weight <= cutoff_ + rounding) largest.pop_back();
    std::reverse(largest.begin(), largest.end());

    if (largest.empty()) {
      shape_.k = -infinity;
    } else if (largest.size() < shortest) {
      shape_.reason = "fewer than 5 weights stand out from the rest, too few to judge their tail";
    } else {
      fit(largest);
    }
    if (!std::isfinite(shape_.k)) largest.clear();
    length_ = static_cast<double>(largest.size());
  }

  [[nodiscard]] const pareto_shape& shape() const { return shape_; }

  /// What replaces the log weight of that rank in the tail: a quantile of the fit, at most the largest
  /// weight.
  [[nodiscard]] double smoothed(std::size_t rank) const {
    const double depth = -std::log1p(-(static_cast<double>(rank) + 0.5) / length_);
    const double excess = scale_ * (shape_.k == 0 ? depth : std::expm1(shape_.k * depth) / shape_.k);
    return top_ + std::fmin(0, std::log(excess + std::exp(cutoff_ - top_)));
  }

 private:
  static std::string_view why_unusable(const std::vector<indexed_weight>& weights, bool enough) {
    bool positive = false;
    for (const indexed_weight& weight : weights) {
      if (!(weight.log_weight < infinity)) return "a weight is NaN or infinite";
      positive |= weight.log_weight > -infinity;
    }
    if (!enough) return "too few weights to judge their tail: it takes 21";
    return positive ? "" : "every weight is zero";
  }

  // Zhang and Stephens (2009): the posterior mean of theta = -k / scale over a grid, by profile likelihood.
  void fit(const std::vector<indexed_weight>& tail) {
    const auto n = static_cast<double>(tail.size());
    std::vector<double> excess((tail.size() + T::width - 1) / T::width * T::width);
    for (std::size_t i = 0; i < tail.size(); ++i)
      excess[i] = -std::exp(tail[i].log_weight - top_) * std::expm1(cutoff_ - tail[i].log_weight);
    const auto shape_at = [&](double theta) {
      T sums = 0;
      for (std::size_t i = 0; i < excess.size(); i += T::width) sums += log1p(-theta * T::load(&excess[i]));
      return sum_of_lanes(sums) / n;
    };

    const int points = 30 + static_cast<int>(std::sqrt(n));
    const double quartile = excess[((tail.size() + 2) / 4) - 1];
    double best = -infinity;
    double mass = 0;
    double moment = 0;
    for (int j = 0; j < points; ++j) {
      const double theta =
          (1 / excess[tail.size() - 1]) + ((1 - std::sqrt(points / (j + 0.5))) / (3 * quartile));
      if (theta == 0) continue;
      const double k = shape_at(theta);
      const double log_likelihood = n * (std::log(-theta / k) - k - 1);
      const double shrink = std::exp(std::fmin(0, best - log_likelihood));
      best = std::fmax(best, log_likelihood);
      mass = (mass * shrink) + std::exp(log_likelihood - best);
      moment = (moment * shrink) + (theta * std::exp(log_likelihood - best));
    }
    const double k = shape_at(moment / mass);
    scale_ = -k * mass / moment;
    // A prior worth ten weights pulls k towards 1/2. The fit fails only on weights too far apart for a
    // double.
    shape_.k = std::isnan(k) ? infinity : ((n * k) + 5) / (n + 10);
  }

  pareto_shape shape_;
  double top_ = 0, cutoff_ = 0, scale_ = 0, length_ = 0;
};

}  // namespace detail

/// Replaces the largest of a vector of log weights by quantiles of the law fitted to them. The relative
/// efficiency is ESS over the number of draws, for weights from a Markov chain.
template <class LogWeights>
pareto_shape pareto_smooth(LogWeights& log_weights, double relative_efficiency = 1) {
  std::vector<detail::indexed_weight> tail;
  for (const double log_weight : log_weights) tail.push_back({log_weight, tail.size()});
  const detail::pareto_tail<> fitted(tail, detail::pareto_tail_length(tail.size(), relative_efficiency),
                                     tail.size());
  for (std::size_t rank = 0; rank < tail.size(); ++rank)
    log_weights.begin()[static_cast<std::ptrdiff_t>(tail[rank].index)] = fitted.smoothed(rank);
  return fitted.shape();
}

/// Pareto k-hat of a vector of log weights.
template <class LogWeights>
[[nodiscard]] pareto_shape pareto_k(const LogWeights& log_weights, double relative_efficiency = 1) {
  std::vector<double> copy(log_weights.begin(), log_weights.end());
  return pareto_smooth(copy, relative_efficiency);
}

}  // namespace mixwell::inline MIXWELL_ABI
