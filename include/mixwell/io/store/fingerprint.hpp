// Identifies a model that has no exact log density, by what it computes from a fixed state and seed.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/function_ref.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A checksum of a sequence of numbers that tolerates rounding.
struct weighted_sum {
  double sum = 0, absolute_sum = 0, non_finite_weight = 0;

  void add(double value, double weight) {
    if (std::isfinite(value)) {
      sum += weight * value;
      absolute_sum += weight * std::abs(value);
    } else {
      non_finite_weight += weight;
    }
  }
  [[nodiscard]] bool matches(const weighted_sum& other) const {
    const auto is_close = [](double a, double b, double scale) {
      return a == b || std::abs(a - b) <= 1e-10 * scale;
    };
    return (is_close(sum, other.sum, absolute_sum) || (std::isnan(sum) && std::isnan(other.sum))) &&
           is_close(non_finite_weight, other.non_finite_weight, non_finite_weight);
  }
};

/// One checksum for each scalar of a sequence of vectors.
struct sequence_checksum {
  std::vector<weighted_sum> columns;
  std::int64_t length = 0;

  void add(std::span<const double> values) {
    columns.resize(values.size());
    const double weight = std::sqrt(static_cast<double>(++length));
    for (std::size_t i = 0; i < values.size(); ++i) columns[i].add(values[i], weight);
  }
  [[nodiscard]] bool matches(const sequence_checksum& other) const {
    return std::ranges::equal(columns, other.columns, &weighted_sum::matches);
  }
  void serialize(archive& archive) { archive(columns, length); }
};

/// The contents of `resume/model.N`. Every release reads this layout.
struct model_fingerprint {
  std::vector<double> state;  ///< of a continuous target, where the steps begin
  std::int64_t step_count = 0;
  std::uint64_t start_bytes = 0;   ///< the serialized size of a custom state's start
  std::uint32_t start_crc = 0;     ///< may cover padding, so it is compared only within one process
  std::uint8_t is_repeatable = 1;  ///< 0 if the user's functions have random numbers of their own
  sequence_checksum target;        ///< a noisy density's estimates, or the observables of that start
  sequence_checksum transitions;   ///< the states after each step, where the kernel defines the distribution

  void serialize(archive& archive) {
    archive(state, step_count, start_bytes, start_crc, is_repeatable, target, transitions);
  }
};

/// Collects a fingerprint, and decides how many steps it has.
class fingerprint_builder {
 public:
  /// With a `step_count` of 0 the count depends on the cost of a step.
  fingerprint_builder(std::vector<double> state, std::int64_t step_count) : required_steps_(step_count) {
    result.state = std::move(state);
  }

  /// Adds a step's `values` to `checksum`, a member of `result`. Returns whether another step is needed.
  [[nodiscard]] bool add_step(sequence_checksum& checksum, std::span<const double> values) {
    checksum.add(values);
    const std::int64_t count = ++result.step_count;
    if (required_steps_ > 0) return count < required_steps_;
    // Estimates of zero, which are common in approximate Bayesian computation, say little about the data.
    has_finite_value_ =
        has_finite_value_ || std::ranges::any_of(values, [](double x) { return std::isfinite(x); });
    return count < max_steps &&
           (count < min_steps || !has_finite_value_ || std::chrono::steady_clock::now() < deadline_);
  }

  model_fingerprint result;

 private:
  static constexpr std::int64_t min_steps = 2, max_steps = 1024;

  std::int64_t required_steps_;
  std::chrono::steady_clock::time_point deadline_ =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
  bool has_finite_value_ = false;
};

using model_probe = function_ref<fingerprint_builder&>;

[[nodiscard]] inline model_fingerprint repeat_probe(model_probe probe, const model_fingerprint& earlier) {
  fingerprint_builder builder(earlier.state, earlier.step_count);
  probe(builder);
  return std::move(builder.result);
}

[[nodiscard]] inline model_fingerprint take_fingerprint(model_probe probe, std::vector<double> state) {
  model_fingerprint first;
  first.state = std::move(state);
  first = repeat_probe(probe, first);
  const model_fingerprint second = repeat_probe(probe, first);
  const bool is_repeatable = first.start_crc == second.start_crc && first.target.matches(second.target) &&
                             first.transitions.matches(second.transitions);
  first.is_repeatable = is_repeatable ? 1 : 0;
  return first;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
