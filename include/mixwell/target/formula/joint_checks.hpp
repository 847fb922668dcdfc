// Refuses the data and constants that a distribution of whole vectors or matrices can never take.
#pragma once

#include <cmath>
#include <cstddef>
#include <type_traits>

#include <mixwell/distribution/categorical.hpp>
#include <mixwell/distribution/dirichlet.hpp>
#include <mixwell/distribution/indexed_mixture.hpp>
#include <mixwell/distribution/lkj.hpp>
#include <mixwell/distribution/multi_normal.hpp>
#include <mixwell/distribution/wishart.hpp>
#include <mixwell/target/formula/call.hpp>
#include <mixwell/target/formula/checks.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

/// Each check passes over an argument that holds a parameter. Positions are those of `Family`'s arguments.
template <class Family>
struct joint_checker {
  const builder* build;

  template <class Argument>
  void each(std::size_t position, const Argument& argument, auto allowed, const auto&... wanted) const {
    if constexpr (number_or_sequence<Argument>) {
      const element_reader<Argument> reader(argument);
      for (Eigen::Index i = 0; i < element_count(argument); ++i) {
        if (allowed(reader[i])) continue;
        build->refuse(describe_element(argument_name<Family>(position), !number<Argument>,
                                       static_cast<std::size_t>(i), reader[i]),
                      ", but must be ", wanted...);
      }
    }
  }

  template <class Domain>
  void within(Domain /*domain*/, std::size_t position, const auto& argument) const {
    each(position, argument, [](double x) { return Domain::contains(x); }, +Domain::description);
  }

  /// NaN for an argument that holds a parameter.
  template <class Argument>
  [[nodiscard]] double sum(const Argument& argument) const {
    double total = is_varying<Argument> ? not_a_number : 0;
    each(0, argument, [&](double x) { return total += x, true; });
    return total;
  }

  void weights(const auto& argument) const {
    within(domains::from_zero{}, 1, argument);
    if (sum(argument) == 0) build->refuse("every weight is 0");
  }

  /// Returns the number of rows, or 0 for an argument that holds a parameter.
  template <matrix_form Form, class Argument>
  Eigen::Index definite(std::size_t position, const Argument& argument) const {
    if constexpr (is_varying<Argument>) {
      return 0;
    } else {
      const auto& factor = factorize<Form>(Family::name, argument);
      if (std::isnan(factor.log_root))
        build->refuse(argument_name<Family>(position), " must be ",
                      Form == matrix_form::symmetric
                          ? "symmetric and positive definite"
                          : "a Cholesky factor: lower triangular, with a positive diagonal");
      return factor.size();
    }
  }
};

/// A user's own family.
void check_joint(joint_family /*family*/, const auto& check, const auto& x, const auto&... /*parameters*/) {
  check.within(domains::finite{}, 0, x);
}

void check_joint(dirichlet_family /*family*/, const auto& check, const auto& x, const auto& shapes) {
  check.within(domains::unit_interval{}, 0, x);
  check.within(domains::above_zero{}, 1, shapes);
  if (std::abs(check.sum(x) - 1) >= constraint_slack)
    check.build->refuse("the variable sums to ", check.sum(x), ", but must sum to 1");
}

template <class Weights>
void check_categories(const auto& check, const auto& x, const Weights& weights) {
  double count = 0;
  if constexpr (is_varying<Weights>) {
    count = static_cast<double>(weights.node.size);
  } else {
    count = static_cast<double>(element_count(weights));
  }
  check.within(domains::count{}, 0, x);
  check.each(0, x, [&](double index) { return index < count; }, "below ", count);
}

void check_joint(categorical_family /*family*/, const auto& check, const auto& x, const auto& weights) {
  check.weights(weights);
  check_categories(check, x, weights);
}

void check_joint(categorical_logit_family /*family*/, const auto& check, const auto& x, const auto& logs) {
  check.within(domains::extended{}, 1, logs);
  check_categories(check, x, logs);
}

template <class Component>
void check_joint(indexed_mixture_family<Component> /*family*/, const auto& check, const auto& x,
                 const auto& weights, const auto&... parameters) {
  check.weights(weights);
  [&]<class Support, class... Domains>(list_of<Support, Domains...> /*domains*/) {
    check.within(Support{}, 0, x);
    [[maybe_unused]] std::size_t position = 2;
    (check.within(Domains{}, position++, parameters), ...);
  }(typename Component::arguments{});
}

template <matrix_form Form, bool Inverse>
void check_joint(multi_normal_family<Form, Inverse> /*family*/, const auto& check, const auto& x,
                 const auto& mean, const auto& shape) {
  check.within(domains::finite{}, 0, x);
  check.within(domains::finite{}, 1, mean);
  check.template definite<Form>(2, shape);
}

template <matrix_form Form>
void check_joint(multi_student_t_family<Form> /*family*/, const auto& check, const auto& x,
                 const auto& freedom, const auto& location, const auto& scale) {
  check.within(domains::finite{}, 0, x);
  check.within(domains::above_zero{}, 1, freedom);
  check.within(domains::finite{}, 2, location);
  check.template definite<Form>(3, scale);
}

template <bool Inverse>
void check_joint(wishart_family<Inverse> /*family*/, const auto& check, const auto& x, const auto& freedom,
                 const auto& scale) {
  const Eigen::Index rows = check.template definite<matrix_form::symmetric>(0, x);
  const double least = max(max(rows, check.template definite<matrix_form::symmetric>(2, scale)) - 1, 0.0);
  check.each(1, freedom, [&](double value) { return value > least; }, "above ", least);
}

template <matrix_form Form, bool Sized>
void check_joint(lkj_family<Form, Sized> /*family*/, const auto& check, const auto& x, const auto& shape,
                 const auto&... /*size*/) {
  check.template definite<Form>(0, x);
  check.within(domains::above_zero{}, 1, shape);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
