// The categorical distribution, over the indices 0, 1, ... of a vector.
#pragma once

#include <array>

#include <mixwell/distribution/joint.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct categorical_family : joint_family {
  static constexpr const char* name = "categorical";
  static constexpr std::array argument_names{"x", "weights"};

  template <class X, class Weights>
  static auto log_density(const X& x, const Weights& weights) {
    using T = common_number<element_of<X>, element_of<Weights>>;
    const element_reader<X> indices(x);
    const element_reader<Weights> weight(weights);
    const Eigen::Index size = element_count(weights);
    T total = -static_cast<double>(element_count(x)) *
              log(total_weight<T>(size, [&](Eigen::Index k) { return weight[k]; }));
    for (Eigen::Index i = 0; i < element_count(x); ++i)
      total += log(element_or<T>(weight, size, indices[i], 0));
    return or_rejection(true, total);
  }

  template <class T, class Weights>
  static T draw(basic_generator<T>& random, const Weights& weights) {
    const element_reader<Weights> weight(weights);
    return weighted_index(element_count(weights), [&](Eigen::Index k) { return weight[k]; }, random);
  }
};

struct categorical_logit_family : joint_family {
  static constexpr const char* name = "categorical_logit";
  static constexpr std::array argument_names{"x", "log_weights"};

  template <class X, class LogWeights>
  static auto log_density(const X& x, const LogWeights& log_weights) {
    using T = common_number<element_of<X>, element_of<LogWeights>>;
    const element_reader<X> indices(x);
    const Eigen::Index size = element_count(log_weights);
    const T* const log_chances = normalised<T>(log_weights);
    T total = 0;
    for (Eigen::Index i = 0; i < element_count(x); ++i)
      total += element_or<T>(log_chances, size, indices[i], -infinity);
    return or_rejection(true, total);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& log_weights) {
    const Eigen::Index size = element_count(log_weights);
    T* const chances = normalised<T>(log_weights);
    for (Eigen::Index k = 0; k < size; ++k) chances[k] = exp(chances[k]);
    return weighted_index(size, [&](Eigen::Index k) { return chances[k]; }, random);
  }

 private:
  template <class T, class LogWeights>
  static T* normalised(const LogWeights& log_weights) {
    const element_reader<LogWeights> log_weight(log_weights);
    const Eigen::Index size = element_count(log_weights);
    T* const result = scratch_for<T, categorical_logit_family>(size);
    // Subtracted first, since a large log weight would absorb the logarithm of the sum.
    value_type_of<T> largest = -infinity;
    for (Eigen::Index k = 0; k < size; ++k) largest = max(largest, value_of(log_weight[k]));
    T sum = 0;
    for (Eigen::Index k = 0; k < size; ++k) {
      result[k] = log_weight[k] - largest;
      sum += exp(max(result[k], -700.0));
    }
    const T log_total = log(sum);
    for (Eigen::Index k = 0; k < size; ++k) result[k] -= log_total;
    return result;
  }
};

}  // namespace detail

/// Index k, counted from 0, with probability in proportion to `weights[k]`.
[[nodiscard]] auto categorical(const auto& weights) {
  return detail::member_of<detail::categorical_family>(weights);
}

/// `categorical(exp(log_weights))`, without overflow.
[[nodiscard]] auto categorical_logit(const auto& log_weights) {
  return detail::member_of<detail::categorical_logit_family>(log_weights);
}

}  // namespace mixwell::inline MIXWELL_ABI
