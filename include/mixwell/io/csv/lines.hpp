// Cuts a stream into numbered lines, whichever way they end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <istream>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <mixwell/core/error.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::csv {

/// What a file may hold. See docs/files-and-plots.md.
struct limits {
  static constexpr std::size_t line_bytes = 1 << 26;
  static constexpr std::size_t columns = 1 << 20;
  static constexpr std::size_t chains = 1 << 16;
  static constexpr std::size_t sampled_lines = 1 << 16;
  static constexpr std::size_t opening_comments = 1000;
};

/// A place in a file, for messages.
struct place {
  std::string_view source;
  std::size_t line = 0;  ///< 0 for the file as a whole

  [[nodiscard]] std::string describe(const auto&... cause) const {
    return message(source, line > 0 ? ", line " + std::to_string(line) : "", ": ", cause...);
  }
  [[noreturn]] void fail(const auto&... cause) const { throw std::runtime_error(describe(cause...)); }
};

class line_reader {
 public:
  line_reader(std::istream& in, std::string_view source) : in_(&in), at_{source} {}

  /// Valid until the next call.
  [[nodiscard]] std::optional<std::string_view> next() {
    if (after_return_) skip_line_feed();
    ++at_.line;
    std::size_t length = 0;
    bool ended = false;
    do {
      const char* const first = buffer_.data() + begin_;
      const char* const last = buffer_.data() + buffer_.size();
      const char* const end =
          std::find_if(first + length, last, [](char c) { return c == '\n' || c == '\r' || c == '\0'; });
      length = static_cast<std::size_t>(end - first);
      if (length > limits::line_bytes) at_.fail("a line may have ", limits::line_bytes, " bytes at most");
      ended = end != last;
    } while (!ended && refill());
    if (!ended && length == 0) return std::nullopt;

    std::string_view line(buffer_.data() + begin_, length);
    const char ending = ended ? buffer_[begin_ + length] : '\n';
    if (ending == '\0') at_.fail("there is a zero byte, so this is not plain text; save it as UTF-8 CSV");
    after_return_ = ending == '\r';
    cut_short_ = !ended;
    begin_ += length + (ended ? 1 : 0);
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    return line;
  }

  /// Of the last line given.
  [[nodiscard]] const place& at() const { return at_; }
  [[nodiscard]] bool cut_short() const { return cut_short_; }

 private:
  static constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  static constexpr std::size_t block = 1 << 16;

  // Python's csv module ends lines with CR CR LF in a file opened in text mode on Windows.
  void skip_line_feed() {
    if (buffer_.size() - begin_ < 2) refill();
    const std::string_view rest = std::string_view(buffer_).substr(begin_);
    begin_ += rest.starts_with("\r\n") ? 2 : (rest.starts_with('\n') ? 1 : 0);
  }

  bool refill() {
    if (in_->eof()) return false;
    buffer_.erase(0, std::exchange(begin_, 0));
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + block);
    in_->read(buffer_.data() + kept, block);
    if (in_->fail() && !in_->eof()) place{at_.source}.fail("cannot be read");
    buffer_.resize(kept + static_cast<std::size_t>(in_->gcount()));
    return buffer_.size() > kept;
  }

  std::istream* in_;
  place at_;
  std::string buffer_;
  std::size_t begin_ = 0;
  bool after_return_ = false, cut_short_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::csv
