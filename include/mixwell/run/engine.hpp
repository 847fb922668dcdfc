// A run at one width of lanes: its start, its warm-up, and the draws after that.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include <mixwell/kernel/report.hpp>
#include <mixwell/run/population.hpp>
#include <mixwell/run/record.hpp>
#include <mixwell/run/state_access.hpp>
#include <mixwell/run/warm_up.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/target/space/structural_rows.hpp>
#include <mixwell/target/view/initialize.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T, target Target, class Kernel, diagnostic... Diagnostics>
class engine {
  using population_type = population<T, Target, Kernel, Diagnostics...>;
  static constexpr bool keeps_log = requires(typename Target::template view<T>& view) { view.take_log(); };

 public:
  [[gnu::cold, gnu::noinline]] engine(const Target& target, const Kernel& kernel,
                                      const std::tuple<Diagnostics...>& policies, const run_shape& shape,
                                      const run_settings& settings, const std::vector<start>& starts,
                                      std::size_t draws)
      : population_(target, kernel, policies, shape, settings) {
    reserve(draws);
    if constexpr (continuous_target<Target>) {
      const start_table table(starts, target.space().names().all, shape.chains);
      population_.for_each_pack([&](auto& pack) { start_pack(pack, table); });
    } else {
      require(starts.empty(), "a custom state takes its start from custom_state(start, ...), not from .init");
      for (auto& pack : packs()) pack.view.start(pack.random);
      // A start may draw on more than its generator, so the owner's is the one that counts.
      if (population_.over_ranks()) population_.for_each_pack([](auto& /*pack*/) {});
    }
    if (settings.warmup != 0) warm_up_.emplace(population_, shape.quantities->size(), settings.warmup);
  }

  [[nodiscard]] auto packs() { return population_.packs(); }
  [[nodiscard]] auto packs() const { return population_.packs(); }
  [[nodiscard]] auto survey(const auto& measure) { return population_.survey(measure); }
  [[nodiscard]] bool warming_up() const { return warm_up_.has_value(); }

  void reserve(std::size_t draws) {
    for (auto& pack : packs()) pack.reserve(draws);
  }

  /// Each of these takes at most `most` transitions, and returns how many.
  [[gnu::noinline]] std::int64_t tune(std::int64_t most, run_record& record) {
    if (!warm_up_) return 0;
    const std::int64_t count = warm_up_->advance(population_, most, record);
    record.warmup += count;
    if (warm_up_->finished()) end_warm_up(record);
    return count;
  }

  std::int64_t sample(std::int64_t most, std::int64_t first_kept, std::int64_t thin) {
    const std::int64_t count = population_.advance(most, [&](auto& pack, std::int64_t n) {
      // Accumulators that have come from another rank have no room to spare.
      if (population_.over_ranks() && n >= first_kept)
        pack.reserve(static_cast<std::size_t>(((n - first_kept) / thin) + 1));
      pack.sample(n, first_kept, thin);
    });
    sampled_ += count;
    return count;
  }

  /// Over all chains, after warm-up.
  [[nodiscard]] double acceptance() const {
    double sum = 0;
    for (const auto& pack : packs()) {
      sum += sum_of_lanes(pack.accepted, pack.place().reported());
    }
    return sum / (static_cast<double>(sampled_) * static_cast<double>(population_.chains()));
  }

  /// Adds what the packs know to `record` and `results`, in the order of the chains.
  [[gnu::cold, gnu::noinline]] void report(run_record& record,
                                           std::tuple<typename Diagnostics::result...>& results) const {
    population_.require_whole();
    population_.gather(record.found);
    record.vector_width = T::width > 1 && Target::called == calling::in_lanes ? register_width : 1;
    if constexpr (continuous_target<Target>) {
      const auto& space = packs()[0].view.target().space();
      record.parameter_count = space.names().visible.size();
      record.structural_rows = find_structural_rows<T>(space);
    }
    record.acceptance.reserve(population_.chains());
    for (const auto& pack : packs()) {
      if constexpr (keeps_log) record.log += pack.view.log();
      if constexpr (requires { pack.view.report(record.found); }) pack.view.report(record.found);
      if (pack.place().reported() == 0) continue;
      for (std::size_t lane = 0; lane < pack.place().reported(); ++lane) {
        record.acceptance.push_back(pack.accepted.lane(lane) / static_cast<double>(sampled_));
      }
      (std::get<typename Diagnostics::result>(results).merge(
           std::get<accumulator_for<Diagnostics, T>>(pack.accumulators), pack.place()),
       ...);
    }
    record.log.report(record.found);
    record_reference_state(packs()[0].view, record);
    using mover = const typename population_type::pack_type::mover_type;
    if constexpr (reports<Kernel, mover>) {
      const heap_array<mover*> movers(packs().size(), [&](std::size_t i) { return &packs()[i].mover; });
      report_on(population_.kernel(), movers_span<mover>(movers), record.found);
    }
    if constexpr (requires { population_.kernel().report(population_, record.found); }) {
      population_.kernel().report(population_, record.found);
    }
  }

  void serialize(archive& archive) {
    std::size_t width = T::width;
    archive(width);
    if (width != T::width) archive::damaged();
    archive(population_, warm_up_, sampled_);
  }

 private:
  [[gnu::cold]] static void start_pack(auto& pack, const start_table& table) {
    initialize<gradient_kernel<Kernel>>(pack.view, pack.random, table);
  }

  [[gnu::cold]] void end_warm_up(run_record& record) {
    warm_up_.reset();
    if constexpr (keeps_log) {
      for (auto& pack : packs()) record.warmup_log += pack.view.take_log();
    }
  }

  population_type population_;
  std::optional<warm_up<population_type>> warm_up_;
  std::int64_t sampled_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
