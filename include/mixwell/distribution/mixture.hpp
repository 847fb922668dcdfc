// Finite mixtures of components that are listed one by one.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/distribution/joint.hpp>
#include <mixwell/distribution/ratios.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class Support, class... Domains>
list_of<domains::from_zero, Domains...> weight_and_parameters(list_of<Support, Domains...>);

/// An invalid component has density 0, and without this test the mixture would go on without it.
template <class Family>
[[nodiscard]] auto valid_component(const auto&... parameters) {
  return detail::all_of(family_part<Family, 1, false>::valid(0.0, parameters...),
                        (parameters >= -infinity)...);
}

/// The variable, then each component's weight and parameters.
template <class... Families>
struct mixture_family : scalar_family {
  static constexpr const char* name = "mixture";
  static constexpr bool drawable = (Families::drawable && ...);
  static constexpr std::size_t count = (1 + ... + Families::arguments::size);

  static constexpr auto argument_names = [] {
    std::array<const char*, count> names{"x"};
    std::size_t next = 1;
    const auto add = [&](const auto& own, std::size_t size) {
      for (std::size_t i = 0; i < size; ++i) names[next++] = i == 0 ? "weight" : own[i];
    };
    (add(Families::argument_names, Families::arguments::size), ...);
    return names;
  }();

  using first_support = support_of<decltype(first_of(list_of<Families...>{}))>;
  using support = std::conditional_t<(std::same_as<support_of<Families>, first_support> && ...),
                                     first_support, domains::finite>;
  using arguments =
      concatenated<list_of<support>, decltype(weight_and_parameters(typename Families::arguments{}))...>;
  using terms = list_of<reads_all<count>>;

  template <class X, class... Numbers>
  [[gnu::always_inline]] static auto term(reads_all<count> /*term*/, const X& x, const Numbers&... given) {
    using T = common_number<X, Numbers...>;
    std::array<common_number<Numbers...>, sizeof...(Families)> weights{};
    std::array<T, sizeof...(Families)> log_terms{};
    each_component<0, 0, Families...>(
        [&]<class Family>(Family /*family*/, std::size_t k, const auto& weight, const auto&... parameters) {
          weights[k] = select(valid_component<Family>(parameters...), weight, not_a_number);
          log_terms[k] = family_part<Family>{}(x, parameters...);
        },
        given...);
    const auto weight = [&](Eigen::Index k) { return weights[static_cast<std::size_t>(k)]; };
    const auto total = total_weight<common_number<Numbers...>>(sizeof...(Families), weight);
    for (auto& each : weights) each = standardize(each, total);
    return log_weighted_sum(
        sizeof...(Families), weight, [&](Eigen::Index k) { return log_terms[static_cast<std::size_t>(k)]; },
        log_terms.data());
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto&... given) {
    std::array<T, sizeof...(Families)> weights{};
    each_component<0, 0, Families...>(
        [&]<class Family>(Family /*family*/, std::size_t k, const auto& weight, const auto&... parameters) {
          weights[k] = select(valid_component<Family>(parameters...), weight, not_a_number);
        },
        given...);
    const T chosen = weighted_index(
        sizeof...(Families), [&](Eigen::Index k) { return weights[static_cast<std::size_t>(k)]; }, random);
    T x = not_a_number;
    each_component<0, 0, Families...>(
        [&]<class Family>(Family /*family*/, std::size_t k, const auto& /*weight*/,
                          const auto&... parameters) {
          const auto wanted = chosen == static_cast<double>(k);
          if (any(wanted)) x = select(wanted, Family::draw(random, parameters...), x);
        },
        given...);
    return x;
  }

 private:
  template <std::size_t K, std::size_t First, class Family, class... Later>
  [[gnu::always_inline]] static void each_component(auto visit, const auto&... given) {
    [&]<std::size_t... I>(std::index_sequence<I...> /*own*/) {
      visit(Family{}, K, argument_at<First + I>(given...)...);
    }(std::make_index_sequence<Family::arguments::size>{});
    if constexpr (sizeof...(Later) > 0)
      each_component<K + 1, First + Family::arguments::size, Later...>(visit, given...);
  }
};

template <class... Families>
[[nodiscard]] auto mix(list_of<Families...> /*families*/, const auto& gathered) {
  return std::apply([](const auto&... given) { return member_of<mixture_family<Families...>>(given...); },
                    gathered);
}

template <class... Families, class Family, class... Parameters>
[[nodiscard]] auto mix(list_of<Families...> /*families*/, const auto& gathered, const auto& weight,
                       const distribution<Family, Parameters...>& component, const auto&... rest) {
  static_assert(Family::elementwise, "a mixture's components must be distributions of one number");
  return mix(list_of<Families..., Family>{},
             std::tuple_cat(gathered, std::make_tuple(weight), component.parameters()), rest...);
}

}  // namespace detail

/// `mixture(w, normal(0, 1), 1 - w, cauchy(0, 5))`: each weight, then its component. Weights are divided by
/// their sum.
template <class... Rest>
  requires(sizeof...(Rest) > 0 && sizeof...(Rest) % 2 == 0)
[[nodiscard]] auto mixture(const auto& weight, const auto& component, const Rest&... rest) {
  return detail::mix(detail::list_of<>{}, std::tuple{}, weight, component, rest...);
}

}  // namespace mixwell::inline MIXWELL_ABI
