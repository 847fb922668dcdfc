// One call of `run` on a store: takes up the last save, if there is one, and saves as the chains go.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/io/store/model_check.hpp>
#include <mixwell/io/store/model_probe.hpp>
#include <mixwell/io/store/session.hpp>
#include <mixwell/io/store/stamps.hpp>
#include <mixwell/kernel/report.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Chains, class Target, class Kernel, class... Diagnostics>
class conductor final : public store_session {
  using fit_type = typename Chains::fit_type;

 public:
  /// `attach(session)` gives the diagnostics, with the store among them tied to the session.
  conductor(const store_directory& directory, manifest run, const row_block& tail, const Target& target,
            const Kernel& kernel, const store_settings& wishes, const auto& attach)
      : store_session(directory, std::move(run), tail),
        target_(target),
        kernel_(kernel),
        policies_(std::make_shared<const std::tuple<Diagnostics...>>(attach(*this))),
        ranks_(directory.ranks()),
        clock_(wishes.save_every, writer().run().saves > 0) {}

  [[nodiscard]] fit_type begin(options given) {
    given.seed = writer().run().record.seed;
    live_ = std::make_unique<Chains>(target_, kernel_, policies_, given);
    writer().run().record.shape.ensembles = record().shape.ensembles;
    writer().run().segments = {segment(given, 0)};
    return go_on(given);
  }

  [[nodiscard]] fit_type resume(const last_save& last, const options& settled) {
    const manifest& old = last.run();
    // First, because the user's functions may index a saved custom state of another size out of bounds.
    fingerprint_check model_check;
    if constexpr (needs_fingerprint<Target>) {
      const auto probe = make_probe();
      model_check = check_fingerprint(last, model_probe(&probe), make_fingerprint_stamp<Kernel>());
      fingerprint_ = std::move(model_check.reusable_fingerprint);
    }
    place(last, settled, old.segments.size() - 1, old.segments.back().warmup);
    const stamps now = stamps_of(*live_, target_, kernel_, *policies_);
    const stamps saved{old.sampler.stamp, old.diagnostics.stamp};
    if constexpr (deriving_target<Target>) check_stored_draws(last, is_same_build(saved, now));
    const bool same_stamps = saved.sampler == now.sampler && saved.diagnostics == now.diagnostics;
    const bool other_warmup =
        old.record.warming_up && settled.warmup && settled.warmup != old.segments.back().warmup;
    if (same_stamps && !other_warmup &&
        load(last.opaque("sampler", old.sampler, now.sampler),
             [&](archive& bytes) { live_->serialize(bytes); })) {
      if (record().draws != old.record.draws) archive::damaged();
      record().found.divergences = old.segments.back().earlier_divergences;
      model_check.report(record().found);
      return go_on(settled);
    }

    place(last, settled, old.segments.size(), settled.warmup);
    const bool carried = load(last.opaque("diagnostics", old.diagnostics, now.diagnostics),
                              [&](archive& bytes) { serialize_diagnostics(bytes); });
    if (!carried) place(last, settled, old.segments.size(), settled.warmup);
    take_over(old.record);
    model_check.report(record().found);
    if (!carried && sizeof...(Diagnostics) > 1 && old.record.draws > 0) {
      record().found.note("Diagnostics other than the store cover only the draws after ", old.record.draws,
                          ".");
    }
    if (fit_type stored = as_stored(old); suffices(stored, settled)) return stored;
    std::string cause = same_stamps ? "no usable saved tuning" : what_changed(saved, now);
    if (other_warmup) cause = "another .warmup";
    record().found.note("After ", old.record.draws, " draws the run went on from its saved states, with ",
                        cause, ", and so with a fresh warm-up and new random numbers.");
    writer().run().segments.push_back(segment(settled, old.record.draws));
    return go_on(settled);
  }

  std::int64_t between_stretches(std::int64_t most) override {
    // A run that is told to stop may soon be killed, so it saves before it judges its draws.
    if (ranks_.any((ranks_.leads() && clock_.due()) || (judging_ && live_->out_of_time())))
      clock_.time([&] { save(nullptr); });
    const std::int64_t room = writer().make_room(record().draws);
    return live_->warming_up() ? most : std::min(most, room * record().thin);
  }

 private:
  [[nodiscard]] run_record& record() { return runner_access::record(*live_); }

  [[nodiscard]] run_segment segment(const options& given, std::int64_t draws) {
    return {draws + 1, name_of(kernel_), std::string(version), given.warmup, record().found.divergences};
  }

  [[nodiscard]] auto make_probe() const {
    return [this](fingerprint_builder& builder) { probe_model(target_, kernel_, builder); };
  }

