// A manifest as JSON. One list of its fields serves for writing and for reading.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include <mixwell/core/dynamics.hpp>
#include <mixwell/diagnostics/ladder_report.hpp>
#include <mixwell/io/store/manifest.hpp>
#include <mixwell/run/options.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

using json = nlohmann::json;

// These names are part of the format. A later release may add to them, but must read a store that lacks its
// additions.
void each_field(variable& x, auto field) { field("name", x.name), field("shape", x.shape); }
void each_field(stored_array& x, auto field) {
  each_field(x.declared, field);
  field("node", x.node), field("block_shape", x.block_shape), field("statistic", x.statistic);
  field("first_chunk", x.first_chunk), field("full_sums", x.full_sums), field("tail_sums", x.tail_sums);
  field("sharded", x.sharded);
}
void each_field(run_segment& x, auto field) {
  field("first_draw", x.first_draw), field("kernel", x.kernel), field("release", x.release);
  field("warmup", x.warmup), field("earlier_divergences", x.earlier_divergences);
}
void each_field(resume_file& x, auto field) {
  field("bytes", x.bytes), field("crc32c", x.sum), field("stamp", x.stamp);
}
void each_field(density_log& x, auto field) {
  field("calls", x.calls), field("replays", x.replays), field("faults", x.faults),
      field("first_fault", x.first_fault);
  field("roundings", x.roundings), field("first_rounding", x.first_rounding);
  field("evaluations", x.evaluations);
}
void each_field(part_acceptance& x, auto field) { field("name", x.name), field("rate", x.rate); }
void each_field(metric_factor& x, auto field) {
  field("scales", x.scales), field("directions", x.directions), field("stretches", x.stretches);
  field("triangle", x.triangle);
}
void each_field(dynamics_report& x, auto field) {
  field("kernel", x.kernel), field("metric", x.tuning.metric), field("step_size", x.tuning.step_size);
  field("duration", x.tuning.duration), field("fitted", x.tuning.fitted), field("transitions", x.transitions);
  field("leapfrog_steps", x.leapfrog_steps), field("divergences", x.divergences);
  field("at_max_depth", x.at_max_depth), field("at_walls", x.at_walls), field("ebfmi", x.ebfmi);
  field("mean_accept_stat", x.mean_accept_stat), field("mean_tree_depth", x.mean_tree_depth);
  field("idle_share", x.idle_share);
}
void each_field(chain_estimate& x, auto field) {
  field("value", x.value), field("mcse", x.mcse), field("ess", x.ess), field("rhat", x.rhat);
  field("reason", x.reason);
}
void each_field(ladder_report& x, auto field) {
  field("inverse_temperatures", x.inverse_temperatures), field("swap_rates", x.swap_rates);
  field("barrier", x.barrier), field("round_trips", x.round_trips), field("log_ratios", x.log_ratios);
  field("no_evidence", x.no_evidence);
}
void each_field(run_record& x, auto field) {
  field("chains", x.shape.chains), field("seed", x.seed), field("warmup", x.warmup), field("draws", x.draws);
  field("thin", x.thin), field("least_ess", x.least_ess), field("tolerances", x.tolerances);
  field("vector_width", x.vector_width), field("acceptance", x.acceptance), field("parts", x.found.parts);
  field("timed_out", x.timed_out), field("stopped", x.stopped), field("warming_up", x.warming_up);
  field("warmup_log", x.warmup_log), field("log", x.log);
  field("warnings", x.found.warnings), field("notes", x.found.notes);
  field("method", x.found.method), field("divergences", x.found.divergences);
  field("dynamics", x.found.dynamics), field("ladder", x.found.ladder);
  field("ensembles", x.shape.ensembles);
  field("parameter_count", x.parameter_count), field("structural_rows", x.structural_rows);
}
void each_field(manifest& x, auto field) {
  each_field(x.record, field);
  field("ending", x.ending), field("ended", x.ended), field("draws_per_chunk", x.draws_per_chunk);
  field("arrays", x.arrays), field("parameters", x.parameters), field("segments", x.segments);
  field("saves", x.saves), field("states", x.states), field("sampler", x.sampler),
      field("diagnostics", x.diagnostics);
  field("model", x.model);
}

[[nodiscard]] inline bool may_be_absent(std::string_view key) {
  return key == "ensembles" || key == "dynamics" || key == "ladder" || key == "roundings" ||
         key == "first_rounding" || key == "sharded" || key == "model" || key == "evaluations" ||
         key == "parameter_count" || key == "structural_rows";
}

template <class T>
[[nodiscard]] json as_json(T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_convertible_v<T, std::string_view>) {
    return value;
  } else if constexpr (requires { value.use_count(); }) {
    // Writing only reads the fields, and a copy could be large.
    return value ? as_json(const_cast<std::remove_cvref_t<decltype(*value)>&>(*value)) : json();
  } else if constexpr (requires { value.has_value(); }) {
    return value ? json(*value) : json();
  } else if constexpr (requires { value.begin(); }) {
    json list = json::array();
    for (auto& each : value) list.push_back(as_json(each));
    return list;
  } else {
    json object = json::object();
    each_field(value, [&](const char* key, auto& member) { object[key] = as_json(member); });
    return object;
  }
}

/// An estimate only points to its reason, and may outlive its fit. The library has but a few such sentences.
[[nodiscard]] inline std::string_view lasting_sentence(std::string text) {
  static std::mutex mutex;
  static std::set<std::string> known;
  const std::lock_guard lock(mutex);
  return *known.insert(std::move(text)).first;
}

/// Throws for a missing field or a wrong type. JSON has null for a number that is not finite.
template <class T>
void read_json(const json& from, const char* name, T& value) {
  if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string>) {
    from.get_to(value);
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    value = lasting_sentence(from.get<std::string>());
  } else if constexpr (requires { value.use_count(); }) {
    if (from.is_null()) return;
    const auto made = std::make_shared<std::remove_cvref_t<decltype(*value)>>();
    read_json(from, name, *made);
    value = made;
  } else if constexpr (std::is_floating_point_v<T>) {
    value = from.is_null() ? not_a_number : from.get<double>();
  } else if constexpr (std::is_integral_v<T>) {
    constexpr std::uint64_t most =
        std::is_signed_v<T> ? run_settings::most_transitions : std::numeric_limits<T>::max();
    require(from.is_number_unsigned() && from.get<std::uint64_t>() <= most, name,
            " must be a whole number up to ", most);
    value = static_cast<T>(from.get<std::uint64_t>());
  } else if constexpr (requires { value.has_value(); }) {
    if (!from.is_null()) read_json(from, name, value.emplace());
  } else if constexpr (requires { value.begin(); }) {
    require(from.is_array(), name, " must be a list");
    for (const json& each : from) read_json(each, name, value.emplace_back());
  } else {
    each_field(value, [&](const char* key, auto& member) {
      if (from.contains(key) || !may_be_absent(key)) read_json(from.at(key), key, member);
    });
  }
}

/// Text that is not UTF-8 cannot be JSON, and has its bad bytes replaced.
[[nodiscard]] inline std::string json_text(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
