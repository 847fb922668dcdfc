// The warm-up of parallel tempering. In each round the rungs tune their kernels apart, and then swap to
// measure the ladder. Once that is even, they swap until the states have been round it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <mixwell/adapt/nested_tuner.hpp>
#include <mixwell/adapt/tempering/ladder.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

struct find_inner {
  auto& operator()(auto& outer) const { return outer.inner[0]; }
};

/// Works on `rung_mover`s. Each band of packs has a tuner of its own, which takes it for a whole run.
template <class Kernel, class Mover>
class ladder_tuner {
 public:
  /// `interval` is the transitions between swaps. Without `spaces` the ladder stays as it is.
  [[gnu::cold]] ladder_tuner(Kernel kernel, movers_span<Mover> movers, std::optional<std::int64_t> length,
                             std::int64_t interval, bool spaces)
      : kernel_(std::move(kernel)), interval_(interval) {
    if (spaces) rounds_ = length ? std::clamp<std::int64_t>(*length / 100, 1, 4) : 8;
    if (length) period_ = std::max<std::int64_t>(2, *length / 5 * 4 / rounds_);
    begin_round(movers);
  }

  [[gnu::cold]] std::int64_t pool(movers_span<Mover> movers) {
    ladder& rungs = movers[0]->rungs;
    now_ = movers[0]->tuning_steps;
    if (std::exchange(cuts_, rungs.cuts) != rungs.cuts) {
      begin_round(movers);
    } else if (rungs.stage == ladder_stage::swapping) {
      judge(movers);
    }
    std::int64_t next = rungs.stage == ladder_stage::settled ? never : now_ + longest_wait;
    bool tuned = true;
    for (std::size_t i = 0; i < bands_.size(); ++i) {
      if (now_ >= bands_[i].due) bands_[i].due = now_ + bands_[i].tuner.pool(band_of(movers, i));
      next = std::min(next, bands_[i].due);
      tuned = tuned && bands_[i].tuner.settled();
    }
    if (rungs.stage == ladder_stage::apart && (tuned || now_ >= end_)) begin_swaps(movers);
    return (end_ > now_ ? std::min(next, end_) : next) - now_;
  }

  [[nodiscard]] bool settled() const { return settled_; }
  /// `steady` is not forwarded: a band's tuner saw its chains before the swaps, which can still move them.
  [[nodiscard]] bool wants_more() const {
    return std::any_of(bands_.begin(), bands_.end(),
                       [](const band& each) { return each.tuner.wants_more(); });
  }

  [[gnu::cold]] void freeze(movers_span<Mover> movers) {
    for (std::size_t i = 0; i < bands_.size(); ++i) bands_[i].tuner.freeze(band_of(movers, i));
    movers[0]->rungs.begin(ladder_stage::frozen);
  }

  void serialize(archive& archive) { archive(bands_, now_, start_, end_, round_, cuts_, spaced_, settled_); }

 private:
  static constexpr std::int64_t longest_wait = 64;

  struct band {
    nested_tuner<find_inner, Kernel, Mover> tuner;
    std::int64_t due = 0;

    void serialize(archive& archive) { archive(tuner, due); }
  };

  static movers_span<Mover> band_of(movers_span<Mover> movers, std::size_t index) {
    const std::size_t packs = Mover::packs_in_band(movers[0]->place);
    return movers.subspan(index * packs, std::min(packs, movers.size() - (index * packs)));
  }

  // Every round's tuners are made alike, from untuned movers, so that any can be loaded over the first.
  void begin_round(movers_span<Mover> movers) {
    for (Mover* mover : movers) mover->inner = mover->untuned;
    const std::optional<std::int64_t> length = period_ > 0 ? std::optional(period_ * 3 / 4) : std::nullopt;
    const std::size_t packs = Mover::packs_in_band(movers[0]->place);
    bands_ = {(movers.size() + packs - 1) / packs,
              [&](std::size_t i) { return band{{kernel_, band_of(movers, i), length}}; }};
    movers[0]->rungs.begin(ladder_stage::apart);
    spaced_ = false;
    start_ = now_;
    end_ = length ? now_ + *length : never;
  }

  void begin_swaps(movers_span<Mover> movers) {
    movers[0]->rungs.begin(ladder_stage::swapping);
    const auto few_chains = static_cast<std::int64_t>(1 + (7 / movers[0]->place.chains));
    const std::int64_t wanted = (std::int64_t{128} << round_) * few_chains * interval_;
    end_ = period_ > 0 ? start_ + period_ : now_ + std::max(wanted, (now_ - start_) / 4);
  }

  void judge(movers_span<Mover> movers) {
    ladder& rungs = movers[0]->rungs;
    const auto count = static_cast<std::int64_t>(rungs.beta.size());
    if (spaced_) {
      // The weights of the modes are wrong until about every state has been to the hot end and back.
      const auto states = count * static_cast<std::int64_t>(movers[0]->place.chains);
      settled_ = rungs.round_trips >= states || now_ >= end_;
      if (settled_) rungs.begin(ladder_stage::settled);
    } else if (now_ >= end_ && (round_ + 1 == rounds_ || rungs.even())) {
      spaced_ = true;
      rungs.begin(ladder_stage::swapping);
      end_ = now_ + std::max(16 * count * count * interval_, 2 * now_);
    } else if (now_ >= end_) {
      ++round_;
      rungs.respace();
      for (Mover* mover : movers) mover->take_temperatures(rungs);
      begin_round(movers);
    }
  }

  Kernel kernel_;
  heap_array<band> bands_;
  std::int64_t interval_, rounds_ = 1;
  std::int64_t period_ = 0;                     // of a round, if the warm-up's length is given
  std::int64_t now_ = 0, start_ = 0, end_ = 0;  // the start is the round's, and the end the stage's
  std::int64_t round_ = 0, cuts_ = 0;
  bool spaced_ = false, settled_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
