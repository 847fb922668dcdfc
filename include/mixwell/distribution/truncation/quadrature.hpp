// Adaptive Gaussian integration, or summation over the integers, of a unimodal density.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include <mixwell/core/if_used.hpp>
#include <mixwell/simd/number.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

struct quadrature_node {
  double position;
  double weight;
};

/// A positive node of the 8-point Gauss rule for the mean over `count` equally spaced points of [-1, 1], by
/// Newton's method on Gram's polynomials from the Gauss-Legendre node, which is the limit of large counts.
[[nodiscard]] inline quadrature_node find_gram_node(quadrature_node node, double count) {
  for (int iteration = 0; iteration < 6; ++iteration) {
    std::array<double, 2> value{1, node.position};
    std::array<double, 2> slope{0, 1};
    double norm = 1;
    for (int k = 1; k < 8; ++k) {
      const double coefficient = k * k * (1 - ((k / count) * (k / count))) / ((4 * k * k) - 1);
      slope = {slope[1], value[1] + (node.position * slope[1]) - (coefficient * slope[0])};
      value = {value[1], (node.position * value[1]) - (coefficient * value[0])};
      norm *= coefficient;
    }
    node = {node.position - (value[1] / slope[1]), norm / (value[0] * slope[1])};
  }
  return node;
}

/// Divides an interval into panels, on each of which an 8-point rule is accurate. For a discrete density,
/// the ends of the interval and of each panel lie halfway between integers.
template <class = if_used>
class unimodal_quadrature {
 public:
  /// Beyond this distance from the peak, the integral is not followed and its total is NaN.
  static constexpr double max_distance = 1e305;

  /// `log_density` is near 0 at `peak` and falls on both sides of it.
  unimodal_quadrature(std::function<double(double)> log_density, bool is_discrete, double start, double peak,
                      double end)
      : log_density_(std::move(log_density)), is_discrete_(is_discrete) {
    add_side(peak, end);
    add_side(peak, start);
  }

  [[nodiscard]] double get_total() const { return total_; }

  void visit_nodes(const auto& visit) const {
    for (const panel& each : panels_) visit_panel_nodes(each.start, each.end, visit);
  }

  /// Maps a uniform variate to a variate of the density, by inversion within one panel.
  [[nodiscard, gnu::noinline]] double transform_uniform(double uniform) const {
    double mass = uniform * total_;
    const panel* chosen = panels_.data();
    for (; chosen != &panels_.back() && mass > chosen->mass; ++chosen) mass -= chosen->mass;
    double start = chosen->start;
    double end = chosen->end;
    if (is_discrete_) {
      while (true) {
        const double middle = find_middle(start, end);
        if (!(start < middle && middle < end)) break;
        (integrate_panel(chosen->start, middle) < mass ? start : end) = middle;
      }
      return std::ceil(start);
    }
    // The density is monotonic in a panel, so Newton's method converges from its higher end.
    double x = log_density_(start) > log_density_(end) ? start : end;
    for (int iteration = 0; iteration < 50; ++iteration) {
      const double error = integrate_panel(start, x) - mass;
      if (!(std::abs(error) > 1e-14 * total_)) break;
      x = std::clamp(x - (error / std::exp(log_density_(x))), start, end);
    }
    return x;
  }

 private:
  struct panel {
    double start;
    double end;
    double mass;
  };

  static constexpr double max_summed_count = 16;

  [[gnu::noinline]] void visit_panel_nodes(double start, double end, const auto& visit) const {
    constexpr std::array<quadrature_node, 4> legendre{{{0.1834346424956498, 0.181341891689181},
                                                       {0.525532409916329, 0.15685332293894363},
                                                       {0.7966664774136267, 0.11119051722668724},
                                                       {0.9602898564975363, 0.05061426814518813}}};
    const double width = end - start;
    if (is_discrete_ && width <= max_summed_count) {
      for (int k = 0; k < width; ++k) visit(quadrature_node{start + 0.5 + k, 1});
      return;
    }
    for (quadrature_node node : legendre) {
      if (is_discrete_) node = find_gram_node(node, width);
      for (const double side : {-1, 1})
        visit(quadrature_node{start + (0.5 * width * (1 + (side * node.position))), node.weight * width});
    }
  }

  [[nodiscard, gnu::noinline]] double integrate_panel(double start, double end) const {
    double mass = 0;
    visit_panel_nodes(start, end, [&](quadrature_node node) {
      mass += node.weight * std::exp(log_density_(node.position));
    });
    return mass;
  }

  [[nodiscard]] double find_middle(double start, double end) const {
    const double half_width = 0.5 * (end - start);
    return start + (is_discrete_ ? std::floor(half_width) : half_width);
  }

  /// Bisects until the halves agree with the whole. `split_budget` ends this for a noisy integrand.
  [[gnu::noinline]] void add_panel(const panel& whole, int& split_budget) {
    if (--split_budget < 0 || (is_discrete_ && whole.end - whole.start <= max_summed_count)) {
      panels_.push_back(whole);
      total_ += whole.mass;
      return;
    }
    const double middle = find_middle(whole.start, whole.end);
    const panel left{whole.start, middle, integrate_panel(whole.start, middle)};
    const panel right{middle, whole.end, integrate_panel(middle, whole.end)};
    int no_budget = 0;
    int& budget = std::abs(left.mass + right.mass - whole.mass) > 1e-10 * (total_ + whole.mass) ? split_budget
                                                                                                : no_budget;
    add_panel(left, budget);
    add_panel(right, budget);
  }

  /// Panels of doubling width from `peak` towards `limit`, until the remaining mass is negligible.
  [[gnu::noinline]] void add_side(double peak, double limit) {
    const double direction = limit < peak ? -1 : 1;
    const double length = std::abs(limit - peak);
    double distance = std::min(length, is_discrete_ ? 8.0 : 1.0);
    while (!is_discrete_ && distance > 1 / max_distance &&
           !(log_density_(peak + (direction * distance)) > -8))
      distance /= 8;
    while (distance < std::min(length, max_distance) / 16 &&
           std::abs(log_density_(peak + (direction * distance * 16))) < 1e-10)
      distance *= 16;
    const double other_side = total_;
    for (double inner = peak; inner != limit; distance *= 2) {
      if (!(distance < max_distance && total_ < infinity)) {
        total_ = not_a_number;
        return;
      }
      const double outer = distance < length ? peak + (direction * distance) : limit;
      const auto [start, end] = std::minmax(inner, outer);
      int split_budget = 100;
      add_panel({start, end, integrate_panel(start, end)}, split_budget);
      inner = outer;
      if (inner != limit && !(distance * std::exp(log_density_(inner)) > 1e-18 * (total_ - other_side)))
        return;
    }
  }

  std::function<double(double)> log_density_;
  bool is_discrete_;
  std::vector<panel> panels_;
  double total_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
