// Text and numbers as they go into SVG and HTML.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <ostream>
#include <string>
#include <string_view>

#include <mixwell/io/output.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A picture that stands alone as a file, or goes into a page as it is.
struct svg {
  std::string text;

  void save(const std::filesystem::path& path) const {
    detail::write_to(path, [&](std::ostream& out) { out << text; });
  }
  friend std::ostream& operator<<(std::ostream& out, const svg& picture) { return out << picture.text; }
};

namespace detail::drawing {

/// The bytes of the first character, or 0 if XML does not allow it: one such would blank the whole picture.
[[nodiscard]] inline std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return lead < ' ' ? 0 : 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = lead & (0x7FU >> length);
  for (const char c : text.substr(1, length - 1)) {
    if ((c & 0xC0) != 0x80) return 0;
    code = (code << 6) | (c & 0x3F);
  }
  const std::uint32_t least = length == 2 ? 0x80 : 1U << ((5 * length) - 4);
  const bool reserved = (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF;
  return code < least || code > 0x10FFFF || reserved ? 0 : length;
}

/// Safe between tags and in attributes. Beyond `most` characters the middle is left out, as an index ends a
/// name.
[[nodiscard]] inline std::string escaped(std::string_view text, std::size_t most = 60) {
  const auto advance = [](std::string_view rest) { return std::max<std::size_t>(1, character_length(rest)); };
  std::size_t count = 0;
  for (std::size_t i = 0; i < text.size(); i += advance(text.substr(i))) ++count;
  std::string safe;
  for (std::size_t i = 0; !text.empty(); text.remove_prefix(advance(text)), ++i) {
    if (count > most && i >= most / 2 && i <= count - (most / 2)) {
      if (i == most / 2) safe += "&#8230;";
    } else if (std::string_view("&<>\"'").contains(text[0])) {
      safe += "&#" + std::to_string(text[0]) + ';';
    } else {
      safe += character_length(text) == 0 ? "&#65533;" : text.substr(0, character_length(text));
    }
  }
  return safe;
}

/// To `digits` significant ones, without trailing zeros.
[[nodiscard]] inline std::string brief(double value, int digits = 7) {
  std::string text;
  append_number(text, value + 0.0, std::chars_format::general, digits);
  return text;
}

/// A coordinate, to a tenth of a pixel.
[[nodiscard]] inline std::string px(double value) { return brief(std::round(value * 10) / 10); }

}  // namespace detail::drawing
}  // namespace mixwell::inline MIXWELL_ABI
