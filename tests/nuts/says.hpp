// Looks for words in a fit's warnings or notes.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace mixwell::test {

inline bool says(const std::vector<std::string>& lines, const std::string& words) {
  return std::ranges::any_of(lines, [&](const std::string& line) { return line.contains(words); });
}

}  // namespace mixwell::test
