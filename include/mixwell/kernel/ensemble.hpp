// Ensembles of walkers that take their steps from each other's positions, half at a time (Foreman-Mackey,
// Hogg, Lang and Goodman 2013).
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <mixwell/adapt/ensemble/ensemble_tuner.hpp>
#include <mixwell/kernel/ensemble/ensemble_findings.hpp>
#include <mixwell/kernel/ensemble/ensemble_mover.hpp>
#include <mixwell/target/space/coordinates.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Needs no gradient and no scales. Each walker is a chain of the fit, and a transition moves each once.
class ensemble {
 public:
  using settings = ensemble_settings;

  static constexpr const char* name = "ensemble";
  static constexpr bool thread_safe = true;
  /// Wider packs would leave fewer to share among threads, and more often hold both halves.
  static constexpr bool narrow_only = true;

  ensemble() = default;
  explicit ensemble(const ensemble_settings& given) : given_(given) { detail::check_settings(given); }

  [[nodiscard]] std::size_t ensembles() const { return static_cast<std::size_t>(given_.ensembles); }
  [[nodiscard]] std::size_t default_chains(const continuous_target auto& target) const {
    return detail::ensemble_layout(given_, target.space().free_size(), std::nullopt).slots();
  }
  /// Under half of a walker's autocorrelation time. Judging every step of every walker would take longer than
  /// making them, and in 30 dimensions would fill gigabytes.
  [[nodiscard]] static std::int64_t default_thin(const continuous_target auto& target) {
    return 2 * static_cast<std::int64_t>(target.space().free_size());
  }
  [[nodiscard]] std::size_t slots(std::size_t chains, const continuous_target auto& target) const {
    return detail::ensemble_layout(given_, target.space().free_size(), chains).slots();
  }

  template <continuous_view View>
  [[nodiscard]] detail::walker_mover<typename View::number> bind(const View& view) const {
    detail::require_continuous(view.target().space(), name);
    return {given_, {given_, view.dimension(scale::unconstrained), view.place().chains}, view.place()};
  }

  [[nodiscard]] static std::int64_t exchange_interval() { return 1; }

  /// Moves the first half of the walkers, and lays them out for the second, which the run's own pass moves.
  void exchange(auto& population) {
    const auto packs = population.packs();
    const detail::ensemble_layout& layout = packs[0].mover.layout;
    const auto offer = [&](std::size_t half) {
      const detail::partner_rows rows = table_.take(packs, layout, half);
      for (auto& pack : packs) pack.mover.partners = rows;
    };
    if (packs[0].mover.begun) [[likely]] {
      offer(1);
      population.for_each_pack([](auto& pack) { pack.mover.move_half(pack.view, pack.random, 0); });
    } else {
      begin(population);  // the first half waits this once, so that a `history` opens with the starts
    }
    offer(0);
  }

  template <class Mover>
  [[nodiscard]] detail::ensemble_tuner tuner(movers_span<Mover> movers,
                                             std::optional<std::int64_t> /*length*/) const {
    return {movers[0]->differential_scale, !given_.differential_scale};
  }

  template <class Population>
    requires requires(const Population& population) { population.packs(); }
  static void report(const Population& population, findings& found) {
    detail::report_ensembles(population.packs(), found);
  }

  /// Saves nothing, because every `exchange` refills `table_`.
  static void serialize(archive& /*archive*/) {}

 private:
  template <class Population>
  [[gnu::noinline]] void begin(Population& population) const {
    if (given_.scatter > 0)
      population.for_each_pack(
          [&](auto& pack) { pack.mover.scatter(pack.view, pack.random, given_.scatter); });
    const auto packs = population.packs();
    for (auto& pack : packs) {
      pack.view.use(scale::unconstrained);
      pack.mover.begun = true;
    }
    const std::string flat = detail::flat_ensemble(packs[0].mover.layout, Population::number::width,
                                                   [&](std::size_t i) -> auto& { return packs[i].view; });
    detail::require(flat.empty(), "ensemble: the walkers start in ", flat,
                    ". Spread them out with ensemble{{.scatter = 0.01}} or more, or give each of the ",
                    population.slots(), " a start of its own with per_chain, or leave .init out");
  }

  ensemble_settings given_;
  detail::partner_table table_;
};

}  // namespace mixwell::inline MIXWELL_ABI
