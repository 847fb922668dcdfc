// What an ensemble has to tell: walkers that are stuck or astray, and ensembles that have gone flat.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <mixwell/adapt/ensemble/walker_tally.hpp>
#include <mixwell/core/findings.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/core/listing.hpp>
#include <mixwell/kernel/ensemble/ensemble_span.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Among hundreds of walkers, one or two that never join the rest hardly raise R-hat, yet bias every mean.
template <class = if_used>
void doubt_walkers(const walker_totals& totals, std::size_t dimension, findings& found) {
  const std::vector<double>& moves = totals.moves;
  const std::vector<double>& heights = totals.heights;
  const double usual_moves = median_of(moves);
  if (usual_moves < 50) return;  // too soon to tell, and R-hat says so
  const double usual_height = median_of(heights);
  std::vector<double> distances = heights;
  for (double& each : distances) each = std::abs(each - usual_height);
  const double floor =
      usual_height - std::max(1 + (3 * log_density_spread(dimension)), 10 * median_of(distances));
  listing stuck;
  listing astray;
  for (std::size_t slot = 0; slot < moves.size(); ++slot) {
    if (moves[slot] < usual_moves / 10) {
      stuck.add(std::to_string(slot + 1));
    } else if (heights[slot] < floor) {
      astray.add(std::to_string(slot + 1));
    }
  }
  const auto subject = [](const listing& all) {
    return all.count() == 1 ? message("Walker ", all.text(), " is") : message("Walkers ", all.text(), " are");
  };
  if (stuck.count() > 0) {
    found.warn(subject(stuck),
               " stuck, with under a tenth of the usual acceptance rate. Look there for a narrow "
               "peak or neck, and reparameterise, or start elsewhere with .init and scatter.");
  }
  if (astray.count() > 0) {
    found.warn(subject(astray),
               " stuck away from the rest, at a much lower density. If that is a mode that "
               "matters, use tempering; if not, start at the main one with .init and scatter.");
  }
}

template <class = if_used>
void describe_ensembles(const ensemble_layout& layout, std::size_t chains, findings& found) {
  found.method += message("\nThe chains are walkers: ", layout.ensembles,
                          layout.ensembles == 1 ? " ensemble of " : " ensembles of ", layout.walkers);
  if (chains < layout.slots()) {
    found.note("The fit has only ", chains, " of the ", layout.slots(),
               " walkers. Leave .chains out to use the draws of all.");
  }
  if (std::min(chains, layout.ensembles) == 1)
    found.note("With one ensemble, R-hat cannot show that it has gathered in one mode of several.");
}

template <class Pack>
void doubt_span(std::span<const Pack> packs, findings& found) {
  using view_type = typename Pack::view_type;
  for (const Pack& pack : packs) {
    // Straight after `set_target` the views are on the declared scale, where a simplex is always flat.
    const bool transformed = pack.view.position().data() != pack.view.values().data();
    if (!transformed && !view_type::target_type::space_type::unconstrained) return;
    for (const auto& coordinate : pack.view.position()) {
      if (!any(pack.view.live() & !(abs(coordinate) < 1e300))) continue;
      found.warn("Walkers have run off to infinity, so the density is probably improper.");
      return;
    }
  }
  const std::string flat = flat_ensemble(packs[0].mover.layout, view_type::number::width,
                                         [&](std::size_t i) -> const auto& { return packs[i].view; });
  if (!flat.empty()) {
    found.warn("The walkers have collapsed into ", flat,
               ". Check that the density is proper, or start nearer the mode.");
  }
}

template <class Pack>
[[gnu::noinline]] void report_ensembles(std::span<const Pack> packs, findings& found) {
  const ensemble_layout& layout = packs[0].mover.layout;
  describe_ensembles(layout, packs[0].place().chains, found);
  const walker_totals totals(packs.size(), [&](std::size_t i) -> const auto& { return packs[i].mover; });
  if (totals.transitions == 0) return;
  for (std::size_t kind = 0; kind < walker_move_names.size(); ++kind) {
    if (totals.tried[kind] > 0)
      found.parts.push_back({walker_move_names[kind], totals.taken[kind] / totals.tried[kind]});
  }
  doubt_walkers(totals, layout.dimension, found);
  doubt_span(packs, found);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
