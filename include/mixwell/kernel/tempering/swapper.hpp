// What happens when the rungs of a ladder meet: they are measured, and neighbours may swap their states.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/adapt/tempering/ladder.hpp>
#include <mixwell/core/memory.hpp>
#include <mixwell/kernel/metropolis.hpp>
#include <mixwell/target/prior.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T>
class swapper {
 public:
  std::shared_ptr<const names> quantities;
  std::string_view no_evidence;
  std::int64_t keep_every = 0;
  bool may_be_improper = false;  ///< at the hot end, which may then be cut off
  std::vector<double> kept;

  void meet(auto& population, ladder& rungs) {
    if (headings_.empty()) headings_.resize(population.slots());
    log_likelihoods_.resize(population.packs().size() * T::width);
    ++meetings_;
    if constexpr (requires { population.view(0).restart_values(); }) {
      if (may_be_improper && rungs.stage < ladder_stage::settled && meetings_ % 16 == 0)
        recall_runaways(population, rungs);
    }
    if (rungs.stage == ladder_stage::apart) return;
    const bool frozen = rungs.stage == ladder_stage::frozen;
    for (auto& pack : population.packs()) {
      const T log_likelihood = pack.view.log_likelihood();
      log_likelihood.store(&log_likelihoods_[pack.place().first_slot]);
      if (!frozen) continue;
      pack.mover.colder.add(log_likelihood);
      pack.mover.hotter.add(log_likelihood);
    }
    if (frozen && keep_every > 0 && ++frozen_meetings_ % keep_every == 0) keep(population);
    swap_neighbours(population, rungs);
    count_round_trips(population.chains(), rungs);
  }

  void serialize(archive& archive) { archive(kept, headings_, meetings_, frozen_meetings_); }

 private:
  enum class heading : std::uint8_t { unknown, to_hot, to_cold };

  // Even and odd gaps take strict turns, so a state keeps its direction until a swap is rejected, and a round
  // trip takes a time in proportion to the rungs and not to their square (Okabe et al. 2001).
  void swap_neighbours(auto& population, ladder& rungs) {
    const std::size_t chains = population.chains();
    verdicts_.resize(chains);
    for (auto k = static_cast<std::size_t>(meetings_ % 2); k < rungs.gaps.size(); k += 2) {
      rungs.gaps[k].tried += static_cast<double>(chains);
      std::size_t count = 0;
      for (std::size_t cold = k * chains; cold < (k + 1) * chains; ++cold) {
        const double difference = log_likelihoods_[cold + chains] - log_likelihoods_[cold];
        if (rungs.stage == ladder_stage::swapping) rungs.learn(k, difference);
        // No branch, which would be mispredicted.
        const bool accepted = accepts((rungs.beta[k] - rungs.beta[k + 1]) * difference, population.random());
        verdicts_[cold - (k * chains)] = accepted;
        count += accepted ? 1 : 0;
        std::swap(headings_[cold], headings_[cold + (chains * static_cast<std::size_t>(accepted))]);
      }
      rungs.gaps[k].accepted += static_cast<double>(count);
      carry_out_verdicts(population, k * chains);
    }
  }

  void carry_out_verdicts(auto& population, std::size_t first) {
    const std::size_t chains = population.chains();
    if constexpr (requires { population.view(0).swap_states(typename T::mask(true), population.view(0)); }) {
      if (chains % T::width == 0) {
        for (std::size_t i = 0; i < chains; i += T::width)
          population.view(first + i).swap_states(T::load(&verdicts_[i]) > 0,
                                                 population.view(first + chains + i));
        return;
      }
    }
    for (std::size_t i = 0; i < chains; ++i) {
      if (verdicts_[i] > 0) population.swap_states(first + i, first + chains + i);
    }
  }

  void count_round_trips(std::size_t chains, ladder& rungs) {
    for (std::size_t chain = 0; chain < chains; ++chain) {
      if (std::exchange(headings_[chain], heading::to_hot) == heading::to_cold) ++rungs.round_trips;
      heading& hottest = headings_[(rungs.gaps.size() * chains) + chain];
      if (hottest == heading::to_hot) hottest = heading::to_cold;
    }
  }

  [[gnu::noinline]] void keep(auto& population) {
    if (kept.size() + (population.slots() * quantities->size()) > kept.capacity())
      require_memory(3.0 * sizeof(double) * kept.size(), "the draws of every rung", "raise keep_every");
    for (auto& pack : population.packs()) {
      std::span<const T> values;
      if constexpr (requires { pack.view.observables_of_every_slot(); }) {
        values = pack.view.observables_of_every_slot();
      } else {
        values = pack.view.observables();
      }
      for (std::size_t lane = 0; lane < pack.place().slots; ++lane) {
        for (const T& value : values) kept.push_back(value.lane(lane));
      }
    }
  }

  [[gnu::noinline]] static void recall_runaways(auto& population, ladder& rungs) {
    const std::size_t chains = population.chains();
    const std::size_t size = population.view(0).values().size();
    const auto value = [&](std::size_t slot, std::size_t i) {
      return population.view(slot).values()[i].lane(population.lane(slot));
    };
    const auto has_run = [&](std::size_t slot) {
      for (std::size_t i = 0; i < size; ++i) {
        if (std::abs(value(slot, i)) > runaway_distance * (1 + std::abs(value(slot % chains, i))))
          return true;
      }
      return false;
    };
    std::size_t first = chains;
    while (first < population.slots() && !has_run(first)) ++first;
    // So near 1, it is the target itself that is improper, and no cut would help.
    if (first == population.slots() || rungs.beta[first / chains] > 0.9) return;
    rungs.cut_at(first / chains);
    for (std::size_t slot = chains; slot < population.slots(); ++slot) {
      const auto values = population.view(slot).restart_values();
      for (std::size_t i = 0; i < size; ++i)
        values[i].set_lane(population.lane(slot), value(slot % chains, i));
    }
    for (auto& pack : population.packs()) pack.mover.take_temperatures(rungs);
  }

  std::vector<heading> headings_;  // of the state in each slot
  std::vector<double> log_likelihoods_;
  std::vector<double> verdicts_;  // 1 for each chain that swaps across the gap in hand
  std::int64_t meetings_ = 0, frozen_meetings_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
