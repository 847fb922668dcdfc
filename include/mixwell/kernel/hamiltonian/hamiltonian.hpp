// What the gradient kernels have in common: their settings, their warm-up, and their report.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <mixwell/adapt/hamiltonian/hamiltonian_tuner.hpp>
#include <mixwell/kernel/hamiltonian/dynamics_findings.hpp>
#include <mixwell/kernel/hamiltonian/hamiltonian_mover.hpp>
#include <mixwell/simd/cholesky.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The whole inverse metric, on the unconstrained scale.
template <std::same_as<hamiltonian_tuning> Tuning>
[[nodiscard]] Eigen::MatrixXd inverse_metric(const Tuning& tuning) {
  const std::size_t size = tuning.metric.size();
  detail::square_matrix<decltype(tuning.step_size)> factor(size);
  for (std::size_t i = 0; i < size * size; ++i)
    factor[0][i] = detail::factor_element(tuning.metric, i / size, i % size);
  Eigen::MatrixXd product(size, size);
  std::copy_n(factor.times(factor.transposed())[0], size * size, product.data());
  return product;
}

namespace detail {

template <template <class> class Rule>
class hamiltonian_kernel {
 public:
  static constexpr bool thread_safe = true;
  static constexpr bool uses_gradient = true;

  [[nodiscard]] const char* name() const { return name_; }

  template <continuous_view View>
  [[nodiscard]] auto bind(const View& view) const {
    static_assert(
        differentiable_view<View>,
        "nuts, hmc and mala need a gradient: give the density's function auto arguments, supply one "
        "with mixwell::with_gradient, or use random_walk or mixwell::sample");
    using T = typename View::number;
    const bool whole = std::is_same_v<View, typename View::target_type::template view<T>> &&
                       !requires { requires View::target_type::conditional; };
    return hamiltonian_mover<T, Rule<T>>(
        start(view.dimension(scale::unconstrained), view.place(), T::width, whole), limit_,
        given_.step_size == 0);
  }

  template <class Mover>
  [[nodiscard]] auto tuner(movers_span<Mover> movers, std::optional<std::int64_t> length) const {
    using batch = std::conditional_t<sizeof(Mover) != 0, lanes<narrow_width>, Mover>;
    return hamiltonian_tuner<batch>(goal_, movers, length);
  }

  template <class Mover>
  [[gnu::cold]] void report(movers_span<const Mover> movers, findings& found) const {
    dynamics_report report;
    double max_log_ratio = 0;
    for (const Mover* mover : movers) {
      max_log_ratio = std::max(max_log_ratio, mover->get_max_tail_log_ratio());
      for (std::size_t lane = 0; lane < mover->tuning.place.reported(); ++lane)
        mover->tally.add_to(report, lane);
    }
    finish(std::move(report), movers[0]->tuning, max_log_ratio, found);
  }

 protected:
  /// `given` is any of the kernels' settings, and `limit` is the rule's depth or number of steps.
  hamiltonian_kernel(const char* name, const auto& given, int limit, tuning_goal goal)
      : name_(name), limit_(limit), goal_(goal) {
    goal_.adapt = given.adapt;
    goal_.form = given.metric;
    goal_.target_acceptance = given.target_acceptance;
    require(given.target_acceptance > 0 && given.target_acceptance < 1, name,
            ": target_acceptance must be between 0 and 1, got ", given.target_acceptance);
    require(given.adapt || given.step_size || given.tuning, name,
            ": without adapt, give a step_size or a tuning");
    if (given.tuning) {
      require(!given.step_size && !given.inverse_metric, name,
              ": a tuning holds the step_size and inverse_metric, so give it or them");
      take_tuning(*given.tuning);
    }
    if (given.step_size) take_step_size(*given.step_size);
    if (given.inverse_metric) take_inverse_metric(*given.inverse_metric);
  }

 private:
  void take_step_size(double step) {
    require(step > 0 && step < infinity, name_, ": step_size must be positive and finite, got ", step);
    given_.step_size = step;
  }

  void take_tuning(const hamiltonian_tuning& tuning) {
    const metric_factor& metric = tuning.metric;
    const std::size_t size = metric.size();
    bool sound = size > 0 && metric.rank() <= most_directions &&
                 metric.directions.size() == metric.rank() * size &&
                 (metric.triangle.empty() || metric.triangle.size() == size * size) && tuning.duration >= 0;
    for (std::size_t i = 0; sound && i < size; ++i) sound = std::isnormal(metric_variance(metric, i));
    require(sound, name_, ": this tuning is incomplete or damaged; take one from fit.tuning()");
    given_ = tuning;
    take_step_size(tuning.step_size);
    goal_.keep = true;
  }

  void take_inverse_metric(const auto& matrix) {
    const auto size = static_cast<std::size_t>(matrix.rows());
    if (matrix.cols() == 1) {
      for (const double variance : std::span(matrix.data(), size)) {
        require(variance > 0 && variance < infinity, name_,
                ": inverse_metric must be positive and finite, got ", variance);
        given_.metric.scales.push_back(std::sqrt(variance));
      }
      return;
    }
    const auto lower = covariance_factor(message(name_, ": inverse_metric").c_str(), matrix);
    given_.metric.scales.assign(size, 1);
    for (std::size_t i = 0; i < size * size; ++i) given_.metric.triangle.push_back(lower(i / size, i % size));
  }

  [[nodiscard, gnu::noinline]] pack_tuning start(std::size_t size, const placement& place, std::size_t width,
                                                 bool whole) const {
    pack_tuning tuning{.metric = given_.metric, .place = place, .width = width, .whole = whole};
    if (tuning.metric.size() == 0) tuning.metric.scales.assign(size, 1);
    require(tuning.metric.size() == size, name_, ": the metric is for ", tuning.metric.size(),
            " coordinates, but there are ", size, " on the unconstrained scale");
    tuning.set_steps(given_.step_size > 0 ? given_.step_size : 0.1,
                     given_.duration > 0 ? given_.duration : quarter_period, given_.fitted);
    return tuning;
  }

  [[gnu::cold, gnu::noinline]] void finish(auto report, const pack_tuning& tuning, double max_log_ratio,
                                           findings& found) const {
    const auto transitions = static_cast<double>(report.transitions);
    report.kernel = name_;
    report.tuning = tuning.of_first_lane();
    report.mean_accept_stat /= transitions;
    report.mean_tree_depth /= transitions;
    report.idle_share = 1 - (static_cast<double>(report.leapfrog_steps) / report.idle_share);
    add_dynamics(std::move(report), found);
    if (max_log_ratio > 0) {
      found.warn("A proposal far from the draws had a log density higher by about ",
                 std::round(max_log_ratio),
                 ", and was rejected. Either the chains have missed the main mode, or the density loses its "
                 "precision there. Try other starts with .init, or declare bounds.");
    }
    if (tuning.runaway >= 0) {
      found.warn("In warm-up, the scale of unconstrained coordinate ", tuning.runaway + 1,
                 " grew without bound. The density is probably improper: check the priors.");
    }
  }

  const char* name_;
  int limit_;
  tuning_goal goal_;
  hamiltonian_tuning given_;
};

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
