// Takes chains through warm-up and their draws, up to a count, a stopping rule or a time limit.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include <mixwell/run/deadline.hpp>
#include <mixwell/run/engine.hpp>
#include <mixwell/run/fit.hpp>
#include <mixwell/run/packing.hpp>
#include <mixwell/run/progress_reporter.hpp>
#include <mixwell/run/stopping.hpp>

namespace mixwell::inline MIXWELL_ABI {

template <target Target, class Kernel, diagnostic... Diagnostics>
class chains;

namespace detail {

struct runner_access;

/// The members of `chains` that move them.
template <target Target, class Kernel, diagnostic... Diagnostics>
class runner {
  using kernel_type = typename packing<Target, Kernel>::kernel_type;

 public:
  using fit_type = fit<Diagnostics...>;
  using policies_type = std::shared_ptr<const std::tuple<Diagnostics...>>;
  static constexpr bool conducted = (conducts_run<Diagnostics> || ...);

  /// At their starts, before any warm-up.
  [[gnu::noinline]] runner(const Target& target, const kernel_type& kernel, policies_type policies,
                           const options& given)
      : settings_(with_chains_of(kernel, target, given)),
        progress_(given.progress),
        policies_(std::move(policies)),
        deadline_(given.time_limit, given.stop, conducted) {
    // Ranks wait for each other after every stretch, and hear of a failure only then.
    if (settings_.ranks.link != nullptr) deadline_.pace(0.25);
    if ((wants_one_thread<Diagnostics> || ...) && !settings_.threads) settings_.threads = 1;
    record_.shape = {target.observed(), settings_.chains};
    if constexpr (requires { kernel.ensembles(); }) record_.shape.ensembles = kernel.ensembles();
    record_.rows = fit_contents<Diagnostics...>::rows_for(record_.shape, *policies_);
    record_.seed = settings_.seed;
    record_.thin = settings_.thin;
    record_.least_ess = settings_.least_ess;
    require(record_.shape.quantities->size() > 0, "every parameter is hidden, so there is nothing to report");
    if (given.mcse.given())
      record_.tolerances =
          given.mcse.for_each(*record_.rows, fit_contents<Diagnostics...>::first_judged(record_));
    const std::int64_t draws = given.draws.value_or(0);
    require_room(draws);
    engine_.emplace(packing<Target, Kernel>::width(target, kernel, settings_.chains), target, kernel,
                    *policies_, record_.shape, settings_, given.init, static_cast<std::size_t>(draws));
  }

  [[nodiscard]] bool warming_up() const {
    return engine_.visit([](const auto& engine) { return engine.warming_up(); });
  }

  /// The time limit counts from `prepare` or `start`. Once it has passed, or a stop has been requested, only
  /// `step` moves the chains.
  [[nodiscard]] bool out_of_time() const { return deadline_.passed(); }
  /// Counts from now. `std::nullopt` lifts the limit.
  void set_time_limit(std::optional<deadline::seconds> limit) { deadline_.set_limit(limit); }

  /// Finishes warm-up, and freezes the tuning.
  [[gnu::noinline]] void warm_up() {
    progress_reporter reporter(progress_, settings_.ranks);
    record_.timed_out = record_.stopped = false;
    while (warming_up()) {
      if (reporter.due(record_.warmup)) tell(reporter, settings_.warmup, false);
      const std::int64_t most = allowed(never);
      if (most == 0) return;
      deadline_.took(tune(most));
    }
  }

  /// `count` transitions in every chain, with no draw kept. Warm-up goes on through them if it has not ended.
  void step(std::int64_t count = 1) {
    run_settings::checked("the number of steps", count, 0, run_settings::most_transitions);
    while (count > 0) count -= warming_up() ? tune(count) : sample(count, never);
  }

  /// Finishes warm-up, and keeps `count` more draws per chain.
  void draw(std::int64_t count) {
    run_settings::checked("the number of draws", count, 0, run_settings::most_transitions / settings_.thin);
    progress_reporter reporter(progress_, settings_.ranks);
    const std::int64_t total = record_.draws + count;
    draw_up_to(total, reporter, total);
    if (reporter.due(record_.draws, true)) tell(reporter, total, true);
  }

  /// Keeps draws until every quantity has R-hat below 1.01, the wanted ESS and the wanted standard error, or
  /// the cap or the time limit is reached.
  [[nodiscard]] fit_type draw_until_converged()
    requires fit_type::judged
  {
    progress_reporter reporter(progress_, settings_.ranks);
    if (!rule_.aims_at(settings_.wanted_ess)) {
      // Draws kept elsewhere are judged in memory, one quantity at a time.
      const double judged =
          (keeps_draws_elsewhere<Diagnostics> || ...) ? sizeof(double) * settings_.chains : 0;
      rule_ = stopping_rule(settings_.wanted_ess, settings_.chains, bytes_per_draw() + judged);
    }
    for (;;) {
      draw_up_to(rule_.next(), reporter, std::nullopt);
      fit_type so_far = result();
      // A look at the time limit must leave the later checks where they would have been.
      stopping_rule rule = rule_;
      bool met = settings_.ranks.leads() && rule.met_by(so_far);
      settings_.ranks.follow_leader(met, rule);
      if (!record_.timed_out) rule_ = rule;
      if (!met && !record_.timed_out && !rule.at_cap(record_.draws)) continue;
      if (reporter.due(record_.draws, true)) tell(reporter, record_.draws, true);
      if (met) return so_far;
      run_record unmet = record_;
      unmet.found.warn(rule.unmet_warning(record_));
      return result(std::move(unmet));
    }
  }

