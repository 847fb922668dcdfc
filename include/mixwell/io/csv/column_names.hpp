// The names of quantities in the headers of CSV files, there and back.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <mixwell/core/names.hpp>
#include <mixwell/io/csv/fields.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::csv {

/// Makes names distinct by a suffix.
class name_register {
 public:
  [[nodiscard]] std::string claim(const std::string& wanted) {
    std::string name = wanted;
    while (!uses_.try_emplace(name, 1).second) name = wanted + '_' + std::to_string(++uses_[wanted]);
    return name;
  }

 private:
  std::unordered_map<std::string, std::size_t> uses_;
};

/// Letters, digits and underscores, with a letter first and no `__` last, which marks a statistic.
[[nodiscard]] inline std::string stan_identifier(std::string name) {
  const auto letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  std::ranges::replace_if(name, [&](char c) { return !letter(c) && !is_digit(c) && (c & 0x80) == 0; }, '_');
  if (name.empty() || !letter(name[0])) name.insert(0, 1, 'x');
  while (name.ends_with("__")) name.pop_back();
  return name;
}

/// `m.2.1` for `m[2,1]`. A name that Stan allows is never the one to change.
[[nodiscard]] inline std::vector<std::string> stan_columns(const names& quantities) {
  name_register taken;
  for (const variable& each : quantities.variables()) static_cast<void>(taken.claim(each.name));
  std::vector<std::string> columns;
  for (variable each : quantities.variables()) {
    if (const std::string plain = stan_identifier(each.name); plain != each.name)
      each.name = taken.claim(plain);
    for (std::size_t i = 0; i < each.size(); ++i) {
      std::string label = each.label(i);
      std::erase(label, ']');
      std::ranges::replace_if(label, [](char c) { return c == '[' || c == ','; }, '.');
      columns.push_back(std::move(label));
    }
  }
  return columns;
}

/// Whether a spreadsheet would run it.
[[nodiscard]] inline bool is_formula(std::string_view text) {
  text = trimmed(text);
  return !text.empty() && std::string_view("=+-@").contains(text[0]);
}

/// Always in quotes, so that a reader that splits at semicolons or tabs finds no formula inside either.
[[nodiscard]] inline std::string header_cell(std::string_view name) {
  std::string cell = is_formula(name) ? "\"'" : "\"";
  for (const char c : name) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

/// The array whose last element has this label, such as `m[3,2]`; or else a scalar.
[[nodiscard]] inline variable array_ending_at(const std::string& label, char open, char between) {
  const std::size_t start = open == '[' ? label.rfind(open) : label.find(open);
  if (start == 0 || start == std::string::npos || (open == '[' && !label.ends_with(']'))) return {label};
  variable array{label.substr(0, start)};
  const char* const end = label.data() + label.size() - (open == '[' ? 1 : 0);
  double size = 1;
  for (const char* at = label.data() + start; at != end;) {
    std::size_t index = 0;
    at = std::from_chars(at + 1, end, index).ptr;
    size *= static_cast<double>(index);
    if (index == 0 || size > limits::columns || (at != end && *at != between)) return {label};
    array.shape.push_back(index);
  }
  return array;
}

/// Undoes `stan_columns` or `header_cell`.
[[nodiscard]] inline std::string label_of(const std::string& column, bool stan) {
  if (column.starts_with('\'') && is_formula(column.substr(1))) return column.substr(1);
  const variable array = stan ? array_ending_at(column, '.', '.') : variable{column};
  return array.label(array.size() - 1);
}

/// Neighbours that make up a whole array, first index fastest, become one variable. The rest stay scalars.
[[nodiscard]] inline names gather_arrays(std::span<const std::string> labels) {
  names all;
  const auto parsed = [&](std::size_t i) { return array_ending_at(labels[i], '[', ','); };
  for (std::size_t begin = 0, end = 0; begin < labels.size(); begin = end) {
    const std::string stem = parsed(begin).name;
    while (end < labels.size() && parsed(end).name == stem) ++end;
    const variable array = parsed(end - 1);
    bool whole = array.size() == end - begin;
    for (std::size_t i = begin; i < end && whole; ++i) whole = labels[i] == array.label(i - begin);
    if (whole) all.add(array);
    for (std::size_t i = begin; i < end && !whole; ++i) all.add({labels[i]});
  }
  return all;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::csv
