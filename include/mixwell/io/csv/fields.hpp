// Cuts a line into fields, and reads a field as a number or a name.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <mixwell/io/csv/lines.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::csv {

[[nodiscard]] inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
[[nodiscard]] inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] inline bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }

[[nodiscard]] inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// With a space for each control character, which could end a row or drive a terminal.
[[nodiscard]] inline std::string on_one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, is_control, ' ');
  return line;
}

/// A piece of a file, for a message.
[[nodiscard]] inline std::string excerpt(std::string_view text) {
  constexpr std::size_t shown = 40;
  return "'" + on_one_line(text.substr(0, shown)) + (text.size() > shown ? "...'" : "'");
}

struct field {
  std::string_view text;  ///< without the blanks and quotes round it
  bool quoted = false;

  [[nodiscard]] std::string name() const {
    std::string plain;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const std::string_view rest = text.substr(i);
      const bool is_escape =
          rest.starts_with(R"("")") || (rest.starts_with(R"(\")") && !rest.starts_with(R"(\"")"));
      i += quoted && is_escape ? 1 : 0;
      plain += text[i];
    }
    return on_one_line(plain);
  }
};

/// The separator of a single column. A space as a separator stands for any run of blanks.
inline constexpr char no_separator = '\0';

/// The index of the first character from `index` on that is no blank before a field.
[[nodiscard]] inline std::size_t skip_padding(std::string_view line, std::size_t index, char separator) {
  while (index < line.size() && is_blank(line[index]) && (separator == ' ' || line[index] != separator))
    ++index;
  return index;
}

/// The index of the next separator from `index` on, or the length of `line`.
[[nodiscard]] inline std::size_t find_field_end(std::string_view line, std::size_t index, char separator) {
  return std::min(line.size(),
                  separator == ' ' ? line.find_first_of(" \t", index) : line.find(separator, index));
}

/// Whether only blanks lie between `index` and the end of its field.
[[nodiscard]] inline bool is_field_end(std::string_view line, std::size_t index, char separator) {
  const std::size_t next = skip_padding(line, index, separator);
  return next == line.size() || (separator == ' ' ? next > index : line[next] == separator);
}

/// The index just past the quote that closes a field whose text starts at `index`, or `npos`. A quote in the
/// text is doubled or, as R's `write.table` has it, follows a backslash.
[[nodiscard]] inline std::size_t find_quote_end(std::string_view line, std::size_t index, char separator) {
  bool uses_backslashes = is_blank(separator);
  for (std::size_t i = line.find('"', index); i != std::string_view::npos; i = line.find('"', i + 1)) {
    const bool is_doubled = line.substr(i + 1).starts_with('"');
    if (i > index && line[i - 1] == '\\') {
      uses_backslashes = uses_backslashes || !(is_doubled || is_field_end(line, i + 1, separator));
      if (uses_backslashes) continue;
    }
    if (!is_doubled) return i + 1;
    ++i;
  }
  return std::string_view::npos;
}

inline void split(std::string_view line, char separator, const place& at, std::vector<field>& fields) {
  if (separator == ' ') line = trimmed(line);
  fields.clear();
  for (std::size_t begin = 0; begin <= line.size();) {
    if (fields.size() == limits::columns) at.fail("there may be ", limits::columns, " columns at most");
    begin = skip_padding(line, begin, separator);
    std::size_t closed =
        begin < line.size() && line[begin] == '"' ? find_quote_end(line, begin + 1, separator) : begin;
    if (closed == std::string_view::npos) closed = begin;
    const std::size_t end = find_field_end(line, closed, separator);
    const std::string_view text = trimmed(line.substr(begin, end - begin));
    const bool quoted = closed > begin && text.size() == closed - begin;
    fields.push_back({quoted ? trimmed(text.substr(1, text.size() - 2)) : text, quoted});
    begin = end + 1;
  }
}

/// Whether `line` has only blanks and separators.
[[nodiscard]] inline bool is_empty_line(std::string_view line) {
  return line.find_first_not_of(" \t,;|") == std::string_view::npos;
}

[[nodiscard]] inline std::string to_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// How many fields there are before the empty ones with which spreadsheets pad a row.
[[nodiscard]] inline std::size_t used(const std::vector<field>& fields) {
  std::size_t count = fields.size();
  while (count > 0 && fields[count - 1].text.empty()) --count;
  return count;
}

/// The whole of `text` as a decimal number that a double can hold, with `point` before its fraction. libc++
/// has `std::from_chars` for doubles only from version 20, and `std::strtod` wants the locale's decimal
/// point.
[[nodiscard]] inline std::optional<double> to_double(std::string_view text, char point) {
  const auto belongs = [point](char c) {
    constexpr std::string_view others = "+-eEinfINFtyTYaA(d)s";  // as in Infinity, and MSVC's -nan(ind)
    return is_digit(c) || c == point || others.contains(c);
  };
  if (text.empty() || !std::ranges::all_of(text, belongs)) return std::nullopt;
  std::string local(text);
  if (const std::size_t at = local.find(point); at != std::string::npos) {
    local.replace(at, 1, std::localeconv()->decimal_point);
  }
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(local.c_str(), &end);
  // A subnormal number is reported as out of range too.
  const bool out_of_range = errno == ERANGE && (value == 0 || std::isinf(value));
  if (out_of_range || *end != '\0') return std::nullopt;
  return value;
}

/// The truth values of R, Python and Julia are 0 and 1.
[[nodiscard]] inline std::optional<double> to_number(std::string_view text, bool decimal_comma = false) {
  if (const std::optional<double> value = to_double(text, decimal_comma ? ',' : '.')) return value;
  if (text == "TRUE" || text == "True" || text == "true") return 1;
  if (text == "FALSE" || text == "False" || text == "false") return 0;
  return std::nullopt;
}

[[nodiscard]] inline bool starts_with_spreadsheet_error(std::string_view text) {
  constexpr std::array<std::string_view, 7> errors{"#N/A",  "#DIV/0!", "#NUM!", "#VALUE!",
                                                   "#REF!", "#NAME?",  "#NULL!"};
  return std::ranges::any_of(errors, [&](std::string_view each) { return text.starts_with(each); });
}

/// Whether `line` is `#` alone or starts with `#` and a space, as comments do and labels such as `#2` do not.
[[nodiscard]] inline bool has_comment_prefix(std::string_view line) {
  line = trimmed(line);
  const std::size_t end = line.find_first_not_of('#');
  return line.starts_with('#') && (end == std::string_view::npos || line[end] == ' ');
}

/// The text after a leading `#`. A spreadsheet may have quoted the line. Its error values are no comments,
/// nor is a header whose first name is `#`.
[[nodiscard]] inline std::optional<std::string_view> comment_in(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('"')) line.remove_prefix(1);
  if (!line.starts_with('#') || starts_with_spreadsheet_error(line)) return std::nullopt;
  const std::string_view text = line.substr(1, line.find_last_not_of("\",;\t "));
  if (text.find_first_of("\",;") == 0) return std::nullopt;
  return trimmed(text);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::csv
