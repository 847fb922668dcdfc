// Classifies the fields of a table, and decides which of its columns hold numbers.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <mixwell/io/csv/fields.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::csv {

enum class cell_kind : std::uint8_t { missing, number, spreadsheet_error, text };

struct cell {
  cell_kind kind;
  double value = std::numeric_limits<double>::quiet_NaN();
  char decimal_mark = '\0';  ///< a point or a comma, if the number has one
};

/// Accepts either decimal mark: which is right depends on the whole file.
[[nodiscard]] inline cell parse_cell(std::string_view text) {
  constexpr std::array<std::string_view, 5> missing_markers{"", "NA", "N/A", "n/a", "#N/A"};
  const bool has_comma = text.contains(',');
  if (const auto value = to_number(text, has_comma); value && !text.ends_with(',')) {
    return {cell_kind::number, *value, has_comma ? ',' : (text.contains('.') ? '.' : '\0')};
  }
  if (std::ranges::contains(missing_markers, text)) return {cell_kind::missing};
  return {starts_with_spreadsheet_error(text) ? cell_kind::spreadsheet_error : cell_kind::text};
}

/// Whether a column of numbers could hold it.
[[nodiscard]] inline bool is_value(const field& each) {
  return parse_cell(each.text).kind != cell_kind::text;
}

/// Whether the mark in a number such as `1,234` or `-12.500` could separate thousands.
[[nodiscard]] inline bool may_group_thousands(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t mark = text.find_first_of(".,");
  return mark >= 1 && mark <= 3 && text.size() == mark + 4 && text[0] != '0' &&
         std::ranges::count_if(text, is_digit) + 1 == std::ssize(text);
}

/// Which marks a file has in some number where they can only be decimal marks.
struct decimal_marks {
  bool has_point = false, has_comma = false;
};

/// The first cell of some kind in a column.
struct cell_example {
  std::size_t line = 0;  ///< 0 if there is none
  std::string text;

  void record(std::size_t cell_line, std::string_view cell_text) {
    if (line == 0) *this = {cell_line, excerpt(cell_text)};
  }
};

/// What the cells of one column have held.
class column_profile {
 public:
  void add_cell(std::string_view text, const cell& parsed, std::size_t line, decimal_marks& marks) {
    is_empty_ = is_empty_ && text.empty();
    if (parsed.kind == cell_kind::number) {
      has_number_ = true;
      if (parsed.decimal_mark == '\0') return;
      const bool is_point = parsed.decimal_mark == '.';
      (is_point ? first_point_ : first_comma_).record(line, text);
      bool& is_proven = is_point ? marks.has_point : marks.has_comma;
      is_proven = is_proven || !may_group_thousands(text);
    } else if (parsed.kind != cell_kind::missing) {
      first_text_.record(line, text);
      has_digit_ = has_digit_ || std::ranges::any_of(text, is_digit);
    }
  }

  [[nodiscard]] bool is_empty() const { return is_empty_; }
  [[nodiscard]] bool has_number() const { return has_number_; }
  [[nodiscard]] bool is_text() const {
    return !has_number_ && !has_digit_ && (is_empty_ || first_text_.line > 0);
  }

  /// Throws unless every cell is a number or missing. `decimal_comma` is what the caller stated.
  void require_numbers(std::string_view source, std::string_view name, decimal_marks marks,
                       bool decimal_comma) const {
    const auto reject = [&](const cell_example& example, const char* reason) {
      if (example.line > 0)
        place{source, example.line}.fail("column ", excerpt(name), " has ", example.text, reason);
    };
    reject(first_text_,
           ", which is not a number that a double holds; correct it, or write NA if it is missing");
    if (decimal_comma) {
      reject(first_point_, ", but decimal_comma is set; save the numbers without thousands separators");
    } else if (marks.has_point) {
      reject(first_comma_,
             ", but other numbers have a decimal point; use one decimal mark and no thousands separators");
    } else if (marks.has_comma) {
      reject(first_point_,
             ", but other numbers have a decimal comma; use one decimal mark and no thousands separators");
    } else {
      reject(first_comma_,
             ", whose comma may be a decimal mark or a thousands separator; set decimal_comma, or save the "
             "numbers without thousands separators");
    }
  }

 private:
  cell_example first_text_, first_point_, first_comma_;
  bool is_empty_ = true, has_number_ = false, has_digit_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::csv
