// Consecutive rows of a pack of chains as one wide number, and the loop that visits them.
//
// Four registers at a time hide the latency of `exp` and `log`. With AVX-512 they hold one row of 32 chains,
// four rows of 8 chains, or 32 rows of one chain, so the same loop interleaves rows and vectorises over them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

using one_register = lanes<register_width>;

/// `Count` rows from `first` on. Lane `row * T::width + chain` of `number` is that row of that chain.
template <lane_number T, std::size_t Count, class Number = lanes<T::width * Count>>
struct rows;

template <lane_number T>
struct rows<T, 1, T> {
  using number = T;
  using folded = T;
  std::size_t first;

  [[gnu::always_inline]] static T spread(const T& x) { return x; }
  [[gnu::always_inline]] static T fold(const T& x, const T& onto) { return onto + x; }
  [[gnu::always_inline]] static T load_data(const double* from) { return *from; }
  [[gnu::always_inline]] static T load(const T* from) { return *from; }
  [[gnu::always_inline]] static T gather(const T* from, const std::uint32_t* index) { return from[*index]; }
  [[gnu::always_inline]] static void store(const T& x, T* to) { *to = x; }
  [[gnu::always_inline]] static void scatter(const T& x, T* to, const std::uint32_t* index) {
    to[*index] += x;
  }
};

template <lane_number T, std::size_t Count, class Register, std::size_t... I>
  requires(Count > 1)
struct rows<T, Count, basic_lanes<Register, I...>> {
  static constexpr bool one_chain = T::width == 1;
  using number = basic_lanes<Register, I...>;
  /// What `fold` leaves: adding up within a register is slow, and waits until the loop is over.
  using folded = std::conditional_t<one_chain, one_register, T>;
  std::size_t first;

  [[gnu::always_inline]] static number spread(const T& x) {
    if constexpr (one_chain) {
      return x.parts[0];
    } else {
      return {std::in_place, x.parts[I % per_row]...};
    }
  }
  /// `onto` plus the rows of `x`. It comes last, so that the next rows wait for one addition only.
  [[gnu::always_inline]] static folded fold(const number& x, const folded& onto) {
    folded sum = -0.0;
    ((sum.parts[I % per_row] = I < per_row ? x.parts[I] : sum.parts[I % per_row] + x.parts[I]), ...);
    return onto + sum;
  }
  [[gnu::always_inline]] static number load_data(const double* from) {
    if constexpr (one_chain) {
      return number::load(from);
    } else {
      return {std::in_place, Register(from[I / per_row])...};
    }
  }
  [[gnu::always_inline]] static number load(const T* from) {
    if constexpr (one_chain) {
      return number::load(reinterpret_cast<const double*>(from));
    } else {
      return {std::in_place, from[I / per_row].parts[I % per_row]...};
    }
  }
  [[gnu::always_inline]] static number gather(const T* from, const std::uint32_t* index) {
    if constexpr (one_chain) {
      return {std::in_place,
              pick(from, index + (I * register_width), std::make_index_sequence<register_width>{})...};
    } else {
      return {std::in_place, from[index[I / per_row]].parts[I % per_row]...};
    }
  }
  [[gnu::always_inline]] static void store(const number& x, T* to) {
    if constexpr (one_chain) {
      x.store(reinterpret_cast<double*>(to));
    } else {
      ((to[I / per_row].parts[I % per_row] = x.parts[I]), ...);
    }
  }
  /// Adds, one row after another, because indices repeat.
  [[gnu::always_inline]] static void scatter(const number& x, T* to, const std::uint32_t* index) {
    if constexpr (one_chain) {
      for (std::size_t row = 0; row < Count; ++row) to[index[row]] += x.lane(row);
    } else {
      ((to[index[I / per_row]].parts[I % per_row] += x.parts[I]), ...);
    }
  }

 private:
  static constexpr std::size_t per_row = folded::width / register_width;

  template <std::size_t... Lane>
  [[gnu::always_inline]] static Register pick(const T* from, const std::uint32_t* index,
                                              std::index_sequence<Lane...> /*all*/) {
    return Register{from[index[Lane]].parts[0]...};
  }
};

template <class T>
using one_row = rows<T, 1>;

/// A sum over rows, kept in registers.
template <lane_number T>
class row_sum {
 public:
  template <class Rows>
  [[gnu::always_inline]] void add(Rows /*rows*/, const typename Rows::number& x) {
    if constexpr (std::is_same_v<typename Rows::folded, T>) {
      sum_ = Rows::fold(x, sum_);
    } else {
      across_ = Rows::fold(x, across_);
      wide_ = true;
    }
  }
  [[nodiscard, gnu::always_inline]] T total() const { return wide_ ? sum_ + sum_of_lanes(across_) : sum_; }

 private:
  one_register across_ = 0;
  T sum_ = 0;
  bool wide_ = false;
};

template <class T>
inline constexpr std::size_t rows_at_once = wide_width % T::width == 0 ? wide_width / T::width : 1;

/// Calls `visit(rows)` until rows `first` to `last` are done. `first` is a multiple of `wide_width`.
template <lane_number T, bool Interleaved>
[[gnu::always_inline]] inline void for_rows(std::size_t first, std::size_t last, auto&& visit) {
  constexpr std::size_t count = Interleaved ? rows_at_once<T> : 1;
  if constexpr (count > 1) {
    for (; first + count <= last; first += count) visit(rows<T, count>{first});
  }
#pragma GCC unroll 1
  for (; first < last; ++first) visit(one_row<T>{first});
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
