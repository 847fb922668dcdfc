// The zarr.json files of a store: Zarr version 3, with the groups and dimensions that ArviZ expects.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/core/version.hpp>
#include <mixwell/io/store/file.hpp>
#include <mixwell/io/store/manifest_check.hpp>
#include <mixwell/io/store/manifest_json.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

inline std::span<const std::byte> bytes_of(const std::string& text) { return std::as_bytes(std::span(text)); }

/// The labels along one axis. They never change.
struct coordinate {
  std::string group, name;
  std::size_t length;
  std::int64_t first;
};

/// Elements count from 1, so that ArviZ labels them as mixwell does; chains from 0, as is ArviZ's custom.
[[nodiscard]] inline std::vector<coordinate> coordinates_of(const manifest& run) {
  std::vector<coordinate> all{{"posterior/", "chain", run.chains(), 0},
                              {"sample_stats/", "chain", run.chains(), 0}};
  for (const stored_array& array : run.arrays) {
    for (std::size_t axis = 0; axis < array.declared.shape.size(); ++axis)
      all.push_back({"posterior/", axis_name(array.node, axis), array.declared.shape[axis], 1});
  }
  return all;
}

[[nodiscard]] inline json array_node(const char* type, json fill, const std::vector<std::size_t>& shape,
                                     const std::vector<std::size_t>& chunk_shape,
                                     const std::vector<std::string>& axes) {
  json node = json::parse(R"({"zarr_format": 3, "node_type": "array", "attributes": {},
    "chunk_grid": {"name": "regular"},
    "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
    "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "crc32c"}]})");
  node["data_type"] = type;
  node["fill_value"] = std::move(fill);
  node["shape"] = shape;
  node["chunk_grid"]["configuration"]["chunk_shape"] = chunk_shape;
  node["dimension_names"] = axes;
  return node;
}

[[nodiscard]] inline json group_node() {
  json node = json::parse(
      R"({"zarr_format": 3, "node_type": "group", "attributes": {"inference_library": "mixwell"}})");
  node["attributes"]["inference_library_version"] = version;
  return node;
}

/// Turns the node's chunks into the inner chunks of shards that span all of the array's elements.
inline void add_sharding_codec(json& node, const stored_array& array) {
  json& shard_shape = node["chunk_grid"]["configuration"]["chunk_shape"];
  json codec;
  codec["name"] = "sharding_indexed";
  json& configuration = codec["configuration"];
  configuration["chunk_shape"] = shard_shape;
  configuration["codecs"] = configuration["index_codecs"] = node["codecs"];
  configuration["index_location"] = "end";
  node["codecs"] = json::array({codec});
  for (std::size_t axis = 0; axis < array.block_shape.size(); ++axis)
    shard_shape[axis + 2] = array.blocks_along(axis) * array.block_shape[axis];
}

/// Every node below the root, by its path.
[[nodiscard]] inline json nodes_of(const manifest& run) {
  json nodes;
  nodes["posterior"] = nodes["sample_stats"] = group_node();
  for (const auto& [group, name, length, first] : coordinates_of(run))
    nodes[group + name] = array_node("int64", 0, {length}, {std::max<std::size_t>(1, length)}, {name});
  for (const stored_array& array : run.arrays) {
    std::vector<std::size_t> shape{run.chains(), static_cast<std::size_t>(run.record.draws)};
    std::vector<std::size_t> chunk_shape{run.chains(), static_cast<std::size_t>(run.draws_per_chunk)};
    std::vector<std::string> axes{"chain", "draw"};
    for (std::size_t axis = 0; axis < array.block_shape.size(); ++axis) {
      shape.push_back(array.declared.shape[axis]);
      chunk_shape.push_back(array.block_shape[axis]);
      axes.push_back(axis_name(array.node, axis));
    }
    json& node = nodes[array.key()] =
        array_node(array.boolean ? "bool" : "float64", array.boolean ? json(false) : json("NaN"), shape,
                   chunk_shape, axes);
    if (array.sharded) add_sharding_codec(node, array);
    if (array.node != array.declared.name) node["attributes"]["long_name"] = array.declared.name;
  }
  return nodes;
}

/// The manifest goes in as text: it can then have a checksum, and a netCDF copy can keep it as an attribute.
[[nodiscard]] inline std::string root_text(const std::string& manifest_text, json nodes) {
  json root = group_node();
  root["attributes"]["mixwell_format"] = manifest::format;
  root["attributes"]["mixwell_run"] = manifest_text;
  root["attributes"]["mixwell_run_crc32c"] = crc32c(bytes_of(manifest_text));
  json& consolidated = root["consolidated_metadata"];
  consolidated["kind"] = "inline";
  consolidated["must_understand"] = false;
  consolidated["metadata"] = std::move(nodes);
  return json_text(root);
}

/// The last whole save.
[[nodiscard]] inline manifest read_manifest(const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / "zarr.json";
  require(std::filesystem::exists(path), "there is no mixwell store at ", directory.string());
  const open_file file(path, O_RDONLY);
  const std::size_t size = file.size();
  if (size > store_limits::metadata_bytes)
    damaged(path, "has more than ", store_limits::metadata_bytes, " bytes");
  std::string text(size, ' ');
  file.read(std::as_writable_bytes(std::span(text)));
  const json root = json::parse(text, nullptr, false);
  if (root.is_discarded()) damaged(path, "is cut short, or is not JSON");
  require(root.contains("attributes") && root["attributes"].contains("mixwell_format"), directory.string(),
          " is not a mixwell store");
  const json& attributes = root["attributes"];
  manifest run;
  std::size_t format = 0;
  try {
    read_json(attributes["mixwell_format"], "mixwell_format", format);
    if (format <= manifest::format) {
      std::uint32_t sum = 0;
      read_json(attributes.at("mixwell_run_crc32c"), "mixwell_run_crc32c", sum);
      attributes.at("mixwell_run").get_to(text);
      if (sum != crc32c(bytes_of(text))) damaged(path, "fails its checksum");
      read_json(json::parse(text), "mixwell_run", run);
      check_and_complete(run);
    }
  } catch (const json::exception& error) {
    damaged(path, "cannot be read: ", error.what());
  } catch (const std::invalid_argument& error) {
    damaged(path, "cannot be right: ", error.what());
  }
  require(format <= manifest::format, "the store ", directory.string(), " has format ", format,
          ", which needs a later mixwell than ", version);
  return run;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
