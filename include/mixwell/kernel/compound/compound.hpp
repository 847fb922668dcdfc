// What every kernel made of other kernels shares: binding, tuning, saving and reporting them.
//
// A schedule says which parts step when. Each pack has a copy, with
//   take(parts, view, random, phase)  one transition, by calling `take` on elements of the tuple `parts`;
//   warm_up_share(i)                  the mean number of steps of part i in a transition of warm-up;
//   most_steps()                      the most steps that one part takes in a transition.
// In warm-up it must give every pack the same steps, so that tuners pool like with like.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include <mixwell/adapt/nested_tuner.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/kernel/compound/kernel_wrapper.hpp>
#include <mixwell/kernel/compound/part.hpp>
#include <mixwell/kernel/report.hpp>
#include <mixwell/simd/across_lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Schedule, class... Parts>
struct compound_mover {
  std::tuple<Parts...> parts;
  Schedule schedule;
  std::size_t reported;  ///< lanes

  template <class View, class Phase>
  transition<typename View::number> step(View& view, generator_for<View>& random, Phase phase) {
    return schedule.take(parts, view, random, phase);
  }

  void serialize(archive& archive) { archive(parts, schedule); }
};

template <std::size_t Index>
struct find_part {
  auto& operator()(auto& outer) const { return std::get<Index>(outer.parts).mover; }
};

/// Calls each part's tuner when that part has taken the steps that the tuner asked for.
template <class Mover, class Indices, class... Kernels>
class compound_tuner;

template <class Mover, std::size_t... I, class... Kernels>
class compound_tuner<Mover, std::index_sequence<I...>, Kernels...> {
 public:
  compound_tuner(const std::tuple<Kernels...>& kernels, movers_span<Mover> movers,
                 std::optional<std::int64_t> length)
      : tuners_({std::get<I>(kernels), movers, share_of(length, movers[0]->schedule.warm_up_share(I))}...),
        idle_{(movers[0]->schedule.warm_up_share(I) == 0)...} {}

  std::int64_t pool(movers_span<Mover> movers) { return std::min({pool_part<I>(movers)...}); }
  [[nodiscard]] bool settled() const { return ((idle_[I] || std::get<I>(tuners_).settled()) && ...); }
  [[nodiscard]] bool steady() const { return ((idle_[I] || std::get<I>(tuners_).steady()) && ...); }
  [[nodiscard]] bool wants_more() const { return ((!idle_[I] && std::get<I>(tuners_).wants_more()) || ...); }
  void take_charge(movers_span<Mover> movers, std::optional<std::int64_t> length) {
    const auto& schedule = movers[0]->schedule;
    ((idle_[I] ? void()
               : std::get<I>(tuners_).take_charge(movers, share_of(length, schedule.warm_up_share(I)))),
     ...);
  }
  void freeze(movers_span<Mover> movers) { (std::get<I>(tuners_).freeze(movers), ...); }

  void serialize(archive& archive) { archive(tuners_, due_); }

 private:
  static std::optional<std::int64_t> share_of(std::optional<std::int64_t> length, double share) {
    if (!length) return length;
    return static_cast<std::int64_t>(std::clamp(static_cast<double>(*length) * share, 1.0, 0x1p60));
  }

  template <std::size_t Index>
  std::int64_t pool_part(movers_span<Mover> movers) {
    if (idle_[Index]) return never;
    const std::int64_t taken = std::get<Index>(movers[0]->parts).tuning_steps;
    if (taken >= due_[Index]) due_[Index] = taken + std::get<Index>(tuners_).pool(movers);
    return 1 + ((due_[Index] - taken - 1) / movers[0]->schedule.most_steps());
  }

  std::tuple<nested_tuner<find_part<I>, Kernels, Mover>...> tuners_;
  std::array<bool, sizeof...(I)> idle_;
  std::array<std::int64_t, sizeof...(I)> due_{};
};

/// Empty findings for a part to fill, with the flags of `found` that keep a warning from being repeated.
[[nodiscard]] inline findings make_part_findings(const findings& found) {
  findings own;
  own.misses_mass = found.misses_mass;
  return own;
}

/// Adds a part's acceptance, and what it has found itself, under a name that no other part has.
template <class = if_used>
[[gnu::cold]] void add_part(findings& found, const std::string& name, double rate, findings own) {
  std::string unique = name;
  const auto same = [&](const part_acceptance& other) { return other.name == unique; };
  for (int copy = 2; std::any_of(found.parts.begin(), found.parts.end(), same); ++copy)
    unique = name + " " + std::to_string(copy);
  found.parts.push_back({unique, rate});
  for (const auto& inner : own.parts) found.parts.push_back({unique + "/" + inner.name, inner.rate});
  for (auto& warning : own.warnings) found.warnings.push_back(std::move(warning));
  for (auto& note : own.notes) found.notes.push_back(std::move(note));
  found.method += own.method;
  found.divergences += own.divergences;
  found.misses_mass = found.misses_mass || own.misses_mass;
  if (!found.dynamics) found.dynamics = std::move(own.dynamics);
}

template <class Schedule, class... Kernels>
class compound : public kernel_wrapper<Kernels...> {
  static_assert(sizeof...(Kernels) > 0, "a kernel made of others needs at least one of them");
  static_assert(!(exchanging_kernel<Kernels> || ...),
                "a kernel whose chains exchange states cannot be a part of another: put it outermost");
  using indices = std::index_sequence_for<Kernels...>;

 public:
  explicit compound(Schedule schedule, Kernels... kernels)
      : kernel_wrapper<Kernels...>(std::move(kernels)...), schedule_(std::move(schedule)) {}

  [[nodiscard]] const std::tuple<Kernels...>& kernels() const { return this->get_wrapped_kernels(); }
  /// False for a part whose weight is zero.
  [[nodiscard]] bool takes(std::size_t part) const { return schedule_.warm_up_share(part) > 0; }

  template <class View>
    requires(mover<mover_for<Kernels, View>, View> && ...)
  [[nodiscard]] auto bind(View& view) const {
    using bound = compound_mover<Schedule, part<mover_for<Kernels, View>, typename View::number>...>;
    return std::apply(
        [&](const Kernels&... each) {
          return bound{{part<mover_for<Kernels, View>, typename View::number>{make_mover(each, view)}...},
                       schedule_,
                       view.place().reported()};
        },
        kernels());
  }

  template <class Mover>
  [[nodiscard]] compound_tuner<Mover, indices, Kernels...> tuner(movers_span<Mover> movers,
                                                                 std::optional<std::int64_t> length) const {
    return {kernels(), movers, length};
  }

  template <class Mover>
  void report(movers_span<const Mover> movers, findings& found) const {
    [&]<std::size_t... I>(std::index_sequence<I...>) { (report_part<I>(movers, found), ...); }(indices{});
  }

 private:
  template <std::size_t Index, class Mover>
  void report_part(movers_span<const Mover> movers, findings& found) const {
    double accepted = 0;
    double steps = 0;
    for (const Mover* mover : movers) {
      accepted += sum_of_lanes(std::get<Index>(mover->parts).accepted, mover->reported);
      steps += sum_of_lanes(std::get<Index>(mover->parts).steps, mover->reported);
    }
    findings own = make_part_findings(found);
    using inner = inner_mover<find_part<Index>, const Mover>;
    report_on(std::get<Index>(kernels()), movers_span<inner>(inner_movers<find_part<Index>>(movers)), own);
    add_part(found, name_of(std::get<Index>(kernels())), accepted / steps, std::move(own));
  }

  Schedule schedule_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
