// Live chains: a copyable value that can be stepped by hand, inside an algorithm of the user's own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/run/runner.hpp>
#include <mixwell/run/state_access.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Made by `sampler::start`. A copy goes on with the same random numbers as the original. The members that
/// move them, such as `step` and `draw`, are in runner.hpp.
template <target Target, class Kernel, diagnostic... Diagnostics>
class chains : public detail::runner<Target, Kernel, Diagnostics...> {
  using base = detail::runner<Target, Kernel, Diagnostics...>;
  using base::engine_, base::policies_, base::record_, base::settings_;

 public:
  using base::base;

  /// A column per chain and a row per scalar, hidden ones too, on the declared scale. For a custom state, a
  /// `std::vector` with each chain's.
  [[nodiscard]] auto state() const {
    return engine_.visit(
        [&](const auto& engine) { return detail::read_state(engine.packs(), settings_.chains); });
  }

  /// The rows of `state()` under one name.
  [[nodiscard]] Eigen::MatrixXd state(std::string_view name) const
    requires continuous_target<Target>
  {
    const auto [offset, size] = target().space().names().all.find(name);
    return state().middleRows(static_cast<Eigen::Index>(offset), static_cast<Eigen::Index>(size));
  }

  /// Takes what `state()` gives. A state that a chain cannot start from is an error, and changes nothing.
  template <class State>
    requires(!std::convertible_to<State, std::vector<start>>)
  void set_state(const State& state) {
    engine_.visit([&](auto& engine) { detail::write_state(engine.packs(), settings_.chains, state); });
  }

  /// Changes only the values named, as in `.init`.
  void set_state(const std::vector<start>& values)
    requires continuous_target<Target>
  {
    const detail::start_table table(values, target().space().names().all, settings_.chains);
    engine_.visit([&](auto& engine) {
      detail::change_views(engine.packs(), [&](auto& view) { detail::place_starts(view, table); });
    });
  }

  /// Goes on under another target with the same type and parameters, with the same tuning. Call it too after
  /// changing anything that the target's function refers to.
  void set_target(const Target& changed) {
    detail::require_same_variables(target(), changed);
    engine_.visit([&](auto& engine) {
      detail::change_views<false>(engine.packs(), [&](auto& view) { view.set_target(changed); });
    });
  }

  /// All that it takes to go on to the same bits, for `load` in the same build.
  [[nodiscard]] std::vector<std::byte> save() const {
    archive saving;
    chains(*this).serialize(saving);
    return std::move(saving).bytes();
  }

  /// Continues from `saved`. These chains must be fresh from `prepare`, with the same sampler and options.
  void load(std::span<const std::byte> saved) {
    chains loaded = *this;
    archive loading(saved);
    loaded.serialize(loading);
    if (!loading.exhausted()) archive::damaged();
    *this = std::move(loaded);
  }

  /// The same run under another kernel: the same states, random streams, diagnostics, time limit and `stop`,
  /// with its warm-up to come. A `warmup` left out is as long as that kernel needs. Acceptance rates start
  /// afresh.
  template <class Other>
  [[nodiscard]] chains<Target, Other, Diagnostics...> continued_with(
      const Other& kernel, std::optional<std::int64_t> warmup = {}) const {
    options given{.chains = settings_.chains,
                  .warmup = warmup,
                  .thin = settings_.thin,
                  .seed = settings_.seed,
                  .threads = settings_.threads,
                  .progress = this->progress_};
    const auto states = state();
    if constexpr (continuous_target<Target>)
      given.init = detail::starts_at(target().space().names().all, states);
    chains<Target, Other, Diagnostics...> next(target(), kernel, policies_, given);
    next.deadline_ = this->deadline_;
    next.deadline_.reset_transition_budget();
    next.set_state(states);
    next.take_over(this->result().record(), chains(*this).hand_over(), settings_.wanted_ess);
    return next;
  }

 private:
  template <mixwell::target, class, diagnostic...>
  friend class chains;

  [[nodiscard]] const Target& target() const {
    return engine_.visit([](const auto& engine) -> const Target& { return engine.packs()[0].view.target(); });
  }

  /// Saves or loads what outlasts a kernel.
  void pass_on(archive& archive) {
    engine_.visit([&](auto& engine) {
      for (auto& pack : engine.packs()) {
        if (pack.place().reported() > 0) pack.pass_on(archive);
      }
    });
  }
  [[nodiscard]] std::vector<std::byte> hand_over() && {
    archive saving;
    pass_on(saving);
    return std::move(saving).bytes();
  }
  void take_over(run_record record, std::span<const std::byte> saved, double wanted_ess) {
    archive loading(saved);
    pass_on(loading);
    record.acceptance.clear();
    record.found.parts.clear();
    record.found.note("The kernel was changed after ", record.draws, " draws.");
    record.shape.follow_with(record_.shape);
    record_ = std::move(record);
    settings_.wanted_ess = wanted_ess;
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
