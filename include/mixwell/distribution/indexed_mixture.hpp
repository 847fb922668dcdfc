// Mixtures of one family, with as many components as its parameters have elements.
#pragma once

#include <tuple>

#include <mixwell/distribution/mixture.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// Component k takes element k of the weights and of each parameter that is a sequence.
template <class Family>
struct indexed_mixture_family : joint_family {
  static constexpr const char* name = "mixture";
  static constexpr bool drawable = Family::drawable;
  static constexpr auto argument_names = mixture_family<Family>::argument_names;

  template <class X, class Weights, class... Parameters>
  static auto log_density(const X& x, const Weights& weights, const Parameters&... parameters) {
    using T = common_number<element_of<X>, element_of<Weights>, element_of<Parameters>...>;
    using part = family_part<Family, 1, true>;
    using shared_part = family_part<Family, 1, false>;
    const Eigen::Index size = shared_size<indexed_mixture_family>(1, weights, parameters...);
    T* const offsets = scratch_for<T, indexed_mixture_family>(2 * size);
    const element_reader<X> point(x);
    const element_reader<Weights> weight(weights);
    return [&](const auto&... readers) {
      const T log_total = log(total_weight<T>(size, valid_weight<T>(weight, readers...)));
      // A positive weight enters through its logarithm. A weight of 0 stays a factor, to keep its derivative.
      bool has_zero_weight = false;
      for (Eigen::Index k = 0; k < size; ++k) {
        has_zero_weight = has_zero_weight || any(weight[k] == 0);
        offsets[k] = log(select(weight[k] > 0, weight[k], 1.0)) - log_total +
                     part_value<shared_part>(0.0, readers[k]...);
      }
      T total = 0;
      for (Eigen::Index i = 0; i < element_count(x); ++i) {
        T* const log_terms = offsets + size;
        for (Eigen::Index k = 0; k < size; ++k)
          log_terms[k] = offsets[k] + part_value<part>(point[i], readers[k]...);
        if (has_zero_weight) [[unlikely]] {
          total += sum_with_zero_weights(size, weight, log_terms);
        } else {
          total += log_weighted_sum(
              size, [](Eigen::Index /*k*/) { return 1.0; }, [&](Eigen::Index k) { return log_terms[k]; },
              log_terms);
        }
      }
      return or_rejection(true, total);
    }(element_reader<Parameters>(parameters)...);
  }

  template <class T, class Weights, class... Parameters>
  static T draw(basic_generator<T>& random, const Weights& weights, const Parameters&... parameters) {
    const Eigen::Index size = shared_size<indexed_mixture_family>(1, weights, parameters...);
    const element_reader<Weights> weight(weights);
    return [&](const auto&... readers) {
      const T chosen = weighted_index(size, valid_weight<T>(weight, readers...), random);
      return select(chosen >= 0, Family::draw(random, element_or<T>(readers, size, chosen, not_a_number)...),
                    not_a_number);
    }(element_reader<Parameters>(parameters)...);
  }

 private:
  template <class T>
  [[gnu::noinline]] static T sum_with_zero_weights(Eigen::Index size, const auto& weight, T* log_terms) {
    return log_weighted_sum(
        size, [&](Eigen::Index k) { return select(weight[k] > 0, 1.0, weight[k]); },
        [&](Eigen::Index k) { return log_terms[k]; }, log_terms);
  }

  template <class T>
  static auto valid_weight(const auto& weight, const auto&... readers) {
    return [&](Eigen::Index k) -> T {
      return select(valid_component<Family>(readers[k]...), weight[k], not_a_number);
    };
  }
};

}  // namespace detail

/// `mixture(weights, normal(means, sd))`: a component for each element of the weights and parameters.
template <class Family, class... Parameters>
  requires Family::elementwise
[[nodiscard]] auto mixture(const auto& weights, const distribution<Family, Parameters...>& components) {
  return std::apply(
      [&](const auto&... given) {
        return detail::member_of<detail::indexed_mixture_family<Family>>(weights, given...);
      },
      components.parameters());
}

}  // namespace mixwell::inline MIXWELL_ABI
