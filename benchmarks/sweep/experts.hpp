// An expert's scalar transitions for the kernels that need no gradient, in a dimension given at run time.
// Each is called with a generator, and keeps its state in `x`.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "../support/hand_written.hpp"
#include "model.hpp"

namespace mixwell::bench::expert {

using hand_written::generator;

struct chain {
  const signal_model* model;
  std::vector<double> x = model->start, y = x;
  double current = model->log_density(x.data());

  /// Moves to `y` if asked. Which way is faster depends on the target, so both are timed.
  template <bool BranchFree>
  [[gnu::always_inline]] void take(bool accept, double proposed) {
    if constexpr (BranchFree) {
      for (std::size_t k = 0; k < x.size(); ++k) x[k] = hand_written::pick(accept, y[k], x[k]);
      current = hand_written::pick(accept, proposed, current);
    } else if (accept) {
      x.swap(y);
      current = proposed;
    }
  }
};

template <bool BranchFree>
struct walk : chain {
  double scale;
  double beta = 1;

  [[gnu::always_inline]] void operator()(generator& random) {
    for (std::size_t k = 0; k < x.size(); ++k) y[k] = x[k] + (scale * random.normal());
    const double proposed = model->log_density(y.data());
    take<BranchFree>(beta * (current - proposed) < random.exponential(), proposed);
  }
};

/// `current` is the log of the importance weight.
template <bool BranchFree>
struct independent : chain {
  double sd;

  [[gnu::always_inline]] void operator()(generator& random) {
    double squares = 0;
    for (double& each : y) {
      const double z = random.normal();
      each = sd * z;
      squares += z * z;
    }
    const double proposed = model->log_density(y.data()) + (0.5 * squares);
    take<BranchFree>(current - proposed < random.exponential(), proposed);
  }
};

struct slice : chain {
  double width;

  [[gnu::always_inline]] void operator()(generator& random) {
    hand_written::slice_sweep([&](const auto& at) { return model->log_density(at.data()); }, x, current,
                              width, random);
  }
};

/// `current` is the log likelihood.
struct ellipse : chain {
  std::vector<double> other = x;

  explicit ellipse(const signal_model* given) : chain{given} { current = model->log_density<false>(x); }

  [[gnu::always_inline]] void operator()(generator& random) {
    for (double& each : other) each = random.normal();
    const double level = current - random.exponential();
    double high = 2 * std::numbers::pi * random.uniform();
    double low = high - (2 * std::numbers::pi);
    for (double angle = high;; angle = low + ((high - low) * random.uniform())) {
      const double sine = std::sin(angle);
      const double cosine = std::cos(angle);
      for (std::size_t k = 0; k < x.size(); ++k) y[k] = (cosine * x[k]) + (sine * other[k]);
      current = model->log_density<false>(y.data());
      if (current > level) break;
      (angle < 0 ? low : high) = angle;
    }
    x.swap(y);
  }
};

/// The noise is Student's t with four degrees of freedom: each y[i] has a gamma(2, 2) precision. The state is
/// the signal and then the precisions.
struct gibbs : chain {
  hand_written::tuned_gamma gamma{2.5};

  explicit gibbs(const signal_model* given) : chain{given} { x.resize(2 * x.size(), 1); }

  [[gnu::always_inline]] void operator()(generator& random) {
    const std::vector<double>& seen = model->y;
    double* const precision = x.data() + seen.size();
    for (std::size_t i = 0; i < seen.size(); ++i) {
      const double variance = 1 / (1 + precision[i]);
      x[i] = (variance * precision[i] * seen[i]) + (std::sqrt(variance) * random.normal());
    }
    for (std::size_t i = 0; i < seen.size(); ++i)
      precision[i] = gamma(random) / (2 + (0.5 * square(x[i] - seen[i])));
  }
};

/// Walks at several temperatures. Even and odd gaps take turns to swap, which exchanges pointers.
template <bool BranchFree>
struct ladder : walk<BranchFree> {
  std::vector<walk<BranchFree>> hotter;
  std::size_t parity = 0;

  ladder(const signal_model* given, double step, const std::vector<double>& betas)
      : walk<BranchFree>{{given}, step} {
    for (std::size_t k = 1; k < betas.size(); ++k) hotter.push_back({{given}, step, betas[k]});
  }

  [[gnu::always_inline]] void operator()(generator& random) {
    walk<BranchFree>::operator()(random);
    for (auto& rung : hotter) rung(random);
    for (std::size_t k = parity ^= 1; k < hotter.size(); k += 2) {
      walk<BranchFree>& cold = k == 0 ? *this : hotter[k - 1];
      walk<BranchFree>& hot = hotter[k];
      if ((cold.beta - hot.beta) * (cold.current - hot.current) >= random.exponential()) continue;
      cold.x.swap(hot.x);
      std::swap(cold.current, hot.current);
    }
  }
};

/// The stretch move of one walker after another, whose position is then in `x`.
struct stretch : chain {
  std::vector<std::vector<double>> walkers;
  std::vector<double> log_densities;
  std::size_t turn = 0;

  stretch(const signal_model* given, std::size_t count) : chain{given}, walkers(count, x) {
    generator random(2);
    for (std::vector<double>& walker : walkers) {
      for (double& each : walker) each += model->spread() * random.normal();
      log_densities.push_back(model->log_density(walker));
    }
    x.swap(walkers[turn]);
  }

  [[gnu::always_inline]] void operator()(generator& random) {
    x.swap(walkers[turn]);
    turn = turn + 1 == walkers.size() ? 0 : turn + 1;
    x.swap(walkers[turn]);
    const std::size_t pick = (random.next() >> 32) * (walkers.size() - 1) >> 32;
    const std::vector<double>& other = walkers[pick + static_cast<std::size_t>(pick >= turn)];
    const double z = 0.5 * square(1 + random.uniform());
    for (std::size_t k = 0; k < x.size(); ++k) y[k] = other[k] + (z * (x[k] - other[k]));
    const double proposed = model->log_density(y.data());
    if (log_densities[turn] - proposed - ((model->size - 1) * std::log(z)) >= random.exponential()) return;
    x.swap(y);
    log_densities[turn] = proposed;
  }
};

/// The energy that a step of `x[i]` would add.
[[gnu::always_inline]] inline double local_change(const signal_model& model, std::size_t i, double from,
                                                  double step) {
  const double middle = from + (0.5 * step);
  const double change = step * (middle + (model.precision[i] * (middle - model.y[i])));
  if (model.counts.empty()) return change;
  return change + std::exp(from + step) - std::exp(from) - (model.counts[i] * step);
}

/// As many moves of a random coordinate as there are coordinates.
template <bool BranchFree>
struct local_moves : chain {
  double scale;

  [[gnu::always_inline]] void operator()(generator& random) {
    for (std::size_t move = 0; move < x.size(); ++move) {
      const std::size_t i = (random.next() >> 32) * x.size() >> 32;
      const double step = scale * random.normal();
      const bool accept = local_change(*model, i, x[i], step) < random.exponential();
      if constexpr (BranchFree) {
        x[i] += hand_written::pick(accept, step, 0);
      } else if (accept) {
        x[i] += step;
      }
    }
  }
};

}  // namespace mixwell::bench::expert
