// A list for a message, cut short if it is long.
#pragma once

#include <cstddef>
#include <string>

#include <mixwell/core/error.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Collects items, and prints the first few.
class listing {
 public:
  [[gnu::cold]] void add(const std::string& item) {
    if (++count_ <= shown) text_.append(count_ == 1 ? "" : ", ").append(item);
  }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard, gnu::cold]] std::string text() const {
    return count_ > shown ? message(text_, " and ", count_ - shown, " more") : text_;
  }

 private:
  static constexpr std::size_t shown = 5;
  std::string text_;
  std::size_t count_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
