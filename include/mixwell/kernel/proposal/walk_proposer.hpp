// The steps of a random walk, and how they are varied in warm-up.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <mixwell/adapt/walk/walk_tuner.hpp>
#include <mixwell/kernel/metropolis.hpp>
#include <mixwell/target/noise.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The distribution of a step before it is scaled.
struct step_law {
  enum class family : std::uint8_t { gaussian, uniform, student_t };
  family kind = family::gaussian;
  double degrees_of_freedom = infinity;
};

inline constexpr step_law gaussian_steps{};
/// Uniform on (-1, 1) in each coordinate, so that `scale` is the window's half-width.
inline constexpr step_law uniform_steps{step_law::family::uniform};
/// Student's t in each coordinate: now and then, a long step.
[[nodiscard]] constexpr step_law student_t_steps(double degrees_of_freedom = 4) {
  return {step_law::family::student_t, degrees_of_freedom};
}

namespace detail {

template <lane_number T>
class walk_proposer {
 public:
  walk_tuning<T> tuning;

  walk_proposer(walk_tuning<T> start, scale on, step_law law = gaussian_steps, double jitter = 1)
      : tuning(std::move(start)),
        step_(static_cast<std::size_t>(tuning.factor.diagonal.size())),
        law_(law),
        log_jitter_(std::log(jitter)),
        scale_(on),
        plain_(law.kind == step_law::family::gaussian && jitter == 1) {}

  [[nodiscard]] scale on() const { return scale_; }

  template <class View>
  [[gnu::always_inline]] void propose(View& view, basic_generator<T>& random, frozen_phase /*phase*/) {
    view.use(scale_);
    walk(view.position(), view.proposal(), random);
  }

  template <class View>
  void propose(View& view, basic_generator<T>& random, tuning_phase /*phase*/) {
    view.use(scale_);
    if (!tuning.sweep) {
      walk(view.position(), view.proposal(), random);
    } else if constexpr (noisy_view<View>) {
      tuning.sweep->propose(view.position(), view.proposal(), random.normal() * (probed_ ? 1 : 1. / 16));
      if (probed_) baseline_ -= random.exponential();
    } else {
      tuning.sweep->propose(view.position(), view.proposal(), random.normal());
    }
  }

  // On a noisy target the kept estimate is a lucky one, so even the shortest steps are mostly rejected. A
  // step is judged instead against the fresh estimate from a very short step just before it, and the size is
  // left at its best for a Gaussian, which noise hardly changes (Sherlock, Thiery, Roberts and Rosenthal
  // 2015).
  template <class View>
  void learn(View& view, const transition<T>& info, [[maybe_unused]] const T& proposed,
             tuning_phase /*phase*/) {
    if (!tuning.sweep) {
      if (tuning.sizing_steps < 0) return;
      tuning.learn_size(noisy_view<View> ? typename T::mask(false) : view.live(), info.accepted);
    } else if constexpr (!noisy_view<View>) {
      tuning.sweep->learn(view.live(), info.accepted, view.position(), view.log_density());
    } else if (std::exchange(probed_, !probed_)) {
      tuning.sweep->learn(view.live(), proposed > baseline_, view.position(), view.log_density());
    } else {
      baseline_ = proposed;
    }
  }

  void serialize(archive& archive) { archive(tuning, baseline_, probed_); }

 private:
  template <std::size_t Extent>
  void walk(std::span<const T, Extent> from, std::span<T, Extent> to, basic_generator<T>& random) {
    const double* const sd = tuning.factor.diagonal.data();
    const T size = in_registers(tuning.size);
    const auto move = [&](std::size_t i, const T& step) { to[i] = fma(size * sd[i], step, from[i]); };
    const bool plain = plain_ && !tuning.factor.correlated();
    // A short proposal that is made in one place stays in registers. A long one is better off with no copy.
    if (Extent > 16 && plain) {
      random.each_normal_step(to.size(), move);
      return;
    }
    const variates<T> step = plain ? random.normal_steps(to.size()) : shaped_step(random);
    for (std::size_t i = 0; i < to.size(); ++i) move(i, step[i]);
  }

  [[gnu::noinline]] variates<T> shaped_step(basic_generator<T>& random) {
    const std::size_t dimension = step_.size();
    const variates<T> shaped{reinterpret_cast<const double*>(step_.data())};
    if (law_.kind == step_law::family::uniform) {
      for (T& each : step_) each = fma(random.uniform(), 2, -1);
    } else if (law_.kind == step_law::family::student_t) {
      // Bailey's (1994) polar method, with a normal pair for the direction and the radius.
      const variates<T> normal = random.normal_steps(2 * dimension);
      const double nu = law_.degrees_of_freedom;
      for (std::size_t i = 0; i < dimension; ++i) {
        const T radius = (square(normal[2 * i]) + square(normal[(2 * i) + 1])) * (1 / nu);
        step_[i] = normal[2 * i] * sqrt((exp_in_range(radius) - 1) / radius);
      }
    }
    variates<T> step = law_.kind == step_law::family::gaussian ? random.normal_steps(dimension) : shaped;
    if (log_jitter_ > 0) {
      const T stretch = exp_in_range(log_jitter_ * fma(random.uniform(), 2, -1));
      for (std::size_t i = 0; i < dimension; ++i) step_[i] = stretch * step[i];
      step = shaped;
    }
    if (tuning.factor.correlated()) tuning.factor.correlate(step, step_.data());
    return shaped;
  }

  heap_array<T> step_;
  T baseline_ = 0;
  step_law law_;
  double log_jitter_;
  scale scale_;
  bool plain_, probed_ = false;
};

}  // namespace detail

}  // namespace mixwell::inline MIXWELL_ABI
