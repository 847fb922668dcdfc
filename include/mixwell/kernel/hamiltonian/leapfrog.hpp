// The integrator that `nuts`, `hmc` and `mala` share, in whitened coordinates.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include <mixwell/adapt/hamiltonian/jumps.hpp>
#include <mixwell/kernel/mover.hpp>
#include <mixwell/simd/coordinate_loop.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// What a gradient kernel's transition did in each lane. The first six are Stan's sample statistics.
template <class T>
struct hamiltonian_transition : transition<T> {
  T accept_stat = 0;
  T step_size = 0;
  T tree_depth = 0;  ///< 0 for `hmc` and `mala`
  T leapfrog_steps = 0;
  T divergent = 0;
  T energy = 0;        ///< of the point that was chosen
  T energy_error = 0;  ///< the largest along the trajectory
  T at_wall = 0;       ///< whether the trajectory met a jump in the density, or left its support
  T at_max_depth = 0;
};

namespace detail {

/// The two coefficients of a leapfrog step. Any pair keeps volume and can be reversed. The plain one is
/// (h / 2, h). The fitted one, (tan(h / 2), sin h), turns a standard normal through the angle h with no error
/// at all, so what error there is comes only from where the whitened target is not that.
template <class T>
struct stride {
  T kick, drift;

  /// `fitted` is 0 or 1. The tangent need not be accurate, so long as the sine belongs to it.
  stride(const T& step, const T& fitted) {
    const T squared = fitted * step * step;
    kick = step * fma(fma(squared, 1.0 / 190, 1.0 / 24), squared, 0.5);
    drift = 2 * kick / fma(fitted * kick, kick, 1);
  }
};

/// Follows a trajectory in each lane. Its position is the view's proposal.
template <lane_number T>
class leapfrog {
  using mask = typename T::mask;

 public:
  /// As in Stan.
  static constexpr double divergent_error = 1000;

  heap_array<T> momentum, force;  ///< whitened
  heap_array<T> gradient;
  evaluation<T> found{};
  T initial_energy = 0, energy = 0;
  std::int64_t calls = 0;  ///< of the gradient, since `start`

  explicit leapfrog(std::size_t size) : momentum(size), force(size), gradient(size), scratch_(size) {}

  /// Begins at the view's position, with a fresh momentum.
  template <class View>
  void start(View& view, const metric_factor& metric, auto& random) {
    whiten_gradient(metric, view.gradient().data(), force.data(), scratch_.data());
    std::copy_n(view.position().data(), momentum.size(), view.proposal().data());
    random.each_normal(momentum.size(), [p = momentum.data()](std::size_t i, const T& normal) {
      p[i] = in_registers(normal);
    });
    initial_kinetic_ = kinetic_energy();
    found = view.evaluated();
    initial_energy = energy = initial_kinetic_ - found.log_density;
    calls = 0;
  }

  /// One step in the `active` lanes, which it counts in `info`. Returns those that can go on.
  template <class View>
  [[gnu::noinline]] mask step(View& view, const metric_factor& metric, const stride<T> by, const mask active,
                              hamiltonian_transition<T>& info) {
    const T slope_before = kick_and_drift(view.proposal().data(), view.position().data(), metric, by, active);
    const T log_density_before = found.log_density;
    found = view.evaluate(active, std::span<T>(gradient.data(), gradient.size()));
    ++calls;
    const auto [slope_after, squares] = kick_again(metric, by.kick);
    energy = (0.5 * squares) - found.log_density;

    // Where the slope runs one way between its values at the ends, the trapezoid rule errs by at most half
    // their difference. Much more is a jump, unless the momentum has blown up and the density has overflowed.
    const T unexplained =
        found.log_density - log_density_before - (0.5 * by.drift * (slope_before + slope_after));
    const mask jumped = (abs(unexplained) > abs(by.drift * (slope_after - slope_before)) + 0.1) &
                        ((0.5 * squares) - initial_kinetic_ < 100);
    const T error = energy - initial_energy;
    const mask sound = error < divergent_error;
    info.leapfrog_steps += active;
    info.at_wall = select(active & jumped, 1, info.at_wall);
    info.divergent = select(active & !(sound | jumped), 1, info.divergent);
    info.energy_error =
        select(active, max(info.energy_error, select(sound, error, infinity)), info.energy_error);
    return active & sound;
  }

 private:
  // A metric that only scales is applied in the same pass as the kick, since passes are bound by their
  // stores.
  [[nodiscard]] static bool only_scales(const metric_factor& metric) {
    return metric.triangle.empty() && metric.stretches.empty();
  }

  [[nodiscard, gnu::flatten]] T kinetic_energy() const {
    return 0.5 * across<T, 1>(momentum.size(),
                              [p = momentum.data()](auto at, auto& sum) { sum += square(at(p)); })[0];
  }

  /// Returns the slope of the log density along the momentum.
  [[gnu::noinline, gnu::flatten]] T kick_and_drift(T* x, const T* home, const metric_factor& metric,
                                                   const stride<T>& by, const mask& active) {
    const auto kick = [&by, p = momentum.data(), f = force.data()](auto at, auto& slope) {
      const auto pull = at(f);
      const auto kicked = fma(at.everywhere(by.kick), pull, at(p));
      at.set(p, kicked);
      slope += kicked * pull;
      return kicked;
    };
    // Lanes that have stopped compute at their chain's position, where nothing overflows.
    const auto drift = [&](auto at, const auto& velocity) {
      const auto moved = fma(at.everywhere(by.drift), velocity, at(x));
      at.set(x, select(at.everywhere(active), moved, at(home)));
    };
    if (only_scales(metric)) {
      const double* const scales = metric.scales.data();
      return across<T, 1>(momentum.size(),
                          [&](auto at, auto& slope) { drift(at, kick(at, slope) * at(scales)); })[0];
    }
    const auto [slope] = across<T, 1>(momentum.size(), kick);
    T* const velocity = scratch_.data();
    colour<T>(metric, momentum.data(), velocity);
    across<T>(momentum.size(), [&](auto at) { drift(at, at(velocity)); });
    return slope;
  }

  /// Returns that slope at the new position, and the momentum's squared length.
  [[gnu::noinline, gnu::flatten]] std::array<T, 2> kick_again(const metric_factor& metric, const T& size) {
    T* const f = force.data();
    const auto kick = [&size, p = momentum.data()](auto at, const auto& pull, auto& slope, auto& squares) {
      const auto kicked = fma(at.everywhere(size), pull, at(p));
      slope += at(p) * pull;
      squares += kicked * kicked;
      at.set(p, kicked);
    };
    if (only_scales(metric)) {
      return across<T, 2>(force.size(),
                          [&, g = gradient.data(), scales = metric.scales.data()](auto at, auto&... sums) {
                            const auto pull = at(g) * at(scales);
                            kick(at, pull, sums...);
                            at.set(f, pull);
                          });
    }
    whiten_gradient<T>(metric, gradient.data(), f, scratch_.data());
    return across<T, 2>(force.size(), [&](auto at, auto&... sums) { kick(at, at(f), sums...); });
  }

  heap_array<T> scratch_;
  T initial_kinetic_ = 0;
};

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
