// The result of sequential Monte Carlo or annealed importance sampling.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <mixwell/core/names.hpp>
#include <mixwell/diagnostics/estimate.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Every standard error comes from the spread between independent runs.
struct annealing_result {
  chain_estimate log_evidence;               ///< its `ess` is the number of runs that the weights are worth
  std::vector<double> inverse_temperatures;  ///< rising from 0 to 1
  std::vector<std::string> warnings;         ///< empty exactly when nothing casts doubt on the result
  std::uint64_t seed = 0;
  std::size_t runs = 0;
  std::shared_ptr<const names> quantities;
  std::vector<double> values;   ///< of the last particles: by run, then particle, then quantity
  std::vector<double> weights;  ///< of each particle; they add up to 1

  /// The weighted mean of a quantity, or of `f` of it.
  template <class F = std::identity>
  [[nodiscard]] chain_estimate expectation(std::string_view label, F f = {}) const {
    const std::size_t quantity = quantities->find_scalar(label);
    const auto term = [&](std::size_t i, double centre) {
      const double value = values[(i * quantities->size()) + quantity];
      return weights[i] > 0 ? weights[i] * (static_cast<double>(f(value)) - centre) : 0;
    };
    chain_estimate found{.value = 0, .reason = log_evidence.reason};
    for (std::size_t i = 0; i < weights.size(); ++i) found.value += term(i, 0);
    const std::size_t each = weights.size() / runs;
    double squares = 0;
    for (std::size_t first = 0; first < weights.size(); first += each) {
      double sum = 0;
      for (std::size_t i = first; i < first + each; ++i) sum += term(i, found.value);
      squares += sum * sum;
    }
    found.mcse = std::sqrt(squares * static_cast<double>(runs) / static_cast<double>(runs - 1));
    return found;
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
