// Holds a manifest to the limits of the format, before anything is sized by it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include <mixwell/diagnostics/ladder_report.hpp>
#include <mixwell/io/store/manifest.hpp>
#include <mixwell/run/options.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

inline void require_within(const char* what, double count, double least, double most) {
  require(count >= least && count <= most, "a store has ", least, " to ", static_cast<std::int64_t>(most),
          " ", what, ", not ", count);
}

/// Also gives each its offset.
[[nodiscard]] inline names checked_names(const std::vector<variable>& variables) {
  require_within("variables", variables.size(), 0, store_limits::variables);
  names all;
  for (const variable& each : variables) {
    require_within("axes to a variable", each.shape.size(), 0, store_limits::axes);
    double size = 1;
    for (const std::size_t length : each.shape) size *= std::max<std::size_t>(1, length);
    require_within("scalars", all.size() + size, 1, store_limits::scalars);
    all.add(each);
  }
  return all;
}

inline void check_array(const stored_array& array) {
  require(plain_node_name(array.node, store_limits::node_bytes) == array.node, "'", array.node,
          "' cannot name a folder");
  require(array.block_shape.size() == array.declared.shape.size(), "the blocks of ", array.node,
          " have the wrong axes");
  double elements = 1;
  for (std::size_t axis = 0; axis < array.block_shape.size(); ++axis) {
    require(array.block_shape[axis] <= std::max<std::size_t>(1, array.declared.shape[axis]), "the blocks of ",
            array.node, " are larger than it is");
    elements *= array.block_shape[axis];
  }
  require_within("elements to a chunk", elements, 1, store_limits::elements_per_chunk);
  require(array.full_sums.size() == array.blocks() && array.tail_sums.size() == array.blocks(), array.node,
          " must have checksums for each block");
  require(!array.sharded || array.blocks() > 1, array.node, " is sharded but has fewer than two blocks");
}

/// Throws `std::invalid_argument`, or else fills in the names and columns that follow from the arrays.
inline void check_and_complete(manifest& run) {
  run_record& record = run.record;
  std::vector<variable> variables;
  for (const stored_array& array : run.arrays) {
    if (!array.statistic) variables.push_back(array.declared);
  }
  record.rows = record.shape.quantities = std::make_shared<const names>(checked_names(variables));
  run.parameters = checked_names(run.parameters).variables();
  require_within("scalars", run.quantities(), 1, store_limits::scalars);
  require_within("chains", run.chains(), 1, run_settings::most_chains);
  require_within("ensembles", record.shape.ensembles, 0, run_settings::most_chains);
  require_within("draws to a chunk", run.draws_per_chunk, 1, store_limits::draws_per_chunk);
  require_within(
      "values to a chunk of all its arrays",
      static_cast<double>(run.chains() * (run.quantities() + statistic_names.size())) * run.draws_per_chunk,
      1, store_limits::values_per_chunk_row);
  require(record.acceptance.size() == run.chains(), "each chain must have an acceptance rate");
  require(record.tolerances.empty() || record.tolerances.size() >= run.quantities(),
          "each quantity must have a tolerance, or none");
  if (const auto& ladder = record.found.ladder) {
    const std::size_t rungs = ladder->inverse_temperatures.size();
    require(ladder->log_ratios.size() == rungs && ladder->swap_rates.size() + 1 == rungs,
            "a ladder must have a ratio for each rung and a swap rate for each gap");
  }
  require(record.thin >= 1, "thin must be at least 1");
  require(!run.segments.empty(), "the run must have a segment");

  std::unordered_set<std::string> keys;
  for (std::size_t i = 0; i < run.arrays.size(); ++i) {
    stored_array& array = run.arrays[i];
    require(array.statistic == (i >= variables.size()), "the statistics must follow the variables");
    if (array.statistic) {
      const auto place = static_cast<std::size_t>(
          std::ranges::find(stored_statistic_names, array.declared.name) - stored_statistic_names.begin());
      require(place < stored_statistic_names.size() && array.declared.shape.empty() &&
                  array.node == array.declared.name,
              "there is no statistic '", array.declared.name, "'");
      array.declared.offset = run.quantities() + place;
      array.boolean = is_boolean_statistic(place);
    } else {
      array.declared = record.rows->variables()[i];
    }
    require(array.first_chunk <= (array.statistic ? run.full_chunks() : 0), array.node, " begins too late");
    require(keys.insert(array.key()).second, array.node, " names two arrays");
    check_array(array);
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
