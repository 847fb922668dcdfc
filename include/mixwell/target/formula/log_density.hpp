// The node for a distribution's log density in each row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <mixwell/distribution/bernoulli.hpp>
#include <mixwell/distribution/cauchy.hpp>
#include <mixwell/distribution/exponential.hpp>
#include <mixwell/distribution/laplace.hpp>
#include <mixwell/distribution/mixture.hpp>
#include <mixwell/distribution/normal.hpp>
#include <mixwell/distribution/student_t.hpp>
#include <mixwell/target/formula/checks.hpp>
#include <mixwell/target/formula/functions.hpp>
#include <mixwell/target/formula/operators.hpp>
#include <mixwell/target/formula/stages.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

template <class Term, class Vectors>
struct opened {
  using term = Term;
  static constexpr std::uint64_t vectors = Vectors::bits;
};

/// A term that is called with formulas in place of numbers, so that its parts too are worked out as seldom as
/// they can be. That pays while the only active vectors are among `Vectors`, which are read nowhere else.
template <class Family>
struct open_term : opened<void, reads<>> {};
// clang-format off
template <> struct open_term<normal_family> : opened<reads<0, 1, 2>, reads<0, 1>> {};
template <> struct open_term<lognormal_family> : opened<reads<0, 1, 2>, reads<1>> {};
template <> struct open_term<cauchy_family> : opened<reads<0, 1, 2>, reads<0, 1>> {};
template <> struct open_term<laplace_family> : opened<reads<0, 1, 2>, reads<0, 1>> {};
template <> struct open_term<student_t_family> : opened<reads<0, 1, 2, 3>, reads<0, 2>> {};
template <> struct open_term<exponential_family> : opened<reads<0, 1>, reads<>> {};
template <> struct open_term<bernoulli_logit_family> : opened<reads<0, 1>, reads<1>> {};
// clang-format on

template <class Family, std::size_t... I, class... Nodes>
[[nodiscard, gnu::cold]] auto terms_of(builder& build, std::index_sequence<I...> /*all*/,
                                       const Nodes&... nodes) {
  using kinds = argument_kinds<((std::uint64_t{Nodes::active} << I) | ...),
                               ((std::uint64_t{Nodes::varies} << I) | ...)>;
  using open = std::conditional_t<(kinds::active_vectors & ~open_term<Family>::vectors) == 0,
                                  typename open_term<Family>::term, void>;
  const auto closed =
      added(build, staged<Family, kinds, stage::when_built, open>::node_for(build, nodes...),
            added(build, staged<Family, kinds, stage::per_evaluation, open>::node_for(build, nodes...),
                  staged<Family, kinds, stage::per_row, open>::node_for(build, nodes...)));
  if constexpr (std::is_void_v<open>) {
    return closed;
  } else {
    return added(build, closed, lower(build, term_value<Family>(open{}, symbol(nodes)...)));
  }
}

/// NaN in the rows where the distribution is invalid, or does not allow the variable.
template <class Family>
[[nodiscard, gnu::cold]] auto rows_of(Family /*family*/, builder& build, const auto&... nodes) {
  return terms_of<Family>(build, std::make_index_sequence<sizeof...(nodes)>{}, nodes...);
}

/// The logarithm of a mixture weight. At a weight of 0 the derivative of the mixture by it is finite and not
/// 0, but would be computed as 0 times infinity. So the strict sweep replaces 0 by a negligible positive
/// weight.
struct log_weight {
  template <class X>
  [[gnu::always_inline]] auto operator()(const X& weight) const {
    if constexpr (is_dual<X> && (active_in<X> & ieee_products) == 0) {
      return log(weight + select(weight == 0, 1e-280, 0.0));
    } else {
      return log(weight);
    }
  }
};

/// The log of the weighted sum of the components whose arguments begin at `First`, and the sum of weights.
template <std::size_t First, class Family, class... Later>
[[nodiscard, gnu::cold]] auto components_of(builder& build, const auto& x, const auto&... given) {
  const auto weight = symbol(argument_at<First>(given...));
  const auto own = [&]<std::size_t... I>(std::index_sequence<I...> /*parameters*/) {
    return express_map(log_weight{}, weight) +
           symbol(rows_of(Family{}, build, x, argument_at<First + 1 + I>(given...)...));
  }(std::make_index_sequence<Family::arguments::size - 1>{});
  if constexpr (sizeof...(Later) == 0) {
    return std::pair(own, weight);
  } else {
    const auto [rest, weights] = components_of<First + Family::arguments::size, Later...>(build, x, given...);
    return std::pair(log_sum_exp(own, rest), weight + weights);
  }
}

/// Where every component allows every value, each keeps its own stages.
template <class... Families>
  requires((std::is_same_v<support_of<Families>, domains::finite> && Families::relations::size == 0) && ...)
[[nodiscard, gnu::cold]] auto rows_of(mixture_family<Families...> /*family*/, builder& build,
                                      const auto&... nodes) {
  const auto [log_sum, weights] = components_of<0, Families...>(build, nodes...);
  return lower(build, -log(weights) + log_sum);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
