// Reads and changes the states of live chains from outside.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/run/record.hpp>
#include <mixwell/target/view/initialize.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Pack>
concept continuous_pack = continuous_view<typename Pack::view_type>;

template <continuous_pack Pack>
[[nodiscard]] Eigen::MatrixXd read_state(std::span<const Pack> packs, std::size_t chains) {
  Eigen::MatrixXd state(packs[0].view.values().size(), chains);
  double* to = state.data();
  for (const Pack& pack : packs) {
    for (std::size_t lane = 0; lane < pack.place().reported(); ++lane) {
      for (const auto& value : pack.view.values()) *to++ = value.lane(lane);
    }
  }
  return state;
}

template <class Pack>
[[nodiscard]] auto read_state(std::span<const Pack> packs, std::size_t chains) {
  std::vector<typename Pack::view_type::state_type> states;
  states.reserve(chains);
  for (const Pack& pack : packs) {
    for (std::size_t lane = 0; lane < pack.place().reported(); ++lane)
      states.push_back(pack.view.state(lane));
  }
  return states;
}

/// Only for a `model`, whose density can be evaluated once more with no side effect.
template <class View>
void record_reference_state([[maybe_unused]] const View& view, [[maybe_unused]] run_record& record) {
  if constexpr (requires { view.target().observations(); }) {
    View fresh(view.target(), placement{});
    std::ranges::copy(view.values(), fresh.restart_values().begin());
    record.reference_state = lane_of(view.values(), 0);
    record.reference_log_density = fresh.log_prior().lane(0) + fresh.log_likelihood().lane(0);
  }
}

/// The `.init` that puts chains at `states`, as `read_state` gives them.
[[nodiscard]] std::vector<start> starts_at(const names& all, const auto& states) {
  std::vector<start> starts;
  for (const variable& each : all.variables()) {
    const auto rows =
        states.middleRows(static_cast<Eigen::Index>(each.offset), static_cast<Eigen::Index>(each.size()));
    starts.push_back({each.name, per_chain(rows)});
  }
  return starts;
}

/// Applies `change` to every view, or, if it leaves any chain where it cannot go on, to none.
template <bool MovesStates = true, class Pack>
void change_views(std::span<Pack> packs, auto change) {
  std::vector<typename Pack::view_type> changed;
  changed.reserve(packs.size());
  for (const Pack& pack : packs) {
    change(changed.emplace_back(pack.view));
    if constexpr (continuous_pack<Pack>) {
      require_sound(changed.back(), "The chains are left as they were");
    } else {
      changed.back().recount();
    }
  }
  if constexpr (MovesStates && requires { packs[0].mover.require_states(std::span(changed)); })
    packs[0].mover.require_states(std::span(changed));
  for (std::size_t i = 0; i < packs.size(); ++i) packs[i].view = std::move(changed[i]);
}

template <continuous_pack Pack>
void write_state(std::span<Pack> packs, std::size_t chains, const Eigen::Ref<const Eigen::MatrixXd>& state) {
  const std::size_t size = packs[0].view.values().size();
  require(std::cmp_equal(state.rows(), size) && std::cmp_equal(state.cols(), chains), "the state must be ",
          size, " x ", chains, ", a row per scalar and a column per chain, got ", state.rows(), " x ",
          state.cols());
  change_views(packs, [&](auto& view) {
    const auto values = view.restart_values();
    for (std::size_t lane = 0; lane < view.place().reported(); ++lane) {
      const double* from = &state.coeffRef(0, static_cast<Eigen::Index>(view.place().chain(lane)));
      for (auto& value : values) value.set_lane(lane, *from++);
    }
  });
}

template <class Pack>
void write_state(std::span<Pack> packs, std::size_t chains,
                 const std::vector<typename Pack::view_type::state_type>& states) {
  require(states.size() == chains, "there must be a state for each of the ", chains, " chains, got ",
          states.size());
  change_views(packs, [&](auto& view) {
    for (std::size_t lane = 0; lane < view.place().reported(); ++lane) {
      view.set_state(lane, states[view.place().chain(lane)]);
    }
  });
}

template <target Target>
void require_same_variables(const Target& old, const Target& changed) {
  bool same = old.observed()->variables() == changed.observed()->variables();
  if constexpr (continuous_target<Target>) {
    same = same && old.space().names().all.variables() == changed.space().names().all.variables();
  }
  require(same, "the new target must have the same names and sizes as the old");
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
