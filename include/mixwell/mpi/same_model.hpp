// Notices ranks that were given different data, whose results would otherwise be mixed in silence.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <vector>

#include <mixwell/core/team.hpp>
#include <mixwell/io/store/states.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// What this rank's own target makes of the first chain's state. Nothing, if that is noisy.
template <class View>
[[nodiscard]] std::vector<double> own_verdict([[maybe_unused]] const View& started) {
  if constexpr (!continuous_view<View>) {
    View view = started;
    view.set_target(started.target());
    return lane_of(view.observables(), 0);
  } else if constexpr (noisy_view<View>) {
    return {};
  } else {
    View view(started.target(), placement{});
    std::ranges::copy(started.values(), view.restart_values().begin());
    return {view.log_prior().lane(0) + view.log_likelihood().lane(0)};
  }
}

/// The slack is for a likelihood whose own threads add its terms in any order.
inline void require_same_model(team ranks, const std::vector<double>& own) {
  std::vector<double> leaders = own;
  ranks.follow_leader(leaders);
  require(leaders.size() == own.size(), "mpi: every rank must have the same observables");
  const std::size_t at = first_difference(leaders, own, 1e-6);
  if (at == own.size()) return;
  refuse("mpi: every rank must have the same model and all of its data, but the first chain's start gives ",
         std::setprecision(12), own[at], " here and ", leaders[at], " on rank 0");
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
