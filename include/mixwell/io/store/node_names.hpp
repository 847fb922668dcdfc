// Turns users' names, which are any text, into names for Zarr nodes, which are folders.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <mixwell/core/names.hpp>
#include <mixwell/io/store/case_folding.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// `name` itself if Zarr and the common file systems allow it.
[[nodiscard]] inline std::string plain_node_name(std::string_view name, std::size_t longest) {
  std::size_t length = std::min(name.size(), longest);
  while (length > 0 && length < name.size() && (name[length] & 0xC0) == 0x80) --length;  // whole characters
  std::string node(name.substr(0, length));
  for (char& c : node) {
    if (static_cast<unsigned char>(c) < ' ' || std::string_view("/\\:*?\"<>|\x7F").contains(c)) c = '_';
  }
  if (node.empty() || node.front() == '.' || node.starts_with("__")) node = message("v", node);
  if (node.back() == '.' || node.back() == ' ') node.back() = '_';
  return node;
}

/// ArviZ's name for an axis of a variable.
[[nodiscard]] inline std::string axis_name(const std::string& node, std::size_t axis) {
  return node + "_dim_" + std::to_string(axis);
}

/// They differ from each other, and from the axes' names, by more than case, which many disks ignore.
[[nodiscard]] inline std::vector<std::string> node_names(const std::vector<variable>& variables) {
  constexpr std::size_t longest = 100;
  std::unordered_set<std::u32string> taken{U"chain", U"draw", U"zarr.json", U"zarr.json.new"};
  const auto take = [&](const std::string& node, std::size_t axes) {
    std::vector<std::u32string> keys{fold_case(node)};
    for (std::size_t axis = 0; axis < axes; ++axis) keys.push_back(fold_case(axis_name(node, axis)));
    if (std::ranges::any_of(keys, [&](const std::u32string& key) { return taken.contains(key); }))
      return false;
    taken.insert(keys.begin(), keys.end());
    return true;
  };
  std::vector<std::string> nodes(variables.size());
  // Names that need no change go first, so that a changed one never displaces them.
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const std::string& name = variables[i].name;
    if (plain_node_name(name, longest) == name && take(name, variables[i].shape.size())) nodes[i] = name;
  }
  for (std::size_t i = 0, suffix = 1; i < nodes.size(); ++i) {
    if (!nodes[i].empty()) continue;
    const std::string stem = nodes[i] = plain_node_name(variables[i].name, longest);
    while (!take(nodes[i], variables[i].shape.size())) nodes[i] = stem + '_' + std::to_string(++suffix);
  }
  return nodes;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
