// Makes a save whole or not at all. Renaming the root's zarr.json is the one step that counts: everything it
// refers to is on the disk before, and nothing that the last one refers to is lost until after.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/io/store/directory.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

inline void write_metadata(file_batch& files, const std::filesystem::path& node, const std::string& text) {
  files.create_replacement(node / "zarr.json").write(bytes_of(text));
}

/// The contents of `resume/`, in the order of `resume_parts`. Most targets need no `model`.
using resume_contents = std::array<std::vector<std::byte>, 4>;
inline constexpr std::array<std::pair<const char*, resume_file manifest::*>, 4> resume_parts{
    {{"states", &manifest::states},
     {"sampler", &manifest::sampler},
     {"diagnostics", &manifest::diagnostics},
     {"model", &manifest::model}}};

/// All that never changes, and the folders for the rest.
inline void lay_out(const store_directory& directory, const manifest& run) {
  const std::filesystem::path& root = directory.path();
  directory.begin_first_save();
  for (const char* group : {"posterior", "sample_stats", "resume"}) {
    std::filesystem::remove_all(root / group);  // what an interrupted first save left
    make_directory(root / group);
  }
  // Some file systems also ignore Unicode normalization, or fold one letter to two.
  const auto create_node = [&](const std::string& key) {
    require(make_directory(root / key), "the file system of ", root.string(), " does not distinguish '", key,
            "' from the name of another variable: rename one of them");
  };
  for (const stored_array& array : run.arrays) create_node(array.key());
  const json nodes = nodes_of(run);
  file_batch files;
  for (const auto& [group, name, length, first] : coordinates_of(run)) {
    const std::filesystem::path node = root / group / name;
    create_node(group + name);
    write_metadata(files, node, json_text(nodes[group + name]));
    if (length == 0) continue;
    std::vector<std::int64_t> labels(length);
    std::iota(labels.begin(), labels.end(), first);
    const auto view = std::as_bytes(std::span(labels));
    std::vector<std::byte> bytes(view.begin(), view.end());
    seal(bytes);
    files.create_replacement(node / "c.0").write(bytes);
  }
  for (const char* group : {"posterior", "sample_stats"})
    write_metadata(files, root / group, json_text(nodes[group]));
  files.rename_files();
  for (const coordinate& axis : coordinates_of(run)) files.add_directory(root / axis.group / axis.name);
  files.sync_and_close();
}

/// The chunks of `run` must be in place, and flushed.
inline void commit(const store_directory& directory, manifest& run, resume_contents contents) {
  const std::filesystem::path& root = directory.path();
  directory.require_ownership();
  ++run.saves;
  file_batch files;
  for (std::size_t i = 0; i < contents.size(); ++i) {
    const auto [part, member] = resume_parts[i];
    (run.*member).bytes = contents[i].size();
    if (member == &manifest::model && contents[i].empty()) continue;
    (run.*member).sum = seal(contents[i]);
    files.create_replacement(root / manifest::resume_key(part, run.saves)).write(contents[i]);
  }
  // Readers without consolidated metadata go by each array's own, which must never run ahead of the root.
  json nodes = nodes_of(run);
  file_batch shapes;
  for (const stored_array& array : run.arrays)
    write_metadata(shapes, root / array.key(), json_text(nodes[array.key()]));
  const std::string text = root_text(json_text(as_json(run)), std::move(nodes));
  require_within("bytes of metadata", text.size(), 0, store_limits::metadata_bytes);
  file_batch last;
  write_metadata(last, root, text);
  for (file_batch* batch : {&files, &shapes, &last}) batch->sync_and_close();

  directory.require_ownership();
  files.rename_files();
  for (const stored_array& array : run.arrays) files.add_directory(root / array.key());
  for (const char* group : {"posterior", "sample_stats", "resume", "."}) files.add_directory(root / group);
  files.sync_and_close();
  directory.require_ownership();
  last.rename_files();
  sync_directory(root);
  directory.end_first_save();
  shapes.rename_files();
  for (const auto& [part, member] : resume_parts)
    remove_file(root / manifest::resume_key(part, run.saves - 1));
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
