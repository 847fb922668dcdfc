// A pilot run of sequential Monte Carlo, which chooses the temperatures, and the kernel's tuning and number
// of steps at each. The runs that count then adapt nothing, so their estimates of the evidence are unbiased.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <vector>

#include <mixwell/adapt/tuner.hpp>
#include <mixwell/diagnostics/stored/ess.hpp>
#include <mixwell/integrate/particles.hpp>
#include <mixwell/target/prior.hpp>
#include <mixwell/target/view/initialize.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Target, class Kernel, lane_number T>
class annealing_plan {
 public:
  using view_type = typename Target::template view<T>;
  using mover_type = mover_for<Kernel, view_type>;
  using cloud = particles<view_type, T>;

  struct stage {
    double beta;
    mover_type mover;
    std::int64_t steps;  ///< after which a particle has mostly forgotten where it was
  };

  static constexpr std::size_t pilot_size = 256;
  /// The random streams that the pilot takes.
  static constexpr std::size_t streams = pilot_size + (2 * narrow_width);
  static constexpr std::int64_t most_steps = 4096;

  std::list<stage> stages;             ///< from the prior to the target
  bool sluggish = false;               ///< some stage needed more than `most_steps`
  std::optional<std::size_t> unmixed;  ///< a quantity whose prior the kernel could not sample

  annealing_plan(const Target& target, const Kernel& kernel, std::uint64_t seed)
      : starts_(narrow_width / T::width,
                [&](std::size_t /*i*/) { return view_type(target, {0, T::width, T::width}); }) {
    generator_for<view_type> random(seed);
    heap_array<mover_type> movers(starts_.size(),
                                  [&](std::size_t i) { return settle_on_prior(kernel, starts_[i], random); });
    cloud pilot(starts_, pilot_size, seed, narrow_width);
    add_stage(0, movers[0], pilot);
    choose_thinning(movers[0], pilot);
    while (stages.back().beta < 1) {
      require(stages.size() < 10'000, "10,000 temperatures did not lead from the prior to the target");
      const double beta = next_beta(stages.back().beta, pilot.observe());
      pilot.cool_to(beta);
      pilot.resample();
      mover_type next = tuned(kernel, pilot.packs[0].view, pilot.packs[0].random);
      add_stage(beta, next, pilot);
    }
  }

  /// Draws from the prior, by long chains of the kernel: short ones would stay near the starts, which all
  /// runs share, and so bias every run alike.
  [[nodiscard]] cloud from_prior(std::size_t count, std::uint64_t seed, std::size_t first_stream) const {
    cloud made(starts_, count, seed, first_stream);
    mover_type mover = stages.front().mover;
    made.draw_from_chains(mover, thin_);
    return made;
  }

 private:
  // Doubles it until the draws of even the slowest quantity are nearly independent.
  void choose_thinning(mover_type& mover, cloud& pilot) {
    const std::int64_t least = 2 * stages.front().steps;
    for (thin_ = least; thin_ <= 2 * most_steps; thin_ *= 2) {
      pilot.draw_from_chains(mover, thin_);
      unmixed = slow_quantity(pilot.observe());
      if (!unmixed) return;
    }
    thin_ = least;
  }

  static std::optional<std::size_t> slow_quantity(const Eigen::MatrixXd& seen) {
    Eigen::MatrixXd chains(pilot_size / narrow_width, narrow_width);
    for (Eigen::Index k = 0; k + 1 < seen.rows(); ++k) {
      for (Eigen::Index i = 0; i < seen.cols(); ++i)
        chains(i / chains.cols(), i % chains.cols()) = seen(k, i);
      if (3 * ess_bulk(chains) < pilot_size) return k;
    }
    return std::nullopt;
  }

  static mover_type settle_on_prior(const Kernel& kernel, view_type& view, generator_for<view_type>& random) {
    view.set_inverse_temperature(0);
    if constexpr (continuous_target<Target>) {
      initialize(view, random, start_table({}, view.target().space().names().all, T::width));
    } else {
      view.start(random);
    }
    mover_type mover = tuned(kernel, view, random);
    if constexpr (continuous_target<Target> && !requires { view.target().has_proper_prior(); }) {
      for (const T& value : view.values()) {
        require(all(abs(value) < runaway_distance),
                "the evidence needs a proper prior, but this one seems flat: its draws ran off to infinity");
      }
    }
    return mover;
  }

  static mover_type tuned(const Kernel& kernel, view_type& view, generator_for<view_type>& random) {
    mover_type mover = make_mover(kernel, view);
    const std::array movers{&mover};
    const movers_span<mover_type> all(movers);
    auto tuner = make_tuner<Kernel, mover_type>(kernel, all, std::nullopt);
    for (std::int64_t left = 1 << 22, wait = tuner.pool(all); left > 0 && !tuner.settled();
         wait = tuner.pool(all)) {
      advance(mover, view, random, std::min(wait, left), tuning_phase{}, ignore_transitions{});
      left -= wait;
    }
    tuner.freeze(all);
    return mover;
  }

  // Doubles the steps until the squared distance moved stops growing. Unlike a correlation, that also levels
  // off where particles stay in their own modes. Doubling multiplies it by 1 + the autocorrelation.
  void add_stage(double beta, mover_type& mover, cloud& pilot) {
    const Eigen::MatrixXd origin = pilot.observe();
    std::vector<double> moved(origin.rows());
    std::int64_t steps = 0;
    for (bool growing = true; growing && steps < most_steps; sluggish |= growing && steps == most_steps) {
      const std::int64_t more = std::max<std::int64_t>(1, steps);
      pilot.move(mover, more);
      steps += more;
      const Eigen::MatrixXd now = pilot.observe();
      double growth = 0;
      double counted = 0;
      for (Eigen::Index k = 0; k < now.rows(); ++k) {
        double squares = 0;
        for (Eigen::Index i = 0; i < now.cols(); ++i) squares += square(now(k, i) - origin(k, i));
        if (squares > 0 && squares < infinity) {
          growth += std::min(2.0, squares / moved[k]);
          ++counted;
        }
        moved[k] = squares;
      }
      growing = !(growth < 1.25 * counted);
    }
    stages.push_back({beta, mover, steps});
  }

  // The next at which the weights are worth half of the particles whose likelihood is not zero.
  static double next_beta(double beta, const Eigen::MatrixXd& seen) {
    std::vector<double> logs;
    for (Eigen::Index i = 0; i < seen.cols(); ++i) {
      if (seen(seen.rows() - 1, i) > -infinity) logs.push_back(seen(seen.rows() - 1, i));
    }
    require(!logs.empty(), "the likelihood is zero at all ", pilot_size, " draws from the prior");
    const double top = *std::max_element(logs.begin(), logs.end());
    for (double step = 1 - beta;; step *= 0.9) {
      double sum = 0;
      double squares = 0;
      for (const double each : logs) {
        const double weight = std::exp(step * (each - top));
        sum += weight;
        squares += weight * weight;
      }
      if (2 * sum * sum >= squares * static_cast<double>(logs.size()))
        return step == 1 - beta ? 1 : beta + step;
    }
  }

  heap_array<view_type> starts_;
  std::int64_t thin_ = 0;  // of the chains on the prior
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
