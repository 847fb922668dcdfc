// An expert's scalar transitions for the gradient kernels, with a unit metric and a gradient derived by hand.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "experts.hpp"

namespace mixwell::bench::expert {

struct point {
  std::vector<double> x, slopes = x;
  double log_density;

  explicit point(const signal_model& model)
      : x(model.start), log_density(model.with_slopes(x.data(), slopes.data())) {}
};

/// A point and its momentum.
struct particle : point {
  using point::point;

  std::vector<double> p = x;

  /// Each of these returns the energy.
  [[gnu::always_inline]] double launch(const point& from, generator& random) {
    static_cast<point&>(*this) = from;
    double squares = 0;
    for (double& each : p) squares += square(each = random.normal());
    return (0.5 * squares) - log_density;
  }

  double leap(const signal_model& model, double step, int count) {
    for (double kick = 0.5 * step; count > 0; --count, kick = step) {
      for (std::size_t k = 0; k < x.size(); ++k) x[k] += step * (p[k] += kick * slopes[k]);
      log_density = model.with_slopes(x.data(), slopes.data());
    }
    double squares = 0;
    for (std::size_t k = 0; k < x.size(); ++k) squares += square(p[k] += 0.5 * step * slopes[k]);
    return (0.5 * squares) - log_density;
  }
};

/// With one step it is MALA.
struct hmc : point {
  const signal_model* model;
  double step;
  int steps;
  particle moving{*model};

  hmc(const signal_model* given, double size, int count)
      : point(*given), model(given), step(size), steps(count) {}

  [[gnu::always_inline]] void operator()(generator& random) {
    const double energy = moving.launch(*this, random);
    if (moving.leap(*model, step, steps) - energy < random.exponential()) std::swap<point>(*this, moving);
  }
};

/// Multinomial NUTS with Stan's three tests for a U-turn. It allocates nothing, and swaps where it can.
class nuts : public point {
 public:
  nuts(const signal_model* model, double step) : point(*model), model_(model), step_(step) {}

  void operator()(generator& random) {
    energy_ = forward_.launch(*this, random);
    backward_ = forward_;
    whole_.first = whole_.last = whole_.sum = forward_.p;
    bool facing_forward = true;
    double weight = 1;
    for (std::size_t depth = 0; depth < later_.size(); ++depth) {
      const bool forward = (random.next() >> 63) != 0;
      if (forward != std::exchange(facing_forward, forward)) whole_.first.swap(whole_.last);
      new_weight_ = 0;
      if (!build(depth, forward ? forward_ : backward_, forward ? step_ : -step_, added_, random)) break;
      if (random.uniform() * weight < new_weight_) std::swap<point>(*this, offered_);
      weight += new_weight_;
      if (!join(whole_, added_)) break;
    }
  }

 private:
  /// The momenta at a subtree's ends, and the sum of all.
  struct subtree {
    std::vector<double> first, last = first, sum = first;
  };

  // NOLINTNEXTLINE(misc-no-recursion)
  bool build(std::size_t depth, particle& end, double step, subtree& built, generator& random) {
    if (depth > 0) {
      subtree& later = later_[depth];
      return build(depth - 1, end, step, built, random) && build(depth - 1, end, step, later, random) &&
             join(built, later);
    }
    const double error = end.leap(*model_, step, 1) - energy_;
    const double own = std::exp(-error);
    new_weight_ += own;
    if (random.uniform() * new_weight_ < own) offered_ = end;
    for (std::size_t k = 0; k < x.size(); ++k) built.first[k] = built.last[k] = built.sum[k] = end.p[k];
    return error < 1000;
  }

  static bool join(subtree& a, subtree& b) {
    std::array<double, 6> heading{};
    for (std::size_t k = 0; k < a.sum.size(); ++k) {
      const double early = a.sum[k] + b.first[k];
      const double late = b.sum[k] + a.last[k];
      const double sum = a.sum[k] += b.sum[k];
      heading = {heading[0] + (a.first[k] * sum),   heading[1] + (b.last[k] * sum),
                 heading[2] + (a.first[k] * early), heading[3] + (b.first[k] * early),
                 heading[4] + (a.last[k] * late),   heading[5] + (b.last[k] * late)};
    }
    a.last.swap(b.last);
    return std::ranges::min(heading) > 0;
  }

  const signal_model* model_;
  double step_, energy_ = 0, new_weight_ = 0;
  particle forward_{*model_}, backward_{*model_};
  point offered_{*model_};
  subtree whole_{x}, added_{x};
  std::vector<subtree> later_ = std::vector<subtree>(10, whole_);
};

}  // namespace mixwell::bench::expert