  void update_fingerprint() {
    if (!fingerprint_.empty() || !ranks_.leads()) return;
    std::vector<double> state;
    if constexpr (continuous_target<Target>)
      state =
          runner_access::with_packs(*live_, [](auto packs) { return lane_of(packs[0].view.values(), 0); });
    const auto probe = make_probe();
    model_fingerprint fingerprint = take_fingerprint(model_probe(&probe), std::move(state));
    fingerprint_ = archived(fingerprint);
    writer().run().model.stamp = make_fingerprint_stamp<Kernel>();
  }

  void check_stored_draws(const last_save& last, bool has_same_build) {
    runner_access::with_packs(*live_, [&]<class Pack>(std::span<Pack> /*packs*/) {
      typename Pack::view_type view(target_, placement{});
      const auto derive = [&](std::vector<double>& row) {
        const auto values = view.restart_values();
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = row[i];
        row = lane_of(view.observables(), 0);
      };
      check_derived_quantities(last, has_same_build, function_ref<std::vector<double>&>(&derive));
    });
  }

  /// Each later segment has a seed of its own, so that no random number is used twice.
  void place(const last_save& last, options settled, std::size_t index, std::optional<std::int64_t> warmup) {
    if (index > 0) settled.seed = subkey(~last.run().record.seed, index);
    settled.warmup = warmup;
    const bool to_be_loaded = index < last.run().segments.size();
    live_ = std::make_unique<Chains>(
        last.chains_at_states<Chains>(target_, kernel_, policies_, settled, to_be_loaded));
    record().shape.follow_with(last.run().record.shape);
    writer().run().record.shape.ensembles = record().shape.ensembles;
  }

  [[nodiscard]] static bool load(const std::optional<std::vector<std::byte>>& bytes, const auto& read) {
    if (!bytes) return false;
    try {
      unarchive(*bytes, read);
      return true;
    } catch (const std::runtime_error&) {  // sound bytes, from a sampler that its stamp did not tell apart
      return false;
    }
  }

  void serialize_diagnostics(archive& archive) {
    runner_access::with_packs(*live_, [&](auto packs) {
      for (auto& pack : packs) {
        if (pack.place().reported() > 0) archive(pack.accumulators);
      }
    });
  }

  void take_over(const run_record& old) {
    run_record& now = record();
    std::tie(now.seed, now.warmup, now.draws) = std::tie(old.seed, old.warmup, old.draws);
    std::tie(now.warmup_log, now.log) = std::tie(old.warmup_log, old.log);
    now.found.warnings = old.found.warnings;
    now.found.notes = old.found.notes;
    now.found.divergences = old.found.divergences;
  }

  /// The fit of the stored draws, which a kernel that has yet to move has no part in.
  [[nodiscard]] fit_type as_stored(const manifest& old) {
    const fit_type fresh = live_->result();
    run_record stored = record();
    stored.acceptance = old.record.acceptance;
    stored.vector_width = old.record.vector_width;
    stored.parameter_count = fresh.record().parameter_count;
    stored.structural_rows = fresh.record().structural_rows;
    stored.found.parts = old.record.found.parts;
    stored.found.method = old.record.found.method;
    stored.found.dynamics = old.record.found.dynamics;
    stored.found.ladder = old.record.found.ladder;
    return {std::move(stored), {fresh.template get<Diagnostics>()...}};
  }

  [[nodiscard]] static bool suffices(const fit_type& stored, const options& given) {
    if (given.draws) return *given.draws <= stored.record().draws;
    stopping_rule rule(run_settings(given).wanted_ess, stored.record().shape.chains, 0);
    return given.ranks.any(given.ranks.leads() && rule.met_by(stored));
  }

  [[nodiscard]] fit_type go_on(const options& given) {
    stamps now = stamps_of(*live_, target_, kernel_, *policies_);
    writer().run().sampler.stamp = std::move(now.sampler);
    writer().run().diagnostics.stamp = std::move(now.diagnostics);
    if constexpr (needs_fingerprint<Target>) update_fingerprint();
    judging_ = !given.draws;
    if (given.draws) live_->draw(std::max<std::int64_t>(0, *given.draws - record().draws));
    fit_type fit = given.draws ? live_->result() : live_->draw_until_converged();
    save(&fit.record());
    return fit;
  }

  /// `final` is the record of the fit that ends the run.
  void save(const run_record* final) {
    const run_record told = live_->result().record();
    manifest& run = writer().run();
    run.ended = final != nullptr;
    run.ending.clear();
    if (run.ended)
      run.ending.assign(final->found.warnings.begin() + std::ssize(told.found.warnings),
                        final->found.warnings.end());
    saved_states states = states_of(*live_, target_);
    if (!ranks_.leads()) return;
    archive diagnostics;
    serialize_diagnostics(diagnostics);
    writer().save(told, {archived(states), archived(*live_), std::move(diagnostics).bytes(), fingerprint_});
  }

  const Target& target_;
  const Kernel& kernel_;
  typename Chains::policies_type policies_;
  team ranks_;
  save_clock clock_;
  std::unique_ptr<Chains> live_;
  std::vector<std::byte> fingerprint_;
  bool judging_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
