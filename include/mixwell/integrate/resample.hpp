// From weighted draws to unweighted ones.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/random/generator.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// `count` indices, in rising order, by systematic resampling: each appears its expected number of times,
/// rounded up or down at random. That can index the rows of an Eigen matrix.
template <class LogWeights, class Generator>
[[nodiscard]] std::vector<std::ptrdiff_t> resample(const LogWeights& log_weights, std::ptrdiff_t count,
                                                   Generator& random) {
  detail::require(count >= 1, "resample: the count must be at least 1, got ", count);
  double largest = -infinity;
  for (const double log_weight : log_weights) {
    detail::require(log_weight < infinity, "resample: a weight is NaN or infinite");
    largest = std::fmax(largest, log_weight);
  }
  detail::require(largest > -infinity, "resample: no weight is above zero");
  std::vector<double> cumulative;
  double total = 0;
  for (const double log_weight : log_weights) cumulative.push_back(total += std::exp(log_weight - largest));

  std::vector<std::ptrdiff_t> chosen(static_cast<std::size_t>(count));
  const double offset = random.uniform();
  std::size_t index = 0;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const double mark = (static_cast<double>(i) + offset) / static_cast<double>(count) * total;
    while (cumulative[index] < mark) ++index;
    chosen[i] = static_cast<std::ptrdiff_t>(index);
  }
  return chosen;
}

}  // namespace mixwell::inline MIXWELL_ABI
