// Looks for the peaks of a density by waves of climbs, and makes a first proposal of them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include <mixwell/adapt/proposal/scout.hpp>
#include <mixwell/adapt/proposal/student_mixture.hpp>
#include <mixwell/adapt/tuner.hpp>
#include <mixwell/core/findings.hpp>
#include <mixwell/core/if_used.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// What the search has to tell the user.
struct terrain {
  std::size_t climbs = 0, peaks = 0;  ///< the latter counts the highest, and other confirmed maxima
  std::size_t fruitless = 0;          ///< climbs since the last that found a higher peak
  std::size_t cut_short = 0;          ///< 1 if the search ended before it was satisfied

  template <class = if_used>
  [[gnu::cold]] void report(findings& found) const {
    if (peaks < 2 && cut_short == 0) return;
    const std::string seen =
        message("In warm-up, ", climbs, " climbs ended at ", peaks, " different places. ");
    if (cut_short != 0) {
      found.warn(seen,
                 "The search was cut short while it was still finding higher ones, so the draws "
                 "may miss the main mode. Allow a longer warm-up, give a start with .init, or use "
                 "tempering.");
    } else if (expects_unseen_mode()) {
      found.warn(seen,
                 "So many local modes suggest others that were not found, and the draws may miss the "
                 "main one. Compare with tempering.");
    } else {
      found.note(seen, "The draws weigh those by their mass.");
    }
  }

 private:
  /// After n optimizer runs that found w modes, their expected number is w (n - 1) / (n - w - 2) (Boender and
  /// Rinnooy Kan 1987). This asks whether that is at least w + 1.
  [[nodiscard]] bool expects_unseen_mode() const { return climbs <= ((peaks + 1) * (peaks + 1)) + 1; }
};

/// The first wave starts from the chains. If it shows that there is more than one peak, later waves hop from
/// the highest (Wales and Doye 1997), until enough have found none higher.
template <class Mover>
class peak_search {
 public:
  void begin_wave(movers_span<Mover> movers) const {
    for (Mover* mover : movers) {
      const placement& place = mover->tuning.place;
      mover->scout = {.task = errand::climb,
                      .wanted_climbers = place.first_slot < most_at_once ? place.slots : 0};
      if (!peaks_.empty()) mover->scout.base = peaks_[0];
    }
  }

  /// Whether the search has ended, as it must if there is no time left.
  [[gnu::cold]] bool pool(movers_span<Mover> movers, bool time_left) {
    std::vector<climber<>*> wave;
    for (Mover* mover : movers) {
      for (climber<>& each : mover->scout.climbers) wave.push_back(&each);
    }
    if (!time_left) std::ranges::for_each(wave, &climber<>::stop);
    const std::vector<peak> peaks = with_wave(wave);
    if (time_left && (wave.empty() || !std::ranges::all_of(wave, &climber<>::finished))) return false;
    if (peaks.empty()) return true;

    const bool higher = peaks_.empty() || peaks[0].height > peaks_[0].height + 1;
    peaks_ = peaks;
    seen_.climbs += wave.size();
    seen_.fruitless = higher ? 0 : seen_.fruitless + wave.size();
    seen_.peaks =
        1 + static_cast<std::size_t>(std::count_if(peaks.begin() + 1, peaks.end(),
                                                   [](const peak& each) { return each.is_confirmed; }));
    const bool has_other_ends =
        std::any_of(peaks.begin() + 1, peaks.end(), [](const peak& each) { return !each.walled; });
    const bool satisfied = has_other_ends ? seen_.fruitless >= 8 : seen_.climbs >= 4;
    const bool ended = satisfied || !time_left || seen_.climbs >= 6 * std::max<std::size_t>(8, wave.size());
    seen_.cut_short = !satisfied && has_other_ends ? 1 : 0;
    if (!ended) begin_wave(movers);
    return ended;
  }

  [[nodiscard]] bool found_any() const { return !peaks_.empty(); }
  [[nodiscard]] const terrain& seen() const { return seen_; }

  /// Laplace's masses are rough, so every peak that could matter gets enough draws to be weighed properly.
  [[nodiscard, gnu::cold]] student_mixture<> mixture() const {
    constexpr double negligible = 20;
    const peak& heaviest = *std::ranges::max_element(peaks_, {}, &peak::log_mass);
    std::vector<student_mixture<>::part> parts;
    for (const peak& each : peaks_) {
      const double deficit = heaviest.log_mass - each.log_mass;
      if (std::min(deficit, peaks_[0].height - each.height) < negligible)
        parts.push_back({each.shape, 0.1 + std::exp(-deficit)});
    }
    return {parts, heaviest.shape};
  }

  void serialize(archive& archive) { archive(peaks_, seen_); }

 private:
  static constexpr std::size_t most_at_once = 32;

  /// The distinct peaks, the highest first. It stops climbs that are on their way up one, or going nowhere.
  [[nodiscard]] std::vector<peak> with_wave(std::vector<climber<>*> wave) const {
    std::vector<peak> peaks = peaks_;
    for (auto next = wave.begin(); next != wave.end(); ++next) {
      std::iter_swap(next, std::ranges::max_element(next, wave.end(), {}, &climber<>::height));
      climber<>& each = **next;
      const bool known = std::ranges::any_of(peaks, [&](const peak& found) { return found.holds(each); });
      if (known || (!peaks.empty() && each.hopeless(peaks[0].height))) each.stop();
      if (known || !each.finished()) continue;
      const peak found(each, static_cast<double>(each.point().size()));
      const auto lower = [&](const peak& other) { return other.height < found.height; };
      if (std::isfinite(found.log_mass)) peaks.insert(std::ranges::find_if(peaks, lower), found);
    }
    return peaks;
  }

  std::vector<peak> peaks_;
  terrain seen_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
