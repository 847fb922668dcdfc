// Finds the titles, the header and the first row among the first lines of a table.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mixwell/io/csv/dialect.hpp>
#include <mixwell/io/csv/header.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// What a file cannot always tell.
struct table_format {
  bool decimal_comma = false;       ///< `1,500` is one and a half
  std::optional<bool> header = {};  ///< whether a line names the columns
};

namespace detail::csv {

struct layout {
  char separator = no_separator;
  std::size_t first_row_line = 0;                    ///< earlier lines are comments, titles or the header
  std::size_t header_line = 0;                       ///< 0 if there is no header
  std::size_t min_field_count = 0;                   ///< a row may omit an unnamed last column
  std::vector<std::string> names;                    ///< one per column; empty where a column has none
  bool has_row_names = false;                        ///< the first column is R's or pandas's, and no data
  std::optional<std::size_t> first_row_number = {};  ///< set if only its counting the rows tells that
};

/// Applies the rules in docs/files-and-plots.md.
class layout_finder {
 public:
  layout_finder(std::span<const numbered_line> lines, const table_format& format)
      : format_(format),
        dialect_(find_dialect(lines, format.decimal_comma)),
        records_(join_records(lines, dialect_.separator)) {
    std::erase_if(records_, [](const numbered_line& record) { return is_empty_line(record.text); });
  }

  [[nodiscard]] layout find_layout(std::string_view source) const {
    const std::size_t first = find_first_full_record();
    if (first == records_.size()) place{source}.fail("there are no rows");
    const std::vector<field> fields = get_fields(first);
    const record_role role = sample_rows(first + 1).classify_record(fields);
    const std::optional<std::size_t> previous = find_previous_record(first);

    if (format_.header != false && role != record_role::names && previous &&
        is_short_header(*previous, first)) {
      return read_short_header(*previous, first);
    }
    if (format_.header.value_or(role == record_role::names)) return read_header(first);
    require_no_lost_record(first);
    if (!format_.header && role == record_role::ambiguous) {
      records_[first].at.fail(excerpt(records_[first].text),
                              " may be names or data; set header to true or false, or start a title with #");
    }
    layout result{.separator = dialect_.separator,
                  .first_row_line = previous ? records_[*previous].at.line + 1 : 0,
                  .names = {}};
    result.names.resize(dialect_.field_count);
    result.min_field_count = std::max(count_filled_columns(), dialect_.field_count - 1);
    return result;
  }

 private:
  [[nodiscard]] std::vector<field> get_fields(std::size_t index) const {
    return records_[index].fields(dialect_.separator);
  }
  [[nodiscard]] bool is_comment(std::size_t index) const {
    return comment_in(records_[index].text).has_value();
  }

