// The chains' last states, in the form that every release reads, and the numbers that tie them to a model.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/run/runner_access.hpp>
#include <mixwell/run/state_access.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

struct saved_states {
  /// For each chain, its log density, after its quantities if some are derived; for a custom state, its
  /// observables and inverse temperature. None if the density is noisy.
  std::vector<double> evidence;
  /// Where the parameters' constraints put one fixed point. This release's own transforms decide that.
  std::vector<double> probe;
  /// Each chain's scalars, on the declared scale; for a custom state, what its `serialize` writes.
  std::vector<std::byte> states;

  void serialize(archive& archive) { archive(evidence, probe, states); }
};

template <class Target>
[[nodiscard]] std::vector<double> probe_of([[maybe_unused]] const Target& target) {
  if constexpr (continuous_target<Target>) {
    const auto& space = target.space();
    const heap_array<lanes<1>> free(space.free_size(),
                                    [](std::size_t i) { return 0.25 + (0.125 * (i % 3)); });
    heap_array<lanes<1>> values(space.size());
    space.constrain(free.data(), values.data());
    return lane_of<lanes<1>>(values, 0);
  }
  return {};
}

/// Worked out afresh, on a copy: a cached density may carry the rounding of many updates.
template <class Pack>
void add_evidence(const Pack& pack, std::vector<double>& evidence) {
  auto view = pack.view;
  view.set_target(pack.view.target());
  if constexpr (continuous_pack<Pack>) view.use(scale::declared);
  for (std::size_t lane = 0; lane < pack.place().reported(); ++lane) {
    if constexpr (!continuous_pack<Pack> || deriving_target<typename Pack::view_type::target_type>) {
      for (const auto& value : view.observables()) evidence.push_back(value.lane(lane));
    }
    if constexpr (continuous_pack<Pack>) {
      evidence.push_back(view.log_prior().lane(lane) + view.log_likelihood().lane(lane));
    } else {
      evidence.push_back(view.target().inverse_temperature());
    }
  }
}

[[nodiscard]] std::vector<double> evidence_of(auto& live) {
  std::vector<double> evidence;
  const auto of_pack = []<class Pack>(const Pack& pack) {
    std::vector<double> own;
    if (pack.place().reported() > 0 && !noisy_view<typename Pack::view_type>) add_evidence(pack, own);
    return own;
  };
  for (const std::vector<double>& own : runner_access::survey(live, of_pack))
    evidence.insert(evidence.end(), own.begin(), own.end());
  return evidence;
}

/// The first place where they differ by more than another compiler's rounding, or else their length.
[[nodiscard]] inline std::size_t first_difference(const std::vector<double>& old,
                                                  const std::vector<double>& now, double slack) {
  if (old.size() != now.size()) return 0;
  const auto alike = [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) < slack + (1e-10 * std::abs(a));
  };
  return static_cast<std::size_t>(std::ranges::mismatch(old, now, alike).in1 - old.begin());
}

template <class Target>
[[nodiscard]] saved_states states_of(auto& live, const Target& target) {
  auto states = live.state();
  archive saving;
  if constexpr (continuous_target<Target>) {
    saving.block(states.data(), static_cast<std::size_t>(states.size()));
  } else {
    saving(states);
  }
  return {evidence_of(live), probe_of(target), std::move(saving).bytes()};
}

[[nodiscard]] std::vector<std::byte> archived(auto& value) {
  archive saving;
  saving(value);
  return std::move(saving).bytes();
}

/// Calls `read(archive)`, which must take all of `bytes`.
void unarchive(std::span<const std::byte> bytes, const auto& read) {
  archive loading(bytes);
  read(loading);
  if (!loading.exhausted()) archive::damaged();
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
