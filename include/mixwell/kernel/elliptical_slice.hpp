// Elliptical slice sampling (Murray, Adams and MacKay 2010), for targets with a Gaussian prior.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>

#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/kernel/slice/slice_mover.hpp>
#include <mixwell/simd/circle.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// Lanes wait for each other: one that went on alone would need a whole Gaussian draw at nearly every tick.
template <lane_number T>
class ellipse_mover {
 public:
  ellipse_mover(Eigen::VectorXd mean, step_factor factor)
      : mean_(std::move(mean)), factor_(std::move(factor)), offset_(mean_.size()), other_(mean_.size()) {}

  template <class View>
  transition<T> step(View& view, basic_generator<T>& random) {
    view.use(scale::declared);
    const auto from = view.position();
    const auto to = view.proposal();
    // The Gaussian is divided out of the target. Along the ellipse its log follows from three inner products.
    for (std::size_t i = 0; i < to.size(); ++i) to[i] = offset_[i] = from[i] - mean_[i];
    T growth = -factor_.whiten(to.data());
    T overlap = 0;
    random.each_normal(to.size(), [&](std::size_t i, const T& normal) {
      other_[i] = normal;
      growth = fma(normal, normal, growth);
      overlap = fma(normal, to[i], overlap);
    });
    factor_.colour(other_.data());

    // These are half angles, in turns, which keep 1 - cos accurate as the bracket closes on the state.
    const T level = view.log_density() - random.exponential();
    T high = 0.5 * random.uniform();
    T low = high - 0.5;
    T half = high;
    T accepted = 0;
    for (auto pending = view.live(); any(pending); half = fma(random.uniform(), high - low, low)) {
      const auto [half_cosine, half_sine] = on_unit_circle(half);
      const T sine = 2 * half_sine * half_cosine;
      const T fall = 2 * square(half_sine);
      for (std::size_t i = 0; i < to.size(); ++i)
        to[i] = fma(sine, other_[i], fma(-fall, offset_[i], from[i]));
      const T gaussian = sine * fma(0.5 * growth, sine, overlap * (1 - fall));
      const auto inside = view.evaluate(pending) + gaussian >= level;
      view.accept(inside);
      accepted += inside;
      low = select(half < 0, half, low);
      high = select(half < 0, high, half);
      pending &= (!inside) & (high - low > narrowest_bracket);
    }
    return {accepted, 0};
  }

  void serialize(archive& /*archive*/) {}

 private:
  Eigen::VectorXd mean_;
  step_factor factor_;
  heap_array<T> offset_, other_;
};

}  // namespace detail

/// Moves on ellipses of a Gaussian, on the declared scale, with nothing to tune. The target is the whole
/// density, prior included, so any Gaussian gives the right answer; the prior, or one nearer the posterior,
/// gives it fastest.
class elliptical_slice {
 public:
  /// The Gaussian has covariance `sd`² × `covariance`, over all scalars in declared order.
  struct settings {
    std::optional<Eigen::VectorXd> mean = {};        ///< zero
    std::optional<Eigen::MatrixXd> covariance = {};  ///< the identity
    double sd = 1;
  };

  static constexpr const char* name = "elliptical_slice";
  static constexpr bool thread_safe = true;

  elliptical_slice() = default;
  template <class = detail::if_used>
  explicit elliptical_slice(const settings& given) : mean_(given.mean), sd_(given.sd) {
    detail::require(sd_ > 0 && sd_ < infinity, "elliptical_slice: sd must be positive and finite, got ", sd_);
    for (Eigen::Index i = 0; mean_ && i < mean_->size(); ++i)
      detail::require(std::isfinite((*mean_)[i]), "elliptical_slice: the mean has ", (*mean_)[i], " in row ",
                      i + 1);
    if (given.covariance)
      lower_ = detail::covariance_factor("elliptical_slice: covariance", *given.covariance);
  }

  template <continuous_view View>
  [[nodiscard]] detail::ellipse_mover<typename View::number> bind(const View& view) const {
    detail::require_exact_density<typename View::target_type>();
    view.require_volume(name);
    const auto size = static_cast<Eigen::Index>(view.dimension(scale::declared));
    const Eigen::VectorXd mean = mean_ ? *mean_ : Eigen::VectorXd(Eigen::VectorXd::Zero(size));
    detail::require(mean.size() == size, "elliptical_slice: the mean has length ", mean.size(),
                    ", but there are ", size, " scalars to move");
    detail::require(lower_.size() == 0 || lower_.rows() == size, "elliptical_slice: covariance is ",
                    lower_.rows(), " x ", lower_.rows(), ", but there are ", size, " scalars to move");
    detail::step_factor factor(detail::ones(size), lower_);
    for (Eigen::Index i = 0; i < size; ++i) factor.diagonal[i] *= sd_;
    return {mean, std::move(factor)};
  }

 private:
  std::optional<Eigen::VectorXd> mean_;
  Eigen::MatrixXd lower_;
  double sd_ = 1;
};

}  // namespace mixwell::inline MIXWELL_ABI
