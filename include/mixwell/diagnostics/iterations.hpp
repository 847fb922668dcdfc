// A range of iterations: from, to, every nth.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <system_error>

#include <mixwell/core/error.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The iterations from `from` to `to`, both included and counted from 1, whose numbers `every` divides.
struct iterations {
  std::int64_t from = 1;
  std::optional<std::int64_t> to = {};  ///< the last that there is
  std::int64_t every = 1;

  /// Reads `[from][:[to]][%every]`, as in `51:%15`. A number alone is one iteration.
  template <class = detail::if_used>
  [[nodiscard]] static iterations parse(std::string_view text) {
    std::string_view rest = text;
    const auto number = [&]() -> std::optional<std::int64_t> {
      std::int64_t value = 0;
      const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
      if (error != std::errc{}) return std::nullopt;
      rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
      return value;
    };
    const auto skip = [&](char mark) { return rest.starts_with(mark) && (rest.remove_prefix(1), true); };
    const std::optional<std::int64_t> first = number();
    const std::optional<std::int64_t> last = skip(':') ? number() : first;
    const std::optional<std::int64_t> step = skip('%') ? number() : 1;
    if (!step || !rest.empty() || text.empty())
      detail::refuse("'", text, "' is not a range of iterations, such as 51:, 51:1000 or 51:%15");
    return {first.value_or(1), last, *step};
  }

  struct selection {
    std::int64_t first, count, step;
  };

  /// Among iterations `lowest` to `highest`. A range that is empty or reaches outside them is an error,
  /// unless there are no iterations at all, as after a time limit in warm-up: then the selection is empty.
  [[nodiscard]] selection among(std::int64_t lowest, std::int64_t highest) const {
    const std::int64_t last = to.value_or(highest);
    detail::require(every >= 1, "iterations: every must be at least 1, got ", every);
    if (highest < lowest && from >= lowest && from <= to.value_or(from)) return {from, 0, every};
    detail::require(from >= lowest && last <= highest, "iterations ", from, " to ", last,
                    " reach outside those there are, ", lowest, " to ", highest);
    const std::int64_t skipped = (every - (from % every)) % every;
    detail::require(from <= last && skipped <= last - from, "the range of iterations ", from, " to ", last,
                    every > 1 ? detail::message(", divisible by ", every, ",") : "", " is empty");
    return {from + skipped, ((last - from - skipped) / every) + 1, every};
  }

  /// The rows of a matrix that has one for each iteration from `lowest` on.
  [[nodiscard]] Eigen::MatrixXd rows_of(const Eigen::MatrixXd& all, std::int64_t lowest = 1) const {
    const auto [first, count, step] = among(lowest, lowest + all.rows() - 1);
    Eigen::MatrixXd rows(count, all.cols());
    for (Eigen::Index column = 0; column < all.cols(); ++column) {
      for (Eigen::Index i = 0; i < count; ++i) rows(i, column) = all(first - lowest + (i * step), column);
    }
    return rows;
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
