// What the families over whole vectors and matrices share.
#pragma once

#include <cstddef>
#include <vector>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/domain.hpp>
#include <mixwell/distribution/fallback.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class T>
inline constexpr int size_at_compile_time = Eigen::Dynamic;
template <eigen_expression T>
inline constexpr int size_at_compile_time<T> = T::SizeAtCompileTime;

[[nodiscard]] Eigen::Index element_count([[maybe_unused]] const number_or_sequence auto& values) {
  if constexpr (number<std::remove_cvref_t<decltype(values)>>) {
    return 1;
  } else {
    return static_cast<Eigen::Index>(std::size(values));
  }
}

/// Room for `size` numbers until `Owner` next asks on this thread, so that an evaluation does not allocate.
template <class T, class Owner>
[[nodiscard]] T* scratch_for(Eigen::Index size) {
  thread_local std::vector<T> room;
  if (room.size() < static_cast<std::size_t>(size)) room.resize(static_cast<std::size_t>(size));
  return room.data();
}

template <class T>
[[nodiscard]] T or_rejection(const auto& valid, const T& log_density) {
  return select(both(valid, log_density > -infinity), log_density, -infinity);
}

/// `values[index]` in each lane, or `otherwise` where that is no index.
template <class T>
[[nodiscard]] T element_or(const auto& values, Eigen::Index size, const auto& index, double otherwise) {
  if constexpr (arithmetic<std::remove_cvref_t<decltype(index)>>) {
    const bool valid = domains::count::contains(index) && index < static_cast<double>(size);
    return valid ? T(values[static_cast<Eigen::Index>(index)]) : T(otherwise);
  } else {
    T result = otherwise;
    for (Eigen::Index k = 0; k < size; ++k)
      result = select(index == static_cast<double>(k), T(values[k]), result);
    return result;
  }
}

/// log Σ weight(k) exp(log_term(k)), without overflow. `log_terms` has room for `size` numbers.
template <class T>
[[nodiscard, gnu::always_inline]] inline T log_weighted_sum(Eigen::Index size, auto weight, auto log_term,
                                                            T* log_terms) {
  value_type_of<T> largest = -infinity;
  for (Eigen::Index k = 0; k < size; ++k) {
    log_terms[k] = log_term(k);
    largest = max(largest, select(weight(k) > 0, value_of(log_terms[k]), -infinity));
  }
  // With this margin, the lower limit on the exponents is negligible even beside a weight of 1e-300.
  const value_type_of<T> offset = largest - 32;
  T sum = 0;
  for (Eigen::Index k = 0; k < size; ++k) {
    // The limits keep terms on the fast path of `exp`. Only a term of weight 0 can reach the upper one; it
    // is kept for the derivative by its weight.
    const T exponent = max(log_terms[k] - offset, -700.0);
    const value_type_of<T> term = exp(min(value_of(exponent), 700.0));
    sum += weight(k) * attach_derivatives(term, by(exponent, term));
  }
  return offset + log(sum);
}

/// The sum of the weights, or NaN unless they are finite, not negative and not all 0.
template <class T>
[[nodiscard]] T total_weight(Eigen::Index size, auto weight) {
  T total = 0;
  for (Eigen::Index k = 0; k < size; ++k) {
    const T own = weight(k);
    total += select(own >= 0, own, not_a_number);
  }
  return select(domains::above_zero::contains(total), total, not_a_number);
}

/// An index below `size` with probability in proportion to `weight(index)`, or NaN for invalid weights.
template <class T>
[[nodiscard]] T weighted_index(Eigen::Index size, auto weight, basic_generator<T>& random) {
  const T mark = total_weight<T>(size, weight) * random.uniform();
  T index = not_a_number;
  T passed = 0;
  for (Eigen::Index k = 0; k < size; ++k) {
    const T own = weight(k);
    index = select(both(passed <= mark, own > 0), static_cast<double>(k), index);
    passed += own;
  }
  return index;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
