// Decides whether the first record of a table holds names or data, from the rows below it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mixwell/io/csv/cells.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::csv {

enum class record_role : std::uint8_t { names, data, ambiguous };

[[nodiscard]] inline bool is_year(double value) {
  return value >= 1800 && value <= 2200 && value == std::floor(value);
}

/// pandas calls columns 0, 1, 2, ... unless told otherwise.
[[nodiscard]] inline bool counts_from_zero(std::span<const field> fields) {
  if (fields[0].text.empty()) fields = fields.subspan(1);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].text != std::to_string(i)) return false;
  }
  return !fields.empty();
}

/// What the first rows of a table hold in each column.
class row_sample {
 public:
  explicit row_sample(std::size_t field_count) : columns_(field_count) {}

  void add_row(std::span<const field> fields) {
    has_pandas_index_ = has_pandas_index_ && fields[0].text == std::to_string(row_count_);
    ++row_count_;
    for (std::size_t j = 0; j < std::min(fields.size(), columns_.size()); ++j) {
      const cell parsed = parse_cell(fields[j].text);
      if (parsed.kind != cell_kind::number) continue;
      columns_[j].has_number = true;
      columns_[j].has_unquoted_number |= !fields[j].quoted;
      columns_[j].has_year |= is_year(parsed.value);
      has_fraction_ |= parsed.decimal_mark != '\0';
    }
  }

  [[nodiscard]] bool has_number(std::size_t column) const { return columns_[column].has_number; }

  /// Whether the sample has columns of numbers, and `fields` has text above each of them.
  [[nodiscard]] bool has_text_above_all_numbers(std::span<const field> fields) const {
    bool has_text = false;
    for (std::size_t j = 0; j < std::min(fields.size(), columns_.size()); ++j) {
      if (!has_number(j)) continue;
      if (is_value(fields[j]) || resembles_number(fields[j])) return false;
      has_text = true;
    }
    return has_text;
  }

  /// The role of a record above the sample, whose first field is above column `first_column`.
  [[nodiscard]] record_role classify_record(std::span<const field> fields,
                                            std::size_t first_column = 0) const {
    fields = fields.first(std::min(fields.size(), columns_.size() - first_column));
    if (fields[0].text.empty() && has_pandas_index_ && row_count_ > (counts_from_zero(fields) ? 0U : 1U))
      return record_role::names;
    const record_contents contents = inspect_record(fields, first_column);
    if (are_year_names(contents)) return record_role::names;
    if (!contents.has_text) {
      const bool may_be_pandas = fields.size() > 1 && counts_from_zero(fields) && has_fraction_;
      return may_be_pandas ? record_role::ambiguous : record_role::data;
    }
    if (!contents.numbers.empty() || !contents.has_word) return record_role::ambiguous;
    const bool has_numeric_column = std::ranges::any_of(columns_, &column_sample::has_number);
    return contents.has_text_above_number || !has_numeric_column ? record_role::names
                                                                 : record_role::ambiguous;
  }

 private:
  struct column_sample {
    bool has_number = false, has_unquoted_number = false, has_year = false;
  };

  struct record_contents {
    std::vector<double> numbers;
    bool has_text = false, has_text_above_number = false;
    bool has_word = false;  // text that is no damaged number or date
    bool has_number_above_year = false;
  };

  // As do `1.2.3`, `5%`, `(2)`, `$3` and a number with the minus sign U+2212.
  static bool resembles_number(const field& each) {
    const std::size_t index = each.text.find_first_not_of("+-.($\xE2\x88\x92");
    return !each.quoted && index != std::string_view::npos && is_digit(each.text[index]);
  }

  [[nodiscard]] record_contents inspect_record(std::span<const field> fields,
                                               std::size_t first_column) const {
    record_contents contents;
    for (std::size_t j = 0; j < fields.size(); ++j) {
      const column_sample& column = columns_[first_column + j];
      const cell parsed = parse_cell(fields[j].text);
      // R quotes names and not numbers, so `"2019"` and `"NA"` can be names.
      const bool is_quoted_name = fields[j].quoted && !fields[j].text.empty() && column.has_unquoted_number;
      if (parsed.kind == cell_kind::text || is_quoted_name) {
        contents.has_text = true;
        contents.has_text_above_number |= column.has_number;
        contents.has_word |= !resembles_number(fields[j]);
      } else if (std::isfinite(parsed.value)) {
        contents.numbers.push_back(parsed.value);
        contents.has_number_above_year |= column.has_year;
      }
    }
    return contents;
  }

  // Two consecutive years, or more at equal steps, above columns that hold no years.
  [[nodiscard]] bool are_year_names(const record_contents& contents) const {
    const std::vector<double>& years = contents.numbers;
    if (years.size() < 2 || row_count_ == 0 || contents.has_number_above_year ||
        !std::ranges::all_of(years, is_year))
      return false;
    const double step = years.size() == 2 ? std::copysign(1.0, years[1] - years[0]) : years[1] - years[0];
    return step != 0 && std::ranges::adjacent_find(
                            years, [=](double a, double b) { return b - a != step; }) == years.end();
  }

  std::vector<column_sample> columns_;
  std::size_t row_count_ = 0;
  bool has_pandas_index_ = true, has_fraction_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::csv
