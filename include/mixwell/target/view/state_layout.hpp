// How a pack holds states of the user's own: one whole, or one in each lane of a template over the number
// type.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/simd/lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class State>
struct whole_layout {
  using number = double;
  using stored = State;

  static stored spread(State state) { return state; }
  static State read(const stored& from, std::size_t /*lane*/) { return from; }
};

/// `State`, with `T` in place of its first template argument, `double`.
template <class State, class T>
struct over_number {};
template <template <class, auto...> class State, auto... Sizes, class T>
struct over_number<State<double, Sizes...>, T> {
  using type = State<T, Sizes...>;
};
template <class T>
struct over_number<std::vector<double>, T> {
  using type = std::vector<T>;
};

/// Lanes of both widths have one alignment, so any member that is not a number breaks the proportion.
template <class State, class Narrow = lanes<narrow_width>, class Twice = lanes<2 * narrow_width>>
concept made_of_numbers = std::is_same_v<State, std::vector<double>> ||
                          (std::is_trivially_copyable_v<State> && std::is_default_constructible_v<State> &&
                           sizeof(typename over_number<State, Twice>::type) ==
                               2 * sizeof(typename over_number<State, Narrow>::type));

template <class State, lane_number T>
struct lane_layout {
  using number = T;
  using stored = typename over_number<State, T>::type;

  /// A copy in every lane, so that idle lanes too hold a state that the user's code can take.
  static stored spread(const State& state) {
    auto all = sized<stored>(count(state));
    for (std::size_t lane = 0; lane < T::width; ++lane) write(all, lane, state);
    return all;
  }

  static State read(const stored& from, std::size_t lane) {
    auto state = sized<State>(bytes(from).size() / sizeof(T));
    for (std::size_t i = 0; i < count(state); ++i) {
      std::memcpy(&bytes(state)[i * sizeof(double)], &bytes(from)[offset(i, lane)], sizeof(double));
    }
    return state;
  }

  static void write(stored& to, std::size_t lane, const State& state) {
    const std::size_t size = bytes(to).size() / sizeof(T);
    require(count(state) == size, "states in lanes must be of one size, got ", size, " and ", count(state));
    for (std::size_t i = 0; i < size; ++i) {
      std::memcpy(&bytes(to)[offset(i, lane)], &bytes(state)[i * sizeof(double)], sizeof(double));
    }
  }

 private:
  static constexpr bool resizable = std::is_same_v<State, std::vector<double>>;

  static std::size_t offset(std::size_t i, std::size_t lane) {
    return (i * sizeof(T)) + (lane * sizeof(double));
  }
  static std::size_t count(const State& state) { return bytes(state).size() / sizeof(double); }

  template <class Made>
  static Made sized([[maybe_unused]] std::size_t size) {
    if constexpr (resizable) {
      return Made(size);
    } else {
      return Made{};
    }
  }

  template <class Held>
  static auto bytes(Held& held) {
    using byte = std::conditional_t<std::is_const_v<Held>, const std::byte, std::byte>;
    if constexpr (resizable) {
      return std::span(reinterpret_cast<byte*>(held.data()), std::span(held).size_bytes());
    } else {
      return std::span(reinterpret_cast<byte*>(&held), sizeof held);
    }
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
