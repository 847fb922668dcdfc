// The sets that a distribution's variable and parameters lie in, and the relations between them.
#pragma once

#include <cstddef>
#include <utility>

#include <mixwell/simd/basic_math.hpp>
#include <mixwell/simd/logic.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Which of a family's arguments something depends on: 0 is the variable, and the parameters count from 1.
template <std::size_t... Positions>
struct reads {
  static constexpr unsigned long long bits = (0ULL | ... | (1ULL << Positions));
};

template <std::size_t... Positions>
reads<Positions...> reads_of(std::index_sequence<Positions...>);

template <std::size_t Count>
using reads_all = decltype(reads_of(std::make_index_sequence<Count>{}));

/// How far from 1 a sum or a norm may be where it should be 1, as in Stan.
inline constexpr double constraint_slack = 1e-8;

namespace domains {

struct whole_line {
  static constexpr double lowest = -infinity;
  static constexpr double highest = infinity;
  static constexpr bool discrete = false;
};

struct half_line : whole_line {
  static constexpr double lowest = 0;
};

/// An evaluation need not test this one: every family's terms turn what lies outside into NaN or their limit.
struct finite : whole_line {
  static constexpr const char* description = "finite";
  [[gnu::always_inline]] static auto contains(const auto& x) { return isfinite(x); }
};

struct extended : whole_line {
  static constexpr const char* description = "a number or an infinity";
  [[gnu::always_inline]] static auto contains(const auto& x) { return x >= -infinity; }
};

struct above_zero : half_line {
  static constexpr const char* description = "positive and finite";
  [[gnu::always_inline]] static auto contains(const auto& x) { return both(x > 0, x < infinity); }
};

struct from_zero : half_line {
  static constexpr const char* description = "finite and not negative";
  [[gnu::always_inline]] static auto contains(const auto& x) { return both(x >= 0, x < infinity); }
};

struct unit_interval : half_line {
  static constexpr const char* description = "between 0 and 1";
  static constexpr double highest = 1;
  [[gnu::always_inline]] static auto contains(const auto& x) { return both(x >= 0, x <= 1); }
};

struct count : half_line {
  static constexpr const char* description = "a whole number that is not negative";
  static constexpr bool discrete = true;
  [[gnu::always_inline]] static auto contains(const auto& x) {
    return both(from_zero::contains(x), x == floor(x));
  }
};

struct binary : unit_interval {
  static constexpr const char* description = "0 or 1";
  static constexpr bool discrete = true;
  [[gnu::always_inline]] static auto contains(const auto& x) { return either(x == 0, x == 1); }
};

template <std::size_t Left, std::size_t Right>
struct at_most {
  using arguments = reads<Left, Right>;
  static constexpr const char* description = "at most";
  [[gnu::always_inline]] static auto holds(const auto& left, const auto& right) { return left <= right; }
};

template <std::size_t Left, std::size_t Right>
struct below {
  using arguments = reads<Left, Right>;
  static constexpr const char* description = "below";
  [[gnu::always_inline]] static auto holds(const auto& left, const auto& right) { return left < right; }
};

}  // namespace domains
}  // namespace mixwell::inline MIXWELL_ABI::detail
