// Finds the separator of a table, and the number of fields in its rows, from its first lines.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include <mixwell/io/csv/cells.hpp>
#include <mixwell/io/csv/records.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::csv {

struct dialect {
  char separator = no_separator;
  std::size_t field_count = 1;
};

/// How well a dialect fits. Titles are at the top, so rows are counted in the second half of the sample.
struct dialect_score {
  std::size_t row_count = 0;   ///< lines there with its field count, and a number or a missing value
  std::size_t line_count = 0;  ///< lines anywhere with its field count; it breaks ties

  auto operator<=>(const dialect_score&) const = default;
};

/// The scores of `separator`, by field count.
[[nodiscard]] inline std::map<std::size_t, dialect_score> score_separator(
    std::span<const numbered_line> lines, char separator, bool decimal_comma) {
  const auto is_ignored = [](const numbered_line& line) {
    return is_empty_line(line.text) || has_comment_prefix(line.text);
  };
  std::vector<std::size_t> line_numbers;
  for (const numbered_line& line : lines) {
    if (!is_ignored(line)) line_numbers.push_back(line.at.line);
  }
  std::map<std::size_t, dialect_score> scores;
  for (const numbered_line& record : join_records(lines, separator)) {
    if (is_ignored(record)) continue;
    const std::vector<field> fields = record.fields(separator);
    const bool is_decimal = parse_cell(trimmed(record.text)).decimal_mark == ',';
    if (is_decimal && separator == (decimal_comma ? ',' : no_separator)) continue;
    if ((fields.size() == 1) != (separator == no_separator)) continue;
    // A record counts once for each of its lines, or a wrong separator would gain from cutting it into
    // several.
    const auto first = std::ranges::lower_bound(line_numbers, record.at.line);
    const auto last = std::ranges::upper_bound(
        line_numbers, record.at.line + static_cast<std::size_t>(std::ranges::count(record.text, '\n')));
    const auto middle = line_numbers.begin() + (std::ssize(line_numbers) / 2);
    const bool has_value = std::ranges::any_of(fields, is_value);
    dialect_score& score = scores[fields.size()];
    score.row_count +=
        has_value ? static_cast<std::size_t>(std::max(last, middle) - std::max(first, middle)) : 0;
    score.line_count += static_cast<std::size_t>(last - first);
  }
  return scores;
}

/// R's `write.csv2` writes a single column as a quoted name above bare numbers such as `1,5`.
[[nodiscard]] inline bool is_r_single_column(std::span<const numbered_line> lines) {
  return !lines.empty() && lines[0].fields(no_separator)[0].quoted &&
         std::ranges::all_of(lines.subspan(1),
                             [](const numbered_line& line) { return is_value({trimmed(line.text)}); });
}

/// The dialect that fits best. Blanks are common inside fields and titles, so they separate only if they fit
/// more rows than any other separator; the same goes for no separator.
[[nodiscard]] inline dialect find_dialect(std::span<const numbered_line> lines, bool decimal_comma) {
  dialect best;
  if (is_r_single_column(lines)) return best;
  dialect_score best_score;
  for (const char separator : {'\t', ';', '|', ',', ' ', no_separator}) {
    const bool wins_ties = separator != ' ' && separator != no_separator;
    for (const auto& [field_count, score] : score_separator(lines, separator, decimal_comma)) {
      const bool compares_lines = wins_ties || (separator == ' ' && best.separator == ' ');
      if (compares_lines ? score > best_score : score.row_count > best_score.row_count) {
        best = {separator, field_count};
        best_score = score;
      }
    }
  }
  return best;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::csv
