// A distribution cut down to an interval, and normalised again.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/distribution/interval.hpp>
#include <mixwell/distribution/truncation/variates.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class Removed, class... Terms>
concatenated<std::conditional_t<std::same_as<Terms, Removed>, list_of<>, list_of<Terms>>...> remove_term(
    list_of<Terms...>);

/// The terms of a truncated family: the normaliser, and those of `Family`.
///
/// A family's main term reads all of its arguments, and is the only one whose magnitude is unbounded. Far in
/// a tail it would cancel against the normaliser. There the normaliser is 0, and the main term supplies the
/// difference from a quadrature. Both decide by `is_far_tail`.
template <class Family, std::size_t... I>
struct truncated_terms {
  using family_main_term = reads<0, (I + 1)...>;
  using main_term = reads_all<sizeof...(I) + 3>;
  using other_terms = decltype(remove_term<family_main_term>(typename Family::terms{}));
  using terms = concatenated<other_terms, list_of<main_term>>;

  template <class T>
  static T compute_normaliser(const T& low, const T& high, const auto&... parameters) {
    const T log_mass = subtract_tail_areas<Family>(low, high, parameters...);
    return fallback<integrate_normaliser, argument_domains>::replace_lanes(isnan(log_mass), -log_mass, 1.0,
                                                                           parameters..., low, high);
  }

  [[gnu::always_inline]] static auto compute_main_term(const auto& x, const auto& low, const auto& high,
                                                       const auto&... parameters) {
    const auto ordinary = Family::term(family_main_term{}, x, parameters...);
    return fallback<integrate_main_term, argument_domains>::replace_lanes(
        ordinary < -max_cancelled_magnitude, ordinary, x, parameters..., low, high);
  }

 private:
  template <std::size_t>
  using parameter = const fallback_number&;
  using restricted = restricted_family<Family, fallback_number>;
  using argument_domains =
      concatenated<typename Family::arguments, list_of<support_of<Family>, support_of<Family>>>;

  static fallback_number compute_log_mass(const restricted& family, parameter<I>... parameters) {
    return family.get_log_mass([&](const fallback_number& x) {
      return Family::term(family_main_term{}, x, parameters...) + sum_other_terms(x, parameters...);
    });
  }

  [[gnu::noinline]] static fallback_number sum_other_terms(const fallback_number& x,
                                                           parameter<I>... parameters) {
    return family_part<Family>::sum(other_terms{}, x, parameters...);
  }

  /// If true, the main term is below `-max_cancelled_magnitude` throughout the interval, and so is the log
  /// mass. The term is monotonic there, but for a step where a count exceeds `max_plain_shape`.
  [[gnu::noinline]] static bool is_far_tail(const fallback_number& low, const fallback_number& high,
                                            parameter<I>... parameters) {
    constexpr double limit = -2 * max_cancelled_magnitude;
    using support = support_of<Family>;
    const double start = std::max(support::discrete ? std::ceil(low.value) : low.value, support::lowest);
    const double end = std::min(support::discrete ? std::floor(high.value) : high.value, support::highest);
    for (const double x :
         {start, end, support::discrete ? std::min(std::max(start, max_plain_shape), end) : end}) {
      if (std::isfinite(x) && family_part<Family>::valid(x, parameters.value...) &&
          Family::term(family_main_term{}, x, parameters.value...) > limit)
        return false;
    }
    const restricted family(low, high, parameters...);
    return family.has_mass() && family.excludes_mode() && compute_log_mass(family, parameters...) < limit;
  }

  static fallback_number integrate_normaliser(const fallback_number& /*x*/, parameter<I>... parameters,
                                              const fallback_number& low, const fallback_number& high) {
    if (!can_restrict<Family>(low.value, high.value, parameters.value...)) return -infinity;
    const restricted family(low, high, parameters...);
    if (!family.has_mass()) return -infinity;
    const fallback_number log_mass = compute_log_mass(family, parameters...);
    if (log_mass < -max_cancelled_magnitude && is_far_tail(low, high, parameters...)) return 0;
    return isfinite(log_mass) ? -log_mass : -infinity;
  }