  [[nodiscard]] std::size_t count_filled_columns() const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      const std::vector<field> fields = get_fields(i);
      if (!is_comment(i) && fields.size() == dialect_.field_count) count = std::max(count, used(fields));
    }
    return count;
  }

  // The header or the first row. A title has another field count, or is one text padded with empty fields.
  [[nodiscard]] std::size_t find_first_full_record() const {
    const bool may_pad_titles = format_.header != false && count_filled_columns() > 1;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (is_comment(i)) continue;
      const std::vector<field> fields = get_fields(i);
      if (may_pad_titles && used(fields) == 1 && !is_value(fields[0])) continue;
      if (fields.size() == dialect_.field_count || used(fields) == dialect_.field_count) return i;
    }
    return records_.size();
  }

  [[nodiscard]] std::optional<std::size_t> find_previous_record(std::size_t index) const {
    while (index-- > 0) {
      if (!is_comment(index)) return index;
    }
    return std::nullopt;
  }

  [[nodiscard]] row_sample sample_rows(std::size_t first) const {
    row_sample sample(dialect_.field_count);
    for (std::size_t i = first; i < records_.size(); ++i) {
      if (!has_comment_prefix(records_[i].text)) sample.add_row(get_fields(i));
    }
    return sample;
  }

  [[noreturn]] void fail_field_count(std::size_t index) const {
    records_[index].at.fail(
        excerpt(records_[index].text), " has ", used(get_fields(index)),
        " filled fields, but the rows below have ", dialect_.field_count,
        ". Name every column, or start a title with #; if commas are decimal marks, set decimal_comma");
  }

  // Above a table with no header, only a single text that cannot be a row is a title.
  void require_no_lost_record(std::size_t first) const {
    const row_sample sample = sample_rows(first);
    for (std::size_t i = 0; i < first; ++i) {
      const std::vector<field> fields = get_fields(i);
      if (!is_comment(i)) {
        if (fields.size() > 1 || is_value(fields[0])) fail_field_count(i);
      } else if (!has_comment_prefix(records_[i].text) && fields.size() == dialect_.field_count &&
                 !sample.has_number(0) && sample.classify_record(fields) != record_role::names) {
        records_[i].at.fail(excerpt(records_[i].text),
                            " may be a comment or a row; add a header above it, or a space after the #");
      }
    }
  }

  // A header with one field less than the rows: they start with R's row names, or end with a separator.
  [[nodiscard]] bool is_short_header(std::size_t index, std::size_t first_row) const {
    const std::vector<field> fields = get_fields(index);
    if (fields.size() + 1 != dialect_.field_count) return false;
    const std::size_t first_column = count_filled_columns() == dialect_.field_count ? 1 : 0;
    return format_.header == true ||
           sample_rows(first_row).classify_record(fields, first_column) == record_role::names;
  }

  [[nodiscard]] layout read_short_header(std::size_t index, std::size_t first_row) const {
    layout result = read_names(index);
    const field row_name = get_fields(first_row)[0];
    if (count_filled_columns() < dialect_.field_count && !(row_name.quoted && row_name.text == "1"))
      return result;
    // Without quotes, `A,1,5` under two names may as well have a decimal comma.
    const bool is_quoted = row_name.quoted && get_fields(index)[0].quoted;
    if (!is_quoted && dialect_.separator == ',') fail_field_count(index);
    if (!is_quoted && is_value(row_name)) {
      if (row_name.text != "0" && row_name.text != "1") fail_field_count(index);
      result.first_row_number = row_name.text == "0" ? 0 : 1;
    }
    result.names.emplace(result.names.begin());
    result.has_row_names = true;
    ++result.min_field_count;
    return result;
  }

  [[nodiscard]] layout read_header(std::size_t index) const {
    std::size_t next = index + 1;
    while (next < records_.size() && (is_comment(next) || used(get_fields(next)) == 0)) ++next;
    if (next < records_.size() && sample_rows(next + 1).has_text_above_all_numbers(get_fields(next))) {
      records_[next].at.fail(
          excerpt(records_[next].text), " and line ", records_[index].at.line,
          " could both name the columns; delete one of them, or write NA for a missing value");
    }
    layout result = read_names(index);
    result.has_row_names = used(get_fields(index)) > 1 && result.names[0].empty();
    return result;
  }

  [[nodiscard]] layout read_names(std::size_t index) const {
    for (std::size_t i = 0; i < index; ++i) {
      if (!is_comment(i) && std::ranges::all_of(get_fields(i), is_value)) fail_field_count(i);
    }
    const std::size_t line = records_[index].at.line;
    layout result{
        .separator = dialect_.separator, .first_row_line = line + 1, .header_line = line, .names = {}};
    const std::vector<field> fields = get_fields(index);
    for (std::size_t j = 0; j < std::min(fields.size(), dialect_.field_count); ++j)
      result.names.push_back(fields[j].name());
    result.min_field_count = std::max(used(fields), result.names.size() - 1);
    return result;
  }

  table_format format_;
  dialect dialect_;
  std::vector<numbered_line> records_;  // without the empty ones
};

}  // namespace detail::csv
}  // namespace mixwell::inline MIXWELL_ABI
