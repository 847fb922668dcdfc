// An ordinary ODE solver in doubles, which knows nothing of mixwell.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

/// Solves y' = slope(y) by the adaptive 5(4) pair of Dormand and Prince (1980).
template <std::size_t Size, class Slope>
class runge_kutta {
 public:
  using state = std::array<double, Size>;

  runge_kutta(Slope slope, const state& start) : slope_(slope), y_(start) { slopes_[0] = slope_(y_); }

  /// False if that takes too many steps, as it does where the solution blows up or is stiff.
  [[nodiscard]] bool advance_to(double end) {
    while (time_ < end) {
      if (++steps_ > most_steps) return false;
      try_step(std::min(step_, end - time_));
    }
    return true;
  }

  [[nodiscard]] double operator[](std::size_t i) const { return y_[i]; }

 private:
  static constexpr int most_steps = 2000;
  static constexpr double tolerance = 1e-6;
  static constexpr std::array<std::array<double, 6>, 6> weights{{
      {1. / 5},
      {3. / 40, 9. / 40},
      {44. / 45, -56. / 15, 32. / 9},
      {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
      {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
      {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
  }};
  static constexpr std::array<double, 7> error_weights{71. / 57600,      0,         -71. / 16695, 71. / 1920,
                                                       -17253. / 339200, 22. / 525, -1. / 40};

  void try_step(double step) {
    state next{};
    for (std::size_t stage = 0; stage < weights.size(); ++stage) {
      next = y_;
      for (std::size_t k = 0; k <= stage; ++k) {
        for (std::size_t i = 0; i < Size; ++i) next[i] += step * weights[stage][k] * slopes_[k][i];
      }
      slopes_[stage + 1] = slope_(next);
    }
    double excess = 0;
    for (std::size_t i = 0; i < Size; ++i) {
      double error = 0;
      for (std::size_t k = 0; k < slopes_.size(); ++k) error += step * error_weights[k] * slopes_[k][i];
      excess += std::abs(error) / (tolerance * (std::abs(y_[i]) + tolerance));
    }
    step_ = step * (std::isnan(excess) ? 0.2 : std::clamp(0.9 * std::pow(excess, -0.2), 0.2, 5.0));
    if (!(excess <= 1)) return;
    time_ += step;
    y_ = next;
    slopes_[0] = slopes_.back();
  }

  Slope slope_;
  state y_;
  std::array<state, 7> slopes_{};
  double time_ = 0, step_ = 0.1;
  int steps_ = 0;
};
