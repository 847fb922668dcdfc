// Applies the outlier test and the tail probes to the chains of a run.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <mixwell/adapt/outlier_test.hpp>
#include <mixwell/adapt/tail_probe.hpp>
#include <mixwell/core/listing.hpp>
#include <mixwell/kernel/compound/kernel_wrapper.hpp>
#include <mixwell/run/record.hpp>
#include <mixwell/target/noise.hpp>
#include <mixwell/target/space/coordinates.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Target>
concept exact_density_target =
    continuous_target<Target> && !density_free_target<Target> && !noisy_target<Target>;

template <class Population>
class warm_up_checks {
  using T = typename Population::number;
  using pack_type = typename Population::pack_type;
  using target_type = typename pack_type::view_type::target_type;
  using kernel_type = std::remove_cvref_t<decltype(std::declval<Population>().kernel())>;
  static constexpr bool uses_gradient = gradient_kernel<kernel_type> && differentiable_target<target_type>;

 public:
  /// Bounds the cost of the tail probes, which take the smallest parameters first.
  static constexpr std::size_t max_probed_coordinates = 1024;

  /// Tests the chains that are far below the highest, and returns whether any chain was changed. Those that
  /// have closed a fifth of the gap since the last call are left to climb, unless `is_final`.
  [[gnu::cold]] bool check_outliers(Population& population, run_record& record, bool is_final) {
    const auto& space = population.view(0).target().space();
    // Further slots mean that the kernel deals with modes itself. Integers have no curvature.
    if (population.slots() != population.chains() || discrete_target<target_type> ||
        space.free_size() > get_max_outlier_dimension(uses_gradient))
      return false;
    std::vector<chain_point> points = get_points(population, population.chains());
    previous_log_densities_.resize(points.size(), -infinity);
    std::iter_swap(points.begin(), std::ranges::max_element(points, {}, &chain_point::log_density));
    const double highest = points[0].log_density;
    std::vector<chain_point> donors;
    std::erase_if(points, [&, first = points[0].chain](const chain_point& point) {
      const double gap = highest - point.log_density;
      const double gain =
          point.log_density - std::exchange(previous_log_densities_[point.chain], point.log_density);
      const bool is_outlier = gap > get_negligible_log_ratio(space.free_size()) && gap < infinity;
      if (exchanging_kernel<kernel_type> && !is_outlier) donors.push_back(point);
      return point.chain != first && !(is_outlier && (is_final || gain < 0.2 * gap));
    });
    // Walkers that coincide span too few dimensions, so each outlier of an ensemble needs a donor of its own.
    if (points.size() < 2 || (exchanging_kernel<kernel_type> && donors.size() < points.size())) return false;
    points = run_once(population, record, [&](point_evaluator& evaluator) {
      resolve_outliers(evaluator, points);
      return points;
    });
    bool is_any_changed = false;
    for (std::size_t k = 1; k < points.size(); ++k) {
      chain_point& point = points[k];
      if (exchanging_kernel<kernel_type> && point.is_relocated) point.position = donors[k].position;
      if (point.is_changed) set_position(population, point);
      is_any_changed |= point.is_changed;
      relocation_count_ += point.is_relocated ? 1 : 0;
    }
    return is_any_changed;
  }

  [[gnu::cold]] void report_relocations(findings& found) const {
    if (relocation_count_ == 0) return;
    found.note("Warm-up moved a chain out of a local mode of negligible mass ", relocation_count_,
               relocation_count_ == 1 ? " time." : " times.");
  }

  [[gnu::cold]] static void check_tails(Population& population, run_record& record) {
    // Below exp(-700) a double underflows. A function of doubles may hold a solver, so it is spared that far.
    constexpr double max_fall = target_type::called == calling::in_lanes ? 700 : 100;
    const auto points = get_points(population, std::min<std::size_t>(population.chains(), 8));
    const auto& space = population.view(0).target().space();
    std::vector<tail_probe> probes;
    for (std::size_t min_size = 1; min_size <= space.free_size(); min_size *= 2) {
      space.for_each([&]<class Parameter>(const Parameter& parameter, std::size_t, std::size_t free_offset) {
        const std::size_t size = parameter.free_size();
        if (discrete_constraint<decltype(parameter.constraint)> || size < min_size || size >= 2 * min_size)
          return;
        add_probes(probes, points, free_offset, size, !Parameter::unconstrained);
      });
    }
    listing directions;
    for (const tail_probe& probe : run_once(population, record, [&](point_evaluator& evaluator) {
           return find_flat_tails(evaluator, points[0].position, points[0].log_density, probes, max_fall);
         })) {
      directions.add(
          message(free_label(space, probe.coordinate), probe.offset > 0 ? " increases" : " decreases"));
    }
    if (directions.count() == 0) return;
    record.found.warn("The density appears to be improper: on the unconstrained scale it does not decay as ",
                      directions.text(),
                      ". Use a proper prior there; 1 / x on a scale parameter is not one.");
  }

  void serialize(archive& archive) { archive(previous_log_densities_, relocation_count_); }

 private:
  static void add_probes(std::vector<tail_probe>& probes, std::span<const chain_point> points,
                         std::size_t first, std::size_t size, bool is_transformed) {
    for (std::size_t i = first; i < first + size && probes.size() < 2 * max_probed_coordinates; ++i) {
      double spread = 0;
      for (const chain_point& point : points)
        spread = std::max(spread, std::abs(point.position[i] - points[0].position[i]));
      for (const double sign : {-1, 1})
        probes.emplace_back(i, points[0].position[i], sign * (spread > 0 ? spread : 1), is_transformed);
    }
  }

  /// Of the first `chain_count` chains.
  [[nodiscard]] static std::vector<chain_point> get_points(Population& population, std::size_t chain_count) {
    const auto& space = population.view(0).target().space();
    std::vector<chain_point> points(chain_count);
    for (std::size_t first = 0; first < chain_count; first += T::width) {
      heap_array<T> free(space.free_size());
      heap_array<T> values(space.size());
      space.unconstrain(population.view(first).values().data(), free.data());
      const T log_jacobian = space.constrain(std::as_const(free).data(), values.data());
      for (std::size_t chain = first; chain < std::min(chain_count, first + T::width); ++chain) {
        points[chain] = {chain, population.log_density(chain) + log_jacobian.lane(chain - first),
                         lane_of<T>(free, chain - first)};
      }
    }
    return points;
  }

  static void set_position(Population& population, const chain_point& point) {
    auto& view = population.view(point.chain);
    const heap_array<T> free(point.position.size(), [&](std::size_t i) { return T(point.position[i]); });
    heap_array<T> values(view.values().size());
    view.target().space().constrain(free.data(), values.data());
    take_lanes(T::indices() == population.lane(point.chain), values, view.restart_values());
    view.refresh();
  }

  /// Runs `task` as work of the first pack, so that threads and ranks share its calls and all get its result.
  template <std::invocable<point_evaluator&> Task>
  [[nodiscard]] static auto run_once(Population& population, run_record& record, const Task& task) {
    using result = std::pair<std::invoke_result_t<Task, point_evaluator&>, density_log>;
    auto results = population.survey([&](const pack_type& pack) {
      if (pack.place().first_slot > 0) return result{};
      target_point_evaluator<target_type, T, uses_gradient> evaluator(pack.view.target(), pack.place());
      auto value = task(evaluator);
      return result{std::move(value), std::move(evaluator.log)};
    });
    record.warmup_log += results[0].second;
    return std::move(results[0].first);
  }

  std::vector<double> previous_log_densities_;
  std::int64_t relocation_count_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
