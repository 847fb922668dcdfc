// Non-reversible parallel tempering (Syed, Bouchard-Côté, Deligiannidis and Doucet 2021) around any kernel.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/adapt/tempering/ladder_tuner.hpp>
#include <mixwell/kernel/compound/kernel_wrapper.hpp>
#include <mixwell/kernel/random_walk.hpp>
#include <mixwell/kernel/report.hpp>
#include <mixwell/kernel/tempering/ladder_findings.hpp>
#include <mixwell/kernel/tempering/rung_mover.hpp>
#include <mixwell/target/prior.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Rung k has the density prior × likelihood^beta[k]. A target in one part is all likelihood.
struct tempering_settings {
  std::optional<std::int64_t> rungs = {};  ///< 24
  /// The last beta. By default 0, or 0.001 without a proper prior; warm-up raises it if that is improper.
  std::optional<double> hottest = {};
  std::vector<double> inverse_temperatures = {};  ///< every beta, falling from 1, to be used as they are
  std::int64_t swap_every = 1;                    ///< transitions
  std::int64_t keep_every = 0;  ///< rounds of swaps between kept draws of every rung; 0 keeps none
};

/// Each chain has a ladder of hotter copies, which cross between modes and hand their states down.
template <class Kernel = random_walk>
class tempering : public detail::kernel_wrapper<Kernel> {
  static_assert(!detail::exchanging_kernel<Kernel>,
                "tempering cannot go around a kernel whose chains exchange states");

 public:
  using settings = tempering_settings;

  static constexpr const char* name = "tempering";
  /// A wider pack would make more rungs share their tuning.
  static constexpr bool narrow_only = true;

  explicit tempering(Kernel kernel = {}, tempering_settings given = {})
      : detail::kernel_wrapper<Kernel>(std::move(kernel)), given_(std::move(given)) {
    using detail::require;
    const std::vector<double>& beta = given_.inverse_temperatures;
    require(beta.empty() || (!given_.rungs && !given_.hottest),
            "tempering: inverse_temperatures fix the rungs and the hottest, so give those or them");
    const std::int64_t rungs = beta.empty() ? given_.rungs.value_or(24) : std::ssize(beta);
    require(rungs >= 2 && rungs <= 10'000, "tempering: there must be from 2 to 10,000 rungs, got ", rungs);
    rungs_ = static_cast<std::size_t>(rungs);
    for (std::size_t k = 0; k < beta.size(); ++k) {
      require(k == 0 ? beta[k] == 1 : beta[k] >= 0 && beta[k] < beta[k - 1],
              "tempering: inverse_temperatures must fall from 1 to no less than 0, but that of rung ", k,
              " is ", beta[k]);
    }
    if (!beta.empty()) given_.hottest = beta.back();
    const double hottest = given_.hottest.value_or(0);
    require(hottest >= 0 && hottest < 1,
            "tempering: hottest is an inverse temperature, at least 0 and below 1, got ", hottest);
    require(given_.swap_every >= 1 && given_.swap_every <= 1'000'000,
            "tempering: swap_every must be from 1 to a million, got ", given_.swap_every);
    require(given_.keep_every >= 0, "tempering: keep_every must not be negative, got ", given_.keep_every);
  }

  [[nodiscard]] std::size_t slots(std::size_t chains) const { return rungs_ * chains; }
  [[nodiscard]] std::int64_t exchange_interval() const { return given_.swap_every; }

  static void exchange(auto& population) {
    auto& first = population.packs()[0].mover;
    first.swaps.meet(population, first.rungs);
  }

  template <class View>
    requires mover<mover_for<Kernel, View>, View>
  [[nodiscard, gnu::cold]] auto bind(View& view) const {
    using target_type = typename View::target_type;
    static_assert(
        requires { view.log_likelihood(); } && !density_free_target<target_type>,
        "tempering needs a density, or a custom state with total_energy(f)");
    using number = std::remove_cvref_t<decltype(view.log_prior())>;
    detail::rung_mover<mover_for<Kernel, View>, number> bound(get_kernel(), view);
    const std::string_view lack = detail::lack_of_prior(view.target());
    const double hottest = given_.hottest.value_or(lack.empty() ? 0 : 1e-3);
    detail::ladder rungs =
        spaces() ? detail::ladder(rungs_, hottest) : detail::ladder(given_.inverse_temperatures);
    bound.take_temperatures(rungs);
    if (view.place().first_slot > 0) return bound;

    constexpr bool checks_prior = requires { view.target().has_proper_prior(); };
    bound.rungs = std::move(rungs);
    bound.swaps.quantities = view.target().observed();
    bound.swaps.keep_every = given_.keep_every;
    bound.swaps.may_be_improper = !given_.hottest && !(checks_prior && lack.empty());
    if (hottest > 0 || detail::undeclared_prior<target_type>)
      bound.swaps.no_evidence = lack.empty() ? "this ladder stops short of the prior: let it end at 0" : lack;
    return bound;
  }

  template <class Mover>
  [[nodiscard]] detail::ladder_tuner<Kernel, Mover> tuner(movers_span<Mover> movers,
                                                          std::optional<std::int64_t> length) const {
    return {get_kernel(), movers, length, given_.swap_every, spaces()};
  }

  /// The inner kernel speaks for the band that holds the reported chains.
  template <class Mover>
  void report(movers_span<const Mover> movers, findings& found) const {
    const auto band = movers.first(std::min(movers.size(), Mover::packs_in_band(movers[0]->place)));
    using inner = detail::inner_mover<detail::find_inner, const Mover>;
    report_on(get_kernel(), movers_span<inner>(detail::inner_movers<detail::find_inner>(band)), found);
    detail::report_ladder(movers, found);
  }

 private:
  [[nodiscard]] bool spaces() const { return given_.inverse_temperatures.empty(); }
  [[nodiscard]] const Kernel& get_kernel() const { return std::get<0>(this->get_wrapped_kernels()); }

  tempering_settings given_;
  std::size_t rungs_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI
