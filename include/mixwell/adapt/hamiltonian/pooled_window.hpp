// What the reported chains have seen in a window of warm-up, put together in the order of the chains.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <mixwell/adapt/hamiltonian/jumps.hpp>
#include <mixwell/adapt/hamiltonian/pack_tuning.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T>
class pooled_window {
 public:
  explicit pooled_window(pack_tunings packs)
      : packs_(packs),
        chains_(packs[0]->place.chains),
        size_(packs[0]->metric.size()),
        width_(packs[0]->width) {}

  [[nodiscard]] const lane_window& lane(std::size_t chain) const { return log(chain).lanes[chain % width_]; }

  /// The mean over chains of `f(lane_window)`.
  [[nodiscard]] double mean(auto f) const {
    double sum = 0;
    for (std::size_t chain = 0; chain < chains_; ++chain) sum += f(lane(chain));
    return sum / static_cast<double>(chains_);
  }

  /// The jumps of the latest `transitions`, and at most `most` of them.
  [[nodiscard, gnu::noinline]] jumps<T> latest(std::size_t transitions, std::size_t most) const {
    const std::size_t count = std::min(most, std::min(transitions, log(0).kept()) * chains_);
    jumps<T> found(size_, (count + T::width - 1) / T::width);
    for (std::size_t k = 0; k < count;) {
      const std::size_t chain = k % chains_;
      const bool together =
          width_ >= T::width && k % T::width == 0 && chain % T::width == 0 && chain + T::width <= chains_;
      if (k / chains_ < log(chain).kept()) {
        const double* const from = log(chain).jump(k / chains_) + (chain % width_);
        T* const to = found.step(k / T::width);
        for (std::size_t i = 0; i < 2 * size_; ++i) {
          if (together) {
            to[i] = T::load(from + (i * width_));
          } else {
            to[i].set_lane(k % T::width, from[i * width_]);
          }
        }
      }
      k += together ? T::width : 1;
    }
    return found;
  }

  /// Of coordinate i, over all chains together.
  [[nodiscard, gnu::noinline]] double variance(std::size_t i) const {
    const double centre = log(0).origin[i * width_];
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (const pack_tuning* pack : packs_) {
      const window_log& own = pack->log;
      const auto length = static_cast<double>(own.length);
      for (std::size_t at = i * width_; at < (i * width_) + pack->place.reported() && length > 0; ++at) {
        const double shift = own.origin[at] - centre;
        count += length;
        sum += own.sum[at] + (length * shift);
        squares += own.squares[at] + (shift * ((2 * own.sum[at]) + (length * shift)));
      }
    }
    return (squares / count) - square(sum / count);
  }

  /// Finds the chains in which the density is far stiffer than in the median chain, as in a narrow mode, and
  /// erases their jumps. Pooling them would shorten the steps of every chain to suit them.
  [[gnu::noinline]] void exclude_stiff_chains(jumps<T>& seen) const {
    // Less than this is common between the parts of one mode, and pooling then costs at most that factor.
    constexpr double min_stiffness = 8;
    if (!packs_[0]->whole || chains_ < 3) return;
    const heap_array<double> frequencies = seen.get_frequencies(packs_[0]->metric, chains_);
    heap_array<double> sorted = frequencies;
    std::nth_element(sorted.begin(), sorted.begin() + (chains_ / 2), sorted.end());
    for (std::size_t chain = 0; chain < chains_; ++chain) {
      // A chain that has not moved has no frequency, and keeps its stiffness from the last window.
      if (frequencies[chain] == 0) continue;
      const double stiffness = frequencies[chain] / sorted[chains_ / 2];
      const bool is_stiff = stiffness > min_stiffness && stiffness < infinity;
      packs_[chain / width_]->stiffness[chain % width_] = is_stiff ? stiffness : 0;
      if (is_stiff) seen.erase_chain(chain, chains_);
    }
  }

 private:
  [[nodiscard]] const window_log& log(std::size_t chain) const { return packs_[chain / width_]->log; }

  pack_tunings packs_;
  std::size_t chains_, size_, width_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
