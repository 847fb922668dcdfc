// A cloud of weighted particles, which a kernel moves at any temperature.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/integrate/resample.hpp>
#include <mixwell/kernel/mover.hpp>
#include <mixwell/simd/eigen.hpp>
#include <mixwell/target/calls/density_log.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The log of the mean of the exponentials.
[[nodiscard]] double log_mean_exp(const auto& logs) {
  const double top = *std::max_element(logs.begin(), logs.end());
  if (top == -infinity) return top;
  double sum = 0;
  for (const double each : logs) sum += std::exp(each - top);
  return top + std::log(sum / static_cast<double>(logs.size()));
}

/// The mean weight estimates the normalising constant at the current temperature, over that at the first.
template <class View, lane_number T>
class particles {
 public:
  struct pack {
    View view;
    generator_for<View> random;
  };

  heap_array<pack> packs;
  std::vector<double> log_weights;

  /// `count` fills whole packs, copies of `starts` in turn. They take `count + 1` streams from `first_stream`
  /// on.
  particles(std::span<const View> starts, std::size_t count, std::uint64_t seed, std::size_t first_stream)
      : packs(count / T::width,
              [&](std::size_t i) {
                return pack{starts[i % starts.size()],
                            generator_for<View>(seed, first_stream + (i * T::width))};
              }),
        log_weights(count),
        random_(seed, first_stream + count) {
    // The view of a custom state has random bits of its own, which copies must not share.
    if constexpr (!continuous_view<View>) {
      for (pack& each : packs) each.view.bits().seed(each.random.uniform());
    }
  }

  /// Goes to a higher `beta`, and weighs each particle by the change in its density.
  void cool_to(double beta) {
    for (std::size_t i = 0; i < packs.size(); ++i) {
      const T gain = (beta - beta_) * packs[i].view.log_likelihood();
      for (std::size_t lane = 0; lane < T::width; ++lane)
        log_weights[(i * T::width) + lane] += gain.lane(lane);
      packs[i].view.set_inverse_temperature(beta);
    }
    beta_ = beta;
  }

  template <class Mover>
  [[gnu::noinline]] void move(Mover& mover, std::int64_t steps) {
    for (pack& each : packs)
      advance(mover, each.view, each.random, steps, frozen_phase{}, ignore_transitions{});
  }

  /// Runs the first `narrow_width` particles as chains, and makes all the particles their draws.
  template <class Mover>
  [[gnu::noinline]] void draw_from_chains(Mover& mover, std::int64_t thin) {
    constexpr std::size_t leaders = narrow_width / T::width;
    for (std::size_t i = 0; i < packs.size(); ++i) {
      for (std::size_t lane = 0; i >= leaders && lane < T::width; ++lane)
        copy_state(packs[i - leaders].view, lane, packs[i].view, lane);
      advance(mover, packs[i].view, packs[i].random, i < leaders ? 32 * thin : thin, frozen_phase{},
              ignore_transitions{});
    }
  }

  /// Copies the heavy over the light. It does nothing if every weight is zero.
  void resample() {
    const double mean = log_mean_exp(log_weights);
    if (mean == -infinity) return;
    const auto size = std::ssize(log_weights);
    const auto parents = mixwell::resample(Eigen::VectorXd::Map(log_weights.data(), size), size, random_);
    const heap_array<pack> before = packs;
    for (std::size_t i = 0; i < log_weights.size(); ++i) {
      const auto parent = static_cast<std::size_t>(parents[i]);
      copy_state(before[parent / T::width].view, parent % T::width, packs[i / T::width].view, i % T::width);
      log_weights[i] = mean;
    }
  }

  [[nodiscard]] density_log log() const {
    density_log all;
    for (const pack& each : packs) all += each.view.log();
    return all;
  }

  /// A column per particle: its quantities, and last its log likelihood.
  [[nodiscard]] Eigen::MatrixXd observe() {
    Eigen::MatrixXd seen(packs[0].view.observables().size() + 1, log_weights.size());
    double* to = seen.data();
    for (pack& each : packs) {
      const T log_likelihood = each.view.log_likelihood();
      const auto values = each.view.observables();
      for (std::size_t lane = 0; lane < T::width; ++lane) {
        for (const T& value : values) *to++ = value.lane(lane);
        *to++ = log_likelihood.lane(lane);
      }
    }
    return seen;
  }

 private:
  static void copy_state(const View& from, std::size_t from_lane, View& to, std::size_t lane) {
    if constexpr (continuous_view<View>) {
      const auto values = to.edit_values();
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i].set_lane(lane, from.values()[i].lane(from_lane));
    } else {
      to.set_state(lane, from.state(from_lane));
    }
  }

  generator random_;
  double beta_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
