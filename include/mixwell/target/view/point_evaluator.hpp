// The log density at arbitrary points of the unconstrained scale, behind an interface that does not depend on
// the target's type. It serves the checks of warm-up, and touches no chain.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/core/function_ref.hpp>
#include <mixwell/target/calls/density_log.hpp>
#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

class point_evaluator {
 public:
  /// Writes point `index` over `point`, which holds the base point.
  using point_writer = function_ref<std::size_t, std::span<double>>;

  point_evaluator() = default;
  point_evaluator(const point_evaluator&) = delete;
  point_evaluator& operator=(const point_evaluator&) = delete;
  virtual ~point_evaluator() = default;

  [[nodiscard]] virtual bool has_gradient() const = 0;

  /// The log densities, with the Jacobian, of `count` variations of `base`; NaN where a value rounds out of
  /// its declared range. If `gradients` is not null, it receives one gradient after another.
  [[nodiscard]] std::vector<double> evaluate(std::span<const double> base, std::size_t count,
                                             const std::invocable<std::size_t, std::span<double>> auto& write,
                                             double* gradients = nullptr) {
    return evaluate_points(base, count, point_writer(&write), gradients);
  }

 private:
  virtual std::vector<double> evaluate_points(std::span<const double> base, std::size_t count,
                                              point_writer write, double* gradients) = 0;
};

/// Without `UsesGradient`, the user's function is not compiled for a derivative type.
template <continuous_target Target, lane_number T, bool UsesGradient>
class target_point_evaluator final : public point_evaluator {
 public:
  density_log log;

  target_point_evaluator(const Target& target, placement place)
      : target_(&target), evaluator_(target, (place.slots = T::width, place)) {}

  [[nodiscard]] bool has_gradient() const override { return UsesGradient; }

 private:
  [[gnu::cold]] std::vector<double> evaluate_points(std::span<const double> base, std::size_t count,
                                                    point_writer write, double* gradients) override {
    const auto& space = target_->space();
    const std::size_t size = base.size();
    std::vector<double> log_densities(count);
    std::vector<double> point(size);
    heap_array<T> scratch(2 * (size + space.size()));
    T* const free = scratch.data();
    T* const values = free + size;
    T* const value_gradient = values + space.size();
    T* const free_gradient = value_gradient + space.size();
    for (std::size_t first = 0; first < count; first += T::width) {
      const std::size_t lane_count = std::min(T::width, count - first);
      for (std::size_t lane = 0; lane < T::width; ++lane) {
        std::ranges::copy(base, point.begin());
        if (lane < lane_count) write(first + lane, point);
        for (std::size_t i = 0; i < size; ++i) free[i].set_lane(lane, point[i]);
      }
      const T log_jacobian = space.constrain(static_cast<const T*>(free), values);
      const auto active = (T::indices() < lane_count) & space.contains(values);
      log_parts<T> parts{};
      if (gradients == nullptr) {
        parts = evaluator_(values, active, log);
      } else if constexpr (UsesGradient) {
        parts = evaluator_.gradient(values, active, T(1), value_gradient, log);
        space.pull_back(static_cast<const T*>(free), static_cast<const T*>(values),
                        static_cast<const T*>(value_gradient), free_gradient);
        for (std::size_t k = 0; k < lane_count * size; ++k)
          gradients[(first * size) + k] = free_gradient[k % size].lane(k / size);
      }
      ++log.evaluations;
      const T result = select(active, parts.prior + parts.likelihood + log_jacobian, not_a_number);
      for (std::size_t lane = 0; lane < lane_count; ++lane) log_densities[first + lane] = result.lane(lane);
    }
    return log_densities;
  }

  const Target* target_;
  typename Target::template evaluator<T> evaluator_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
