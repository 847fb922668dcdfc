// For each kernel of the sweep: its fixed tuning, the expert's loops, and the kinds of target that it takes.
#pragma once

#include <cmath>
#include <cstddef>
#include <tuple>
#include <vector>

#include "gradient_experts.hpp"

namespace mixwell::bench::cases {

enum class kind { formula, lanes, doubles, state };

template <kind Kind>
struct as {};

// In each case, `samplers(model, visit)` calls `visit(kind, make_target, kernel)`, and `experts(model)` is a
// tuple of loops.
template <class Case>
struct on_density {  // NOLINT(bugprone-crtp-constructor-accessibility): no case is ever made
  static void samplers(const signal_model& model, auto visit) {
    visit(as<kind::formula>{}, [&](auto...) { return model.as_formula(); }, Case::kernel(model));
    visit(as<kind::lanes>{}, [&](auto...) { return model.as_auto(); }, Case::kernel(model));
    visit(as<kind::doubles>{}, [&](auto...) { return Case::of_doubles(model); }, Case::kernel(model));
  }
  static auto of_doubles(const signal_model& model) { return model.as_double(); }
};

template <class Case>
struct on_gradient : on_density<Case> {  // NOLINT(bugprone-crtp-constructor-accessibility)
  static auto of_doubles(const signal_model& model) { return model.as_double_with_gradient(); }
};

struct random_walk : on_density<random_walk> {
  static double scale(const signal_model& model) { return 2.38 * model.spread() / std::sqrt(model.size); }
  static auto kernel(const signal_model& model) {
    return mixwell::random_walk{{.scale = scale(model), .adapt = false}};
  }
  static auto experts(const signal_model& model) {
    return std::tuple{expert::walk<false>{{&model}, scale(model)},
                      expert::walk<true>{{&model}, scale(model)}};
  }
};

struct independence : on_density<independence> {
  static auto kernel(const signal_model& /*model*/) { return mixwell::independence{normal(0, 1.2)}; }
  static auto experts(const signal_model& model) {
    return std::tuple{expert::independent<false>{{&model}, 1.2}, expert::independent<true>{{&model}, 1.2}};
  }
};

struct slice : on_density<slice> {
  static auto kernel(const signal_model& model) {
    return mixwell::slice{{.width = 4.5 * model.spread(), .adapt = false}};
  }
  static auto experts(const signal_model& model) {
    return std::tuple{expert::slice{{&model}, 4.5 * model.spread()}};
  }
};

struct elliptical_slice : on_density<elliptical_slice> {
  static auto kernel(const signal_model& /*model*/) { return mixwell::elliptical_slice{}; }
  static auto experts(const signal_model& model) { return std::tuple{expert::ellipse(&model)}; }
};

struct tempering : on_density<tempering> {
  /// Eight rungs, close enough to swap often.
  static std::vector<double> betas(const signal_model& model) {
    std::vector<double> all(8);
    for (std::size_t k = 0; k < all.size(); ++k) all[k] = std::exp(k / -std::sqrt(model.size + 3));
    return all;
  }
  static auto kernel(const signal_model& model) {
    return mixwell::tempering{random_walk::kernel(model), {.inverse_temperatures = betas(model)}};
  }
  static auto experts(const signal_model& model) {
    return std::tuple{expert::ladder<false>(&model, random_walk::scale(model), betas(model)),
                      expert::ladder<true>(&model, random_walk::scale(model), betas(model))};
  }
};

/// One ensemble, whose walkers stand in for the eight chains.
struct ensemble : on_density<ensemble> {
  static constexpr int most_dimensions = 100;

  static int walkers(const signal_model& model) { return ((2 * model.size) + 16) / 16 * 16; }
  static auto kernel(const signal_model& model) {
    return mixwell::ensemble{
        {.walkers = walkers(model), .ensembles = 1, .moves = {.stretch = 1}, .scatter = model.spread()}};
  }
  static auto experts(const signal_model& model) {
    return std::tuple{expert::stretch(&model, walkers(model))};
  }
};

struct mala : on_gradient<mala> {
  static double step(const signal_model& model) {
    return 1.4 * model.spread() / std::pow(model.size, 1. / 6);
  }
  static auto kernel(const signal_model& model) {
    return mixwell::mala{{.step_size = step(model), .adapt = false}};
  }
  static auto experts(const signal_model& model) { return std::tuple{expert::hmc(&model, step(model), 1)}; }
};

struct hmc : on_gradient<hmc> {
  static double step(const signal_model& model) { return model.spread() / std::pow(model.size + 3, 0.25); }
  static auto kernel(const signal_model& model) {
    return mixwell::hmc{{.step_size = step(model), .steps = 8, .adapt = false}};
  }
  static auto experts(const signal_model& model) { return std::tuple{expert::hmc(&model, step(model), 8)}; }
};

struct nuts : on_gradient<nuts> {
  static auto kernel(const signal_model& model) {
    return mixwell::nuts{{.step_size = hmc::step(model), .adapt = false}};
  }
  static auto experts(const signal_model& model) {
    return std::tuple{expert::nuts(&model, hmc::step(model))};
  }
};

/// The model is that of `expert::gibbs`, which has no counts.
struct gibbs {
  static constexpr bool without_counts = true;

  static void samplers(const signal_model& model, auto visit) {
    const auto x = real("x", model.size);
    const auto precision = positive("precision", model.size);
    const auto signal = [y = model.y.data()](int i, const auto& weight) {
      const auto variance = 1 / (1 + weight[i]);
      return normal(variance * weight[i] * y[i], sqrt(variance));
    };
    const auto noise = [y = model.y.data()](int i, const auto& at) {
      return gamma(2.5, 2 + (0.5 * square(at[i] - y[i])));
    };
    const auto kernel = [&](auto first, auto second) {
      return mixwell::gibbs{draw_each(x, given(precision), first), draw_each(precision, given(x), second)};
    };
    const auto target = [&](auto...) { return unknowns(x, precision); };
    visit(as<kind::lanes>{}, target, kernel(signal, noise));
    visit(as<kind::doubles>{}, target, kernel(scalar(signal), scalar(noise)));
  }
  static auto experts(const signal_model& model) { return std::tuple{expert::gibbs(&model)}; }
};

/// Only the first coordinate is observed, on both sides.
struct moves {
  static constexpr std::size_t observed = 1;

  static void samplers(const signal_model& model, auto visit) {
    const auto move = [&model, scale = 2.4 * model.spread()](std::vector<double>& x, attempt& attempt) {
      const std::size_t i = attempt.site(x.size());
      const double step = scale * attempt.normal();
      x[i] += select(attempt.accepts(expert::local_change(model, i, x[i], step)), step, 0.0);
    };
    const auto first = observable("x", [](const std::vector<double>& x) { return x[0]; });
    visit(
        as<kind::state>{}, [&](auto...) { return custom_state(model.start, first); },
        mixwell::moves(model.size, move));
  }
  static auto experts(const signal_model& model) {
    return std::tuple{expert::local_moves<false>{{&model}, 2.4 * model.spread()},
                      expert::local_moves<true>{{&model}, 2.4 * model.spread()}};
  }
};

}  // namespace mixwell::bench::cases
