// Checks that a store is continued with the model that wrote it, where the saved states cannot show that.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <ranges>
#include <string>
#include <vector>

#include <mixwell/io/store/fingerprint.hpp>
#include <mixwell/io/store/last_save.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

struct fingerprint_check {
  std::vector<std::byte> reusable_fingerprint;  ///< empty if a new one must be taken
  std::string note, warning;

  void report(findings& messages) const {
    const auto add_once = [](std::vector<std::string>& list, const std::string& text) {
      if (!text.empty() && std::ranges::find(list, text) == list.end()) list.push_back(text);
    };
    add_once(messages.notes, note);
    add_once(messages.warnings, warning);
  }
};

/// Throws if the fingerprints differ and nothing in `stamp` explains that.
[[nodiscard]] inline fingerprint_check check_fingerprint(const last_save& last, model_probe probe,
                                                         const std::string& stamp) {
  const manifest& run = last.run();
  const auto bytes = last.opaque("model", run.model, run.model.stamp);
  if (!bytes) {
    return {{},
            message("The store had no fingerprint of its model, so its first ", run.record.draws,
                    " draws were not checked against the current data."),
            {}};
  }
  model_fingerprint saved;
  unarchive(*bytes, [&](archive& loading) { loading(saved); });
  if (saved.is_repeatable == 0) {
    return {
        {},
        "The stored draws were not checked against the current data, because the model's functions gave "
        "different results for one seed. Draw random numbers only from the generator that they are given.",
        {}};
  }

  const model_fingerprint current = repeat_probe(probe, saved);
  const bool is_same_build = run.model.stamp.starts_with(stamp.substr(0, stamp.find('\n') + 1));
  const bool is_same_stamp = run.model.stamp == stamp;
  std::string difference;
  if (saved.start_bytes != current.start_bytes) {
    difference = message("the start of the custom state had ", saved.start_bytes, " bytes and now has ",
                         current.start_bytes);
  } else if (!saved.target.matches(current.target)) {
    difference = saved.state.empty() ? "the start of the custom state has other observables"
                                     : "the noisy density gives other estimates for the same state and seed";
  }
  const bool is_refused = difference.empty() ? is_same_stamp : is_same_build;
  if (difference.empty() && !saved.transitions.matches(current.transitions))
    difference =
        "the kernel, which defines this target's distribution, gives other draws for the same state and seed";
  if (difference.empty()) return {is_same_stamp ? *bytes : std::vector<std::byte>(), {}, {}};
  if (is_refused) {
    last.refuse_store("cannot go on: the model or its data have changed, for ", difference,
                      ". If the distribution is the same, delete its file ",
                      manifest::resume_key("model", run.saves));
  }
  return {
      {},
      {},
      message("The first ", run.record.draws, " draws may be of another model or other data: ", difference,
              ". ", is_same_build ? "The new kernel type" : "The new release or instruction set",
              " may be the only cause. If the data have changed, use another store path.")};
}

/// Recomputes the derived quantities of the latest stored draws, because an indicator that has changed is
/// often the same at every saved state. `derive(row)` reads a row's parameters and overwrites the rest.
inline void check_derived_quantities(const last_save& last, bool is_same_build,
                                     function_ref<std::vector<double>&> derive) {
  const manifest& run = last.run();
  const names& quantities = *run.record.shape.quantities;
  const bool has_hidden_parameter =
      !std::ranges::equal(run.parameters, quantities.variables() | std::views::take(run.parameters.size()));
  if (last.get_reader() == nullptr || has_hidden_parameter) return;
  std::size_t parameter_count = 0;
  for (const variable& parameter : run.parameters) parameter_count += parameter.size();

  constexpr std::size_t max_draws = 1024;
  constexpr std::size_t max_values = 1 << 20;
  const std::size_t draw_limit = std::min(max_draws, max_values / (run.chains() * quantities.size()));
  const auto draw_count = std::min<std::int64_t>(run.record.draws, draw_limit);
  if (draw_count == 0) return;
  std::vector<Eigen::MatrixXd> stored;
  std::vector<double> scales;
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    const auto values = stored.emplace_back(last.get_reader()->latest(i, draw_count)).array();
    scales.push_back(values.isFinite().select(values.abs(), 0).maxCoeff());
  }
  // A quantity that is zero up to rounding has no scale of its own.
  const double rounding_error =
      (1e-12 * *std::max_element(scales.begin(), scales.begin() + parameter_count)) +
      (is_same_build ? 0 : 1e-8);

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  std::vector<double> row(quantities.size());
  for (Eigen::Index draw = 0; draw < stored[0].size() && std::chrono::steady_clock::now() < deadline;
       ++draw) {
    for (std::size_t i = 0; i < parameter_count; ++i) row[i] = stored[i](draw);
    derive(row);
    for (std::size_t i = parameter_count; i < row.size(); ++i) {
      if (first_difference({stored[i](draw)}, {row[i]}, (1e-8 * scales[i]) + rounding_error) > 0) continue;
      last.refuse_store("cannot go on: the model or its data have changed, for at draw ",
                        run.record.draws - draw_count + (draw % draw_count) + 1, " of chain ",
                        (draw / draw_count) + 1, ", ", quantities.label(i), " was ", std::setprecision(12),
                        stored[i](draw), " and is now ", row[i]);
    }
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
