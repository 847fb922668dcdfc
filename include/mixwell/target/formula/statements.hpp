// What a model is made of, and the term that each of those becomes.
#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include <mixwell/core/if_used.hpp>
#include <mixwell/target/formula/distributed.hpp>
#include <mixwell/target/formula/singular_inputs.hpp>
#include <mixwell/target/formula/space.hpp>
#include <mixwell/target/formula/vectors.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail::fused {

template <class Formula>
struct prior_term {
  Formula log_density;
};
template <class Formula>
struct likelihood_term {
  Formula log_density;
  const char* kind = "log_likelihood";
};

/// `total` is the sum of `rows`. If it `Rejects`, NaN stands for an invalid distribution, and is no fault.
template <part Part, bool Rejects, class Rows, class Total>
struct term {
  static constexpr part belongs = Part;
  static constexpr bool rejects = Rejects;
  static constexpr bool loops = Total::loops;
  Rows rows;
  Total total;
};

template <part Part, bool Rejects = false, class Rows, class Total = zero_node>
[[nodiscard]] term<Part, Rejects, Rows, Total> make_term(const Rows& rows, const Total& total = {}) {
  return {rows, total};
}

template <class = if_used>
[[gnu::cold, gnu::noinline]] void begin_statement(builder& build, const char* subject,
                                                  const char* family = "") {
  build.begin({"statement ", build.statements.size() + 1, " (", subject, *family == 0 ? "" : " follows ",
               family, ")"});
}

/// Whether data enter the values of a formula, and do not merely pick elements.
template <class Formula>
inline constexpr bool holds_data = false;
template <class Rule, class... Operands>
inline constexpr bool holds_data<expression<Rule, Operands...>> =
    std::is_same_v<Rule, vector_data> || std::is_same_v<Rule, scalar_data> ||
    std::is_same_v<Rule, matrix_data> || (holds_data<Operands> || ...);
template <class Vector, class Index>
inline constexpr bool holds_data<expression<index_rule, Vector, Index>> = holds_data<Vector>;

template <class Subject, class Family, class... Parameters>
[[nodiscard]] auto term_for(builder& build,
                            const statement<Subject, distribution<Family, Parameters...>>& given) {
  constexpr bool observed = mentions<Subject>::type::size == 0;
  static_assert(
      observed || !holds_data<Subject>,
      "data and parameters left of .follows could be prior or likelihood: move one to the right, or "
      "write log_prior or log_likelihood of log_density(distribution, x)");
  if constexpr (parameter_declaration<Subject>) {
    begin_statement(build, given.subject.name.c_str(), Family::name);
  } else {
    begin_statement(build, observed ? "data" : "a formula", Family::name);
  }
  constexpr part belongs = observed ? part::likelihood : part::prior;
  const auto rows = rows_under(build, given.distribution, given.subject);
  const auto summed = [&] {
    if constexpr (decltype(rows)::varies) {
      return total(build, rows.node, rows.size);
    } else {
      return rows.node;
    }
  };
  if constexpr (observed) {
    return make_term<belongs, true>(rejecting(build, rows), summed());
  } else {
    return make_term<belongs, true>(zero_node{}, summed());
  }
}

template <class Formula>
[[nodiscard]] auto term_for(builder& build, const prior_term<Formula>& given) {
  begin_statement(build, "log_prior");
  return make_term<part::prior>(zero_node{}, total(build, lower(build, given.log_density)));
}

template <class Formula>
[[nodiscard]] auto term_for(builder& build, const likelihood_term<Formula>& given) {
  begin_statement(build, given.kind);
  const auto rows = lower(build, given.log_density);
  return make_term<part::likelihood>(rows, total(build, rows));
}

template <class Body>
[[nodiscard]] auto term_for(builder& build, const derived_quantity<Body>& given) {
  static_assert(formula<Body>, "a model's derived quantity must be a formula: wrap a lambda in each or call");
  begin_statement(build, given.described.name.c_str());
  const auto rows = lower(build, given.body);
  variable described = given.described;
  if (described.shape.empty() && rows.varies) described.shape = {rows.size};
  if (described.size() != rows.size || rows.size == 0)
    build.refuse("it is declared with ", described.size(), " elements, but has ", rows.size);
  build.derived.push_back(described);
  return make_term<part::derived>(rows);
}

template <parameter_declaration Parameter>
[[nodiscard]] auto term_for(builder& build, const Parameter& given) {
  begin_statement(build, given.name.c_str());
  (void)lower(build, given);
  return make_term<part::declaration>(zero_node{});
}

template <class Statement>
[[nodiscard, gnu::cold, gnu::noinline]] auto recorded_term(builder& build, const Statement& given) {
  auto made = term_for(build, given);
  mark_singular_inputs(build, made.total, false);
  build.end(made.belongs, requires { requires parameter_declaration<decltype(given.subject)>; });
  return made;
}

/// Makes `observed` the visible parameters and then the derived quantities, whose names must be new.
template <class = if_used>
[[gnu::cold, gnu::noinline]] void add_derived(names& observed, const space_names& parameters,
                                              const std::vector<variable>& derived) {
  names everything;
  for (const variable& each : parameters.all.variables()) everything.add(each);
  for (const variable& each : parameters.visible.variables()) observed.add(each);
  for (const variable& each : derived) {
    everything.add(each);
    observed.add(each);
  }
}

}  // namespace detail::fused

/// A statement that adds a number, or the sum of a vector, to the log prior.
template <formula Formula>
[[nodiscard]] detail::fused::prior_term<Formula> log_prior(const Formula& log_density) {
  return {log_density};
}

/// The same for the log likelihood. Each element is one pointwise log likelihood.
template <formula Formula>
[[nodiscard]] detail::fused::likelihood_term<Formula> log_likelihood(const Formula& log_density) {
  return {log_density};
}

}  // namespace mixwell::inline MIXWELL_ABI
