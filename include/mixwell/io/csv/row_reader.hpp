// Reads the rows of a table one by one, and sets its comments and empty lines apart.
#pragma once

#include <algorithm>
#include <cstddef>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <mixwell/io/csv/layout.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::csv {

/// The first `limits::opening_comments` comments of a file.
struct comment_list {
  std::vector<std::string> texts;
  std::vector<std::size_t> row_indices;  ///< of the row that follows each

  void add(std::string_view text, std::size_t row_index) {
    if (texts.size() == limits::opening_comments) return;
    texts.emplace_back(text);
    row_indices.push_back(row_index);
  }
};

class row_reader {
 public:
  row_reader(std::istream& in, const table_format& format, std::string_view source) : lines_(in, source) {
    read_sample();
    layout_ = layout_finder(sample_, format).find_layout(source);
    joiner_ = record_joiner(layout_.separator);
    rejects_bare_comma_ =
        layout_.separator == no_separator && !format.decimal_comma && !is_r_single_column(sample_);
  }

  [[nodiscard]] const layout& get_layout() const { return layout_; }
  [[nodiscard]] const comment_list& get_comments() const { return comments_; }
  /// The line of the last row, if the text ends in it with no newline; otherwise 0.
  [[nodiscard]] std::size_t get_unfinished_line() const { return unfinished_line_; }

  /// Calls `consume(fields, at)` for each row, with a field for every column.
  void read_rows(auto consume) {
    std::vector<field> fields;
    while (const std::optional<std::string_view> record = read_record()) {
      const place& at = joiner_.get_start();
      if (skip_comment(*record, at) || at.line < layout_.first_row_line || defer_empty_line(*record, at))
        continue;
      // Empty lines count only once a row follows, since spreadsheets pad the end of a file with them.
      if (short_empty_line_) fail_field_count(short_empty_line_->text, short_empty_line_->at);
      if (deferred_row_count_ > 0) fields.assign(layout_.names.size(), {});
      for (; deferred_row_count_ > 0; --deferred_row_count_, ++row_count_) consume(fields, at);
      split_row(*record, at, fields);
      consume(fields, at);
      ++row_count_;
      unfinished_line_ = last_line_ == cut_line_ ? at.line : 0;
    }
    joiner_.require_closed_quotes();
  }

 private:
  // Up to 256 lines with content, or 64 KiB of them if that is at least 4.
  void read_sample() {
    std::size_t content_count = 0;
    for (std::size_t byte_count = 0; content_count < 4 || (content_count < 256 && byte_count < 1 << 16);) {
      const std::optional<std::string_view> line = read_line();
      if (!line) break;
      if (lines_.at().line == 1 && line->size() == 5 && line->starts_with("sep="))
        continue;  // a hint for Excel
      const bool has_content = !is_empty_line(*line) && !has_comment_prefix(*line);
      if (sample_.empty() && has_comment_prefix(*line)) {
        add_comment(comment_in(*line).value_or(""));
      } else if (!sample_.empty() || !trimmed(*line).empty() || line->contains('\t')) {
        sample_.push_back({std::string(*line), lines_.at()});
      }
      content_count += has_content ? 1 : 0;
      byte_count += has_content ? line->size() : 0;
      if (sample_.size() == limits::sampled_lines) break;
    }
  }

  std::optional<std::string_view> read_line() {
    const std::optional<std::string_view> line = lines_.next();
    if (line && lines_.cut_short()) cut_line_ = lines_.at().line;
    return line;
  }

  std::optional<std::string_view> read_record() {
    std::optional<std::string_view> record;
    while (!record) {
      const bool is_sampled = sample_index_ < sample_.size();
      const auto line =
          is_sampled ? std::optional<std::string_view>(sample_[sample_index_].text) : read_line();
      if (!line) return std::nullopt;
      const place& at = is_sampled ? sample_[sample_index_++].at : lines_.at();
      last_line_ = at.line;
      record = joiner_.add_line(*line, at);
    }
    joiner_.require_closed_quotes();
    return record;
  }

  void add_comment(std::string_view text) {
    has_stan_version_ = has_stan_version_ || text.starts_with("stan_version_major");
    comments_.add(text, row_count_);
  }

  // Below the header `#2` is a label, and `# note` is a comment only where it cannot be a row.
  bool skip_comment(std::string_view record, const place& at) {
    const std::optional<std::string_view> comment = comment_in(record);
    if (!comment) return false;
    const bool is_above_rows = layout_.header_line > 0 ? at.line < layout_.header_line : row_count_ == 0;
    if (!is_above_rows && !has_stan_version_ && layout_.names[0] != "lp__") {
      if (!has_comment_prefix(record)) return false;
      std::vector<field> fields;
      split(record, layout_.separator, at, fields);
      if (has_row_width(fields) && std::ranges::any_of(fields, is_value)) {
        at.fail(excerpt(record),
                " may be a comment or a row; delete the line, or put its first field in quotes");
      }
    }
    add_comment(*comment);
    return true;
  }

  // A blank line is a missing value in a single column, and no row in a wider table.
  bool defer_empty_line(std::string_view record, const place& at) {
    if (!is_empty_line(record)) return false;
    const char separator = layout_.separator;
    const auto field_count =
        separator == ' ' ? 1 : static_cast<std::size_t>(std::ranges::count(record, separator)) + 1;
    if (field_count >= layout_.min_field_count) {
      ++deferred_row_count_;
    } else if (!trimmed(record).empty() && !short_empty_line_) {
      short_empty_line_ = {std::string(record), at};
    }
    return true;
  }

  [[nodiscard]] bool has_row_width(const std::vector<field>& fields) const {
    return fields.size() >= layout_.min_field_count && used(fields) <= layout_.names.size();
  }

  [[noreturn]] void fail_field_count(std::string_view record, const place& at) const {
    std::vector<field> fields;
    split(record, layout_.separator, at, fields);
    at.fail("there are ", fields.size(), " fields, but the table has ", layout_.names.size(),
            " columns: ", excerpt(record), "; give the row a field for each column, or delete it");
  }

  void split_row(std::string_view record, const place& at, std::vector<field>& fields) const {
    split(record, layout_.separator, at, fields);
    if (!has_row_width(fields)) fail_field_count(record, at);
    fields.resize(layout_.names.size());
    if (rejects_bare_comma_ && !fields[0].quoted && record.contains(',') && is_value(fields[0])) {
      at.fail(excerpt(record),
              " is two fields in a table of one column; if commas are decimal marks, set decimal_comma");
    }
    if (layout_.first_row_number &&
        fields[0].text != std::to_string(*layout_.first_row_number + row_count_)) {
      at.fail("the first column has no name, and ", excerpt(fields[0].text),
              " is not the number of this row; name the column");
    }
  }

  line_reader lines_;
  std::vector<numbered_line> sample_;
  std::size_t sample_index_ = 0;
  layout layout_;
  record_joiner joiner_{no_separator};
  comment_list comments_;
  std::optional<numbered_line> short_empty_line_;
  std::size_t row_count_ = 0, deferred_row_count_ = 0;
  std::size_t last_line_ = 0, cut_line_ = 0, unfinished_line_ = 0;
  bool has_stan_version_ = false, rejects_bare_comma_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::csv
