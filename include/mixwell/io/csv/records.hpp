// Joins the lines that a quoted field spans into one record.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mixwell/io/csv/fields.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::csv {

struct numbered_line {
  std::string text;
  place at;

  [[nodiscard]] std::vector<field> fields(char separator) const {
    std::vector<field> found;
    split(text, separator, at, found);
    return found;
  }
};

class record_joiner {
 public:
  explicit record_joiner(char separator) : separator_(separator) {}

  /// The record that `line` completes, if it does. It is valid as long as `line`, and until the next call.
  [[nodiscard]] std::optional<std::string_view> add_line(std::string_view line, const place& at) {
    if (!is_in_quotes_) {
      start_ = at;
      if (!line.contains('"') || has_comment_prefix(line)) return line;
      text_.clear();
    }
    text_.append(is_in_quotes_ ? "\n" : "").append(line);
    if (text_.size() > limits::line_bytes) fail_unclosed();
    scan_quotes(line);
    return is_in_quotes_ ? std::nullopt : std::optional<std::string_view>(text_);
  }

  /// Where the last record starts.
  [[nodiscard]] const place& get_start() const { return start_; }

  /// Throws if a quote is still open, or was closed on a later line in the middle of a field.
  void require_closed_quotes() const {
    if (is_in_quotes_ || has_stray_quote_) fail_unclosed();
  }

 private:
  [[noreturn]] void fail_unclosed() const {
    start_.fail("a quote opens a field and is not closed at its end: ", excerpt(text_),
                "; close or delete it");
  }

  void scan_quotes(std::string_view line) {
    for (std::size_t index = 0; index <= line.size(); ++index) {
      const bool is_continued = is_in_quotes_;
      if (!is_continued) {
        index = skip_padding(line, index, separator_);
        is_in_quotes_ = line.substr(index).starts_with('"');
        index += is_in_quotes_ ? 1 : 0;
      }
      if (is_in_quotes_) index = find_quote_end(line, index, separator_);
      if (index == std::string_view::npos) return;
      is_in_quotes_ = false;
      has_stray_quote_ = has_stray_quote_ || (is_continued && !is_field_end(line, index, separator_));
      index = find_field_end(line, index, separator_);
    }
  }

  char separator_;
  place start_;
  std::string text_;
  bool is_in_quotes_ = false, has_stray_quote_ = false;
};

/// The complete records in `lines`.
[[nodiscard]] inline std::vector<numbered_line> join_records(std::span<const numbered_line> lines,
                                                             char separator) {
  std::vector<numbered_line> records;
  record_joiner joiner(separator);
  for (const numbered_line& line : lines) {
    if (const auto record = joiner.add_line(line.text, line.at)) {
      records.push_back({std::string(*record), joiner.get_start()});
    }
  }
  return records;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::csv