  /// The fit of the draws kept so far. It stays as it is when the chains go on.
  [[nodiscard]] fit_type result() const { return result(record_); }

  void serialize(archive& archive) {
    std::tuple shape{settings_.chains, settings_.thin, record_.rows->size()};
    const auto expected = shape;
    archive(shape);
    if (shape != expected) archive::damaged();
    archive(record_.seed, record_.warmup, record_.draws, record_.warmup_log, record_.log,
            record_.found.warnings, record_.found.notes, since_kept_, rule_);
    if (since_kept_ < 0 || since_kept_ >= settings_.thin) archive::damaged();
    engine_.visit([&](auto& engine) { engine.serialize(archive); });
  }

 private:
  template <target, class, diagnostic...>
  friend class mixwell::chains;
  friend struct runner_access;

  template <class T>
  using engine_at = engine<T, Target, kernel_type, Diagnostics...>;

  [[nodiscard]] double bytes_per_draw() const {
    return (bytes_per_chain_draw(std::get<Diagnostics>(*policies_), record_.shape, settings_.thin) + ...) *
           static_cast<double>(settings_.chains);
  }
  void require_room(std::int64_t draws) const {
    require_memory(bytes_per_draw() * static_cast<double>(draws), "the draws",
                   "keep fewer with .thin, or only ess{} and quantiles{} of them");
  }

  std::int64_t allowed(std::int64_t most) {
    if constexpr (conducted) {
      const auto ask = [&]<class Diagnostic>(const Diagnostic& policy) {
        if constexpr (conducts_run<Diagnostic>) most = policy.between_stretches(most);
      };
      (ask(std::get<Diagnostics>(*policies_)), ...);
    }
    most = deadline_.allowed(most);
    // The shortest stretch that any rank allows, or 1 if any has been told to stop.
    const std::int64_t verdict = settings_.ranks.largest(most == 0 && deadline_.stopped() ? 1 : -most);
    record_.timed_out = verdict >= 0;
    record_.stopped = verdict > 0;
    return std::max<std::int64_t>(0, -verdict);
  }
  std::int64_t tune(std::int64_t most) {
    return engine_.visit([&](auto& engine) { return engine.tune(most, record_); });
  }
  std::int64_t sample(std::int64_t most, std::int64_t first_kept) {
    return engine_.visit([&](auto& engine) { return engine.sample(most, first_kept, settings_.thin); });
  }

  [[gnu::cold, gnu::noinline]] void tell(progress_reporter& reporter, std::optional<std::int64_t> total,
                                         bool last) {
    deadline_.pace();  // so that a slow density does not hold up the next report
    const bool tuning = warming_up() && !last;
    progress now{
        .warming_up = tuning, .done = tuning ? record_.warmup : record_.draws, .total = total, .last = last};
    if (!tuning) now.acceptance = engine_.visit([](const auto& engine) { return engine.acceptance(); });
    if constexpr (fit_type::judged) {
      const double values = reporter.affordable_values();
      if (!tuning && record_.draws > 0 && settings_.ranks.any(values > 0)) {
        const fit_type so_far = result();
        if (values > 0) reporter.measured(fit_access::contents(so_far).rough_ess_per_draw(values));
      }
    }
    if (settings_.ranks.leads()) reporter.show(now, static_cast<double>(rule_.next()), settings_.wanted_ess);
  }

  [[gnu::noinline]] void draw_up_to(std::int64_t total, progress_reporter& reporter,
                                    std::optional<std::int64_t> shown_total) {
    const std::int64_t thin = settings_.thin;
    require_room(total);
    if (total > record_.draws)
      engine_.visit([&](auto& engine) { engine.reserve(static_cast<std::size_t>(total - record_.draws)); });
    warm_up();
    while (record_.draws < total) {
      if (!warming_up() && reporter.due(record_.draws)) tell(reporter, shown_total, false);
      const std::int64_t most = allowed(((total - record_.draws) * thin) - since_kept_);
      if (most == 0) return;
      const std::int64_t count = sample(most, thin - since_kept_);
      deadline_.took(count);
      record_.draws += (since_kept_ + count) / thin;
      since_kept_ = (since_kept_ + count) % thin;
    }
  }

  [[nodiscard, gnu::noinline]] fit_type result(run_record record) const {
    typename fit_type::results_type results{
        typename Diagnostics::result(std::get<Diagnostics>(*policies_), record.shape)...};
    engine_.visit([&](const auto& engine) { engine.report(record, results); });
    record.warming_up = warming_up();
    return {std::move(record), std::move(results)};
  }

  run_settings settings_;
  progress_option progress_;
  policies_type policies_;
  deadline deadline_;
  run_record record_;
  stopping_rule rule_;
  std::int64_t since_kept_ = 0;  // transitions, where the time limit fell between two draws
  typename packing<Target, Kernel>::template one_of<engine_at> engine_;
};

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
