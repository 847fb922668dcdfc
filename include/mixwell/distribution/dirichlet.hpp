// The Dirichlet distribution.
#pragma once

#include <array>

#include <mixwell/distribution/joint.hpp>
#include <mixwell/distribution/saddle_point.hpp>
#include <mixwell/random/gamma.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct dirichlet_family : joint_family {
  static constexpr const char* name = "dirichlet";
  static constexpr std::array argument_names{"x", "shapes"};

  template <number_sequence X, class Shapes>
  static auto log_density(const X& x, const Shapes& shapes) {
    using T = common_number<element_of<X>, element_of<Shapes>>;
    const Eigen::Index size = shared_size<dirichlet_family>(0, x, shapes);
    const element_reader<X> share(x);
    const element_reader<Shapes> shape(shapes);
    const auto element = [](const auto& p, const auto& a) {
      return select(both(p >= 0, domains::above_zero::contains(a)), log_power(a - 1, log(p)) - lgamma(a),
                    not_a_number);
    };
    T total = 0;
    element_of<X> all_shares = 0;
    element_of<Shapes> all_shapes = 0;
    for (Eigen::Index k = 0; k < size; ++k) {
      total += primitive(element, share[k], shape[k]);
      all_shares += share[k];
      all_shapes += shape[k];
    }
    total += lgamma(all_shapes);
    if (any(all_shapes > max_plain_shape)) [[unlikely]] {
      total = select(both(all_shapes > max_plain_shape, !isnan(total)),
                     sum_gamma_terms<T>(size, share, shape, all_shapes), total);
    }
    return or_rejection<T>(abs(all_shares - 1) < constraint_slack, total);
  }

  /// Through logarithms, since with tiny shapes every gamma variate may underflow.
  template <class T, number_sequence Shapes>
  static auto draw(basic_generator<T>& random, const Shapes& shapes) {
    const element_reader<Shapes> shape(shapes);
    vector<T, size_at_compile_time<Shapes>> x;
    x.resize(element_count(shapes));
    T largest = -infinity;
    for (Eigen::Index k = 0; k < x.size(); ++k) {
      x[k] = log_gamma_variate(shape[k], random);
      largest = max(largest, x[k]);
    }
    T total = 0;
    for (T& share : x) {
      share = exp(share - largest);
      total += share;
    }
    for (T& share : x) share = max(share / total, tiniest);
    return x;
  }

 private:
  /// The density of independent gamma variates, given that their sum equals its mean. No large terms cancel.
  template <class T>
  [[gnu::noinline]] static T sum_gamma_terms(Eigen::Index size, const auto& x, const auto& shapes,
                                             const auto& shape_sum) {
    using gamma_term = fallback<&compute_gamma_term<fallback_number>,
                                list_of<domains::from_zero, domains::above_zero, domains::above_zero>>;
    T total = (1 / (12 * shape_sum)) - (0.5 * (log(shape_sum) - log_two_pi));
    for (Eigen::Index k = 0; k < size; ++k)
      total +=
          gamma_term::replace_lanes(shape_sum > max_plain_shape, not_a_number, x[k], shapes[k], shape_sum);
    return total;
  }

  template <class T>
  static T compute_gamma_term(const T& x, const T& shape, const T& rate) {
    if (x == 0) return log_power(shape - 1, log(x)) + (shape * log(rate)) - lgamma(shape);
    return compute_log_gamma_kernel(shape, {rate}, x) - log(x);
  }
};

}  // namespace detail

/// Over vectors that sum to 1. A share that would underflow to 0 is drawn as the smallest normal double.
[[nodiscard]] auto dirichlet(const auto& shapes) {
  return detail::member_of<detail::dirichlet_family>(shapes);
}

}  // namespace mixwell::inline MIXWELL_ABI
