// Numbers as text under any locale, and files whose failure to be written is noticed.
#pragma once

#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// With no `format`, the shortest text that reads back as the same double.
inline void append_number(std::string& text, double value, auto... format) {
  std::array<char, 32> digits;
  if (std::isnan(value)) value = std::abs(value);
  text.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), value, format...).ptr);
}

/// Calls `write(stream)` on the file, made afresh.
void write_to(const std::filesystem::path& path, const auto& write) {
  errno = 0;
  std::ofstream file(path, std::ios::binary);
  if (file) write(file);
  file.close();
  if (!file)
    throw std::system_error(errno != 0 ? errno : EIO, std::generic_category(),
                            "cannot write " + path.string());
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