  static fallback_number integrate_main_term(const fallback_number& x, parameter<I>... parameters,
                                             const fallback_number& low, const fallback_number& high) {
    if (!(low <= x && x <= high && can_restrict<Family>(low.value, high.value, parameters.value...) &&
          is_far_tail(low, high, parameters...)))
      return not_a_number;
    const fallback_number term =
        restricted(low, high, parameters...).get_log_density(x) - sum_other_terms(x, parameters...);
    return isfinite(term) ? term : -infinity;
  }
};

template <>
struct truncated_terms<uniform_family, 0, 1> {
  using main_term = reads_all<5>;
  using terms = list_of<>;

  template <class T>
  static T compute_normaliser(const T& low, const T& high, const T& first, const T& last) {
    const T width = min(last, high) - max(first, low);
    return select(detail::all_of(width > 0, isfinite(first), isfinite(last)), -log(width), -infinity);
  }
};

/// The arguments of `Family`, then `low` and `high`.
template <class Family, class Positions = std::make_index_sequence<Family::arguments::size - 1>>
struct truncated_family;

template <class Family, std::size_t... I>
struct truncated_family<Family, std::index_sequence<I...>> : Family {
  static constexpr std::size_t low = sizeof...(I) + 1;
  static constexpr std::size_t high = low + 1;
  using ordered_bounds = std::conditional_t<support_of<Family>::discrete, domains::at_most<low, high>,
                                            domains::below<low, high>>;
  using normaliser = reads<(I + 1)..., low, high>;

  static constexpr std::array argument_names{"x", Family::argument_names[I + 1]..., "lower bound",
                                             "upper bound"};
  using arguments = concatenated<typename Family::arguments, list_of<domains::extended, domains::extended>>;
  using relations =
      concatenated<typename Family::relations,
                   list_of<ordered_bounds, domains::at_most<low, 0>, domains::at_most<0, high>>>;
  using implementation = truncated_terms<Family, I...>;
  using terms = concatenated<list_of<normaliser>, typename implementation::terms>;

  using Family::term;

  template <class... Numbers>
  static auto term(normaliser /*term*/, const Numbers&... given) {
    using T = common_number<Numbers...>;
    return implementation::template compute_normaliser<T>(
        argument_at<low - 1>(given...), argument_at<high - 1>(given...), T(argument_at<I>(given...))...);
  }

  [[gnu::always_inline]] static auto term(implementation::main_term /*term*/, const auto& x,
                                          const auto&... given) {
    return implementation::compute_main_term(x, argument_at<low - 1>(given...),
                                             argument_at<high - 1>(given...), argument_at<I>(given...)...);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto&... given) {
    return truncated_variate(Family{}, random, T(argument_at<low - 1>(given...)),
                             T(argument_at<high - 1>(given...)), T(argument_at<I>(given...))...);
  }
};

template <class Family, class... Parameters>
concept has_tails = std::same_as<Family, uniform_family> ||
                    requires { log_tails(Family{}, 0.0, (sizeof(Parameters) * 0.0)...); };

}  // namespace detail

/// `whole`, given that `low <= x <= high`. A bound may be infinite, a parameter or a sequence.
template <class Family, class... Parameters>
[[nodiscard]] auto truncated(const distribution<Family, Parameters...>& whole, const auto& low,
                             const auto& high) {
  static_assert(detail::has_tails<Family, Parameters...>,
                "truncated needs a distribution function, which this distribution lacks: for a mixture, "
                "truncate its components");
  if constexpr (detail::has_tails<Family, Parameters...>) {
    return std::apply(
        [&](const auto&... parameters) {
          return detail::member_of<detail::truncated_family<Family>>(parameters..., low, high);
        },
        whole.parameters());
  }
}

}  // namespace mixwell::inline MIXWELL_ABI
