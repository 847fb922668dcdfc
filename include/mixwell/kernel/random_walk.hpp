// Random-walk Metropolis (Metropolis et al. 1953), self-tuning by default.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/kernel/proposal/walk_proposer.hpp>

namespace mixwell::inline MIXWELL_ABI {

class random_walk {
 public:
  /// A step is `scale` × L × a draw from `steps`, where L Lᵀ = `covariance`. With either of the two given, or
  /// without `adapt`, the walk is on the declared scale; otherwise on the unconstrained one.
  struct settings {
    std::optional<double> scale = {};
    std::optional<Eigen::MatrixXd> covariance = {};  ///< over all scalars, in declared order
    step_law steps = gaussian_steps;
    bool adapt = true;  ///< tune in warm-up, starting from the values above
    /// Each step is stretched by a random factor, log-uniform from 1 / `jitter` to `jitter`.
    double jitter = 1;
  };

  static constexpr const char* name = "random_walk";
  static constexpr bool thread_safe = true;

  random_walk() = default;
  explicit random_walk(const settings& given)
      : scale_(given.scale.value_or(1)),
        steps_(given.steps),
        jitter_(given.jitter),
        adapt_(given.adapt),
        self_tuned_(given.adapt && !given.scale && !given.covariance) {
    detail::require(scale_ > 0 && scale_ < infinity, "random_walk: scale must be positive and finite, got ",
                    scale_);
    detail::require(jitter_ >= 1 && jitter_ <= 1e100, "random_walk: jitter must be from 1 to 1e100, got ",
                    jitter_);
    const double freedom = steps_.degrees_of_freedom;
    detail::require(steps_.kind != step_law::family::student_t || (freedom >= 0.25 && freedom <= 1e6),
                    "random_walk: the degrees of freedom must be from 0.25 to a million, got ", freedom);
    if (given.covariance) lower_ = detail::covariance_factor("random_walk: covariance", *given.covariance);
  }

  template <continuous_view View>
  [[nodiscard]] detail::hastings_mover<detail::walk_proposer<typename View::number>> bind(
      const View& view) const {
    const scale on = self_tuned_ ? scale::unconstrained : scale::declared;
    if (!self_tuned_) view.require_volume("random_walk");
    const auto dimension = static_cast<Eigen::Index>(view.dimension(on));
    detail::require(lower_.size() == 0 || lower_.rows() == dimension, "random_walk: covariance is ",
                    lower_.rows(), " x ", lower_.rows(), ", but there are ", dimension, " scalars to move");
    detail::step_factor factor(detail::ones(dimension), lower_);
    const double size = self_tuned_ ? 2.38 / std::sqrt(dimension) : scale_;
    return {{{size, std::move(factor), view.place(), noisy_view<View>}, on, steps_, jitter_}};
  }

  template <class Mover>
  [[nodiscard]] detail::walk_tuner tuner(movers_span<Mover> movers,
                                         std::optional<std::int64_t> length) const {
    return adapt_ ? detail::walk_tuner(movers, length) : detail::walk_tuner();
  }

 private:
  double scale_ = 1;
  Eigen::MatrixXd lower_;
  step_law steps_;
  double jitter_ = 1;
  bool adapt_ = true, self_tuned_ = true;
};

}  // namespace mixwell::inline MIXWELL_ABI
