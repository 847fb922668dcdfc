// What a tempered run tells its fit: the ladder, the evidence, and any doubts about them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <memory>
#include <string_view>
#include <utility>

#include <mixwell/adapt/tempering/ladder.hpp>
#include <mixwell/adapt/tuner.hpp>
#include <mixwell/core/findings.hpp>
#include <mixwell/diagnostics/ladder_report.hpp>
#include <mixwell/diagnostics/stored/mcse.hpp>
#include <mixwell/diagnostics/stored/rhat.hpp>
#include <mixwell/kernel/tempering/stepping_stones.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The standard error of the mean, from whole chains or, if there are under eight, from parts of them. Modes
/// that trade weight slowly leave a faint, long tail of autocorrelation, which a sum over lags cuts off.
template <class Series>
[[nodiscard]] double coarse_error(const Series& series) {
  const Eigen::Index parts = 1 + (7 / series.cols());
  const Eigen::Index length = series.rows() / parts;
  double sum = 0;
  double squares = 0;
  for (Eigen::Index i = 0; i < parts * series.cols(); ++i) {
    double mean = 0;
    for (Eigen::Index row = 0; row < length; ++row)
      mean += series((i % parts * length) + row, i / parts) / static_cast<double>(length);
    sum += mean;
    squares += mean * mean;
  }
  const auto count = static_cast<double>(parts * series.cols());
  // Dividing by count - 3 and not count - 1 gives Student's t, the error over this, a variance of 1.
  return std::sqrt(std::max(0.0, squares - (sum * sum / count)) / (count * (count - 3)));
}

/// To first order, the error of a sum of logs of means is that of the mean of one series: the sum of the
/// relative weights. So its standard error allows for the correlation between rungs that swaps bring.
template <class Mover>
void estimate_log_ratios(movers_span<const Mover> movers, ladder_report& report, bool misses_mass) {
  constexpr std::size_t width = Mover::number::width;
  constexpr double least_rate = 0.01;
  constexpr double least_batches = 20;
  const auto colder = [&](std::size_t slot) -> auto& { return movers[slot / width]->colder; };
  const auto hotter = [&](std::size_t slot) -> auto& { return movers[slot / width]->hotter; };
  report.log_ratios.assign(report.inverse_temperatures.size(), {.reason = "too short: take more draws"});
  report.log_ratios.back() = {.value = 0, .mcse = 0, .reason = ""};
  if (colder(0).batches() < 12) return;
  Eigen::MatrixXd series = Eigen::MatrixXd::Zero(colder(0).batches(), report.chains);
  std::string_view doubt;
  if (std::cmp_less(report.round_trips, report.chains)) doubt = "too few round trips";
  double sum = 0;
  for (std::size_t k = report.swap_rates.size(); k-- > 0;) {
    sum += weigh_stone(colder, width, k + 1, 1, series);
    sum -= weigh_stone(hotter, width, k, -1, series);
    if (report.swap_rates[k] < least_rate) doubt = "neighbouring rungs hardly overlap: use more rungs";
    // A vague gamma prior can have half of its mass there, even though the posterior has none.
    if (misses_mass) doubt = "some of the mass is nearer to a bound than a double can show";
    chain_estimate& ratio = report.log_ratios[k];
    ratio = {sum, std::max(mcse_mean(series), coarse_error(series)), ess_mean(series), rhat(series), doubt};
    if (doubt.empty() && !(ratio.ess >= least_batches))
      ratio.reason = "too short for the error to be trusted: take more draws";
  }
}

template <class Mover>
[[gnu::cold]] void report_ladder(movers_span<const Mover> movers, findings& found) {
  const Mover& first = *movers[0];
  const auto made = std::make_shared<ladder_report>();
  ladder_report& report = *made;
  found.ladder = made;
  report.inverse_temperatures = first.rungs.beta;
  report.round_trips = first.rungs.round_trips;
  report.quantities = first.swaps.quantities;
  report.chains = first.place.chains;
  report.kept = first.swaps.kept;
  report.keeps_draws = first.swaps.keep_every > 0;
  report.no_evidence = first.swaps.no_evidence;
  std::size_t worst = 0;
  for (const auto& gap : first.rungs.gaps) {
    const double rate = report.swap_rates.emplace_back(gap.accepted / std::max(1.0, gap.tried));
    if (rate < report.swap_rates[worst]) worst = report.swap_rates.size() - 1;
    report.barrier += 1 - rate;
  }
  estimate_log_ratios(movers, report, found.misses_mass);

  const std::size_t rungs = first.rungs.beta.size();
  const double hottest = first.rungs.beta.back();
  if (first.rungs.cuts > 0) {
    if (report.no_evidence.empty())
      report.no_evidence =
          "this prior seems flat or improper: in warm-up, the hottest rungs ran off to infinity";
    found.note("The ladder ends at an inverse temperature of ", std::setprecision(3), hottest,
               ", because hotter rungs ran off to infinity in warm-up.");
  }
  found.method += message("\nTempering: ", rungs, " rungs down to ", std::setprecision(3), hottest,
                          "; barrier ", report.barrier, "; ", report.round_trips, " round trips");
  if (report.no_evidence.empty()) found.method += message("; log evidence ", report.log_ratios[0]);

  if (first.rungs.stage != ladder_stage::frozen)
    return;  // the run ended in warm-up, which has its own warning
  if (std::cmp_less(report.round_trips, report.chains)) {
    const bool blocked = report.swap_rates[worst] < 0.1;
    found.warn(
        report.round_trips == 0 ? "The ladder made no round trips" : "The ladder made too few round trips",
        ", so the chains may have missed a mode or its weight. The lowest swap rate is ",
        std::setprecision(2), report.swap_rates[worst], ", between rungs ", worst, " and ", worst + 1,
        blocked ? ": use more rungs, let warm-up space them, or raise .hottest."
                : ": take more draws, or use a kernel that moves further in a transition.");
  } else if (report.barrier > 0.7 * static_cast<double>(rungs - 1)) {
    found.note("Most swaps were rejected. About ", std::ceil(3 * report.barrier),
               " rungs would make more round trips for the same work.");
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
