// The inverse temperatures of parallel tempering, what swaps show of them, and how they are spaced anew.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/if_used.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

enum class ladder_stage : std::uint8_t {
  apart,     ///< no swaps, while each rung's kernel tunes itself
  swapping,  ///< the ladder may yet change
  settled,   ///< it will not, but warm-up goes on
  frozen,
};

struct ladder {
  /// Sums over the swaps that were tried between one rung and the next.
  struct gap {
    double tried = 0, accepted = 0;
    double strain = 0, log_distance = 0;  ///< in warm-up only
  };

  std::vector<double> beta;  ///< falling from 1
  std::vector<gap> gaps;
  std::int64_t round_trips = 0;
  std::int64_t cuts = 0;  ///< how often the hot end has been cut off
  ladder_stage stage = ladder_stage::frozen;

  ladder() = default;
  template <class = if_used>
  explicit ladder(std::vector<double> given) : beta(std::move(given)), gaps(beta.size() - 1) {}
  template <class = if_used>
  ladder(std::size_t rungs, double hottest) : ladder(std::vector<double>(rungs)) {
    span_down_to(hottest);
  }

  void begin(ladder_stage next) {
    stage = next;
    round_trips = 0;
    for (gap& each : gaps) each = {};
  }

  /// Learns from a swap across gap `k`, whose hotter state's log likelihood is higher by `difference`. The
  /// strain of a narrow gap is its rejection rate, but it goes on growing where that is stuck at 1, so a
  /// ladder that is wrong by many powers of ten is put right in a few rounds. No spacing can help a state
  /// whose likelihood is zero.
  void learn(std::size_t k, double difference) {
    if (!std::isfinite(difference)) return;
    gaps[k].strain += std::log1p(std::clamp((beta[k + 1] - beta[k]) * difference, 0.0, 1e12));
    gaps[k].log_distance += std::log1p(std::min(std::abs(difference), 1e200));
  }

  [[nodiscard]] bool even() const {
    const double limit = (1.25 * total_strain() / static_cast<double>(gaps.size())) + 0.05;
    for (std::size_t k = 0; k < gaps.size(); ++k) {
      if (strain(k) > limit) return false;
    }
    return true;
  }

  /// Gives every gap the same strain (after Syed, Bouchard-Côté, Deligiannidis and Doucet 2021).
  template <class = if_used>
  void respace() {
    const double knee = std::exp(-gaps.back().log_distance / std::max(1.0, gaps.back().tried));
    const double share = total_strain() / static_cast<double>(gaps.size());
    std::vector<double> spaced = beta;
    std::size_t k = 0;
    double ahead = 0;
    for (std::size_t rung = 1; rung < gaps.size(); ++rung) {
      for (ahead += share; ahead > strain(k); ++k) ahead -= strain(k);
      spaced[rung] = between(beta[k + 1], beta[k], 1 - (ahead / strain(k)), knee);
    }
    beta = std::move(spaced);
  }

  /// Starts afresh, well short of a rung whose density has proved improper.
  void cut_at(std::size_t rung) {
    span_down_to(std::min(2 * beta[rung - 1], (1 + beta[rung]) / 2));
    ++cuts;
  }

  void serialize(auto& archive) {
    archive.block(beta.data(), beta.size());
    archive.block(gaps.data(), gaps.size());
    archive(round_trips, cuts, stage);
  }

 private:
  // With a Gaussian prior and likelihood, even gaps are even in log(beta + knee), where the knee is the beta
  // at which the likelihood begins to tell.
  static double between(double hot, double cold, double share, double knee) {
    return hot + ((hot + knee) * std::expm1(share * std::log1p((cold - hot) / (hot + knee))));
  }

  void span_down_to(double hottest) {
    const auto last = static_cast<double>(gaps.size());
    for (std::size_t k = 1; k < beta.size(); ++k)
      beta[k] = between(hottest, 1, 1 - (static_cast<double>(k) / last), hottest > 0 ? 0 : 1e-3);
    beta[0] = 1;
  }

  // Never zero, so that rungs stay distinct.
  [[nodiscard]] double strain(std::size_t k) const {
    return 1e-3 + (gaps[k].strain / std::max(1.0, gaps[k].tried));
  }
  [[nodiscard]] double total_strain() const {
    double total = 0;
    for (std::size_t k = 0; k < gaps.size(); ++k) total += strain(k);
    return total;
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
