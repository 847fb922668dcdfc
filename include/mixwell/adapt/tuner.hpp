// What tunes a kernel during warm-up, pooling what all chains have seen.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The movers of all packs, in the order of their slots.
template <class Mover>
using movers_span = std::span<Mover* const>;

inline constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max() / 2;

/// `pool` is called before the first transition, with all chains at rest, and returns how many transitions
/// should pass before the next call; it may be called sooner or, inside `repeated`, a little later.
/// `freeze` is called once, before any kept draw, and then the tuner is destroyed.
template <class Tuner, class Mover>
concept tuner = requires(Tuner& tuner, movers_span<Mover> movers) {
  { tuner.pool(movers) } -> std::same_as<std::int64_t>;
  { tuner.settled() } -> std::same_as<bool>;
  tuner.freeze(movers);
};

namespace detail {

struct no_tuner {
  static std::int64_t pool(auto /*movers*/) { return never; }
  static bool settled() { return true; }
  static void freeze(auto /*movers*/) {}
};

// The optional hooks of a tuner, with their defaults. A tuner that wraps others forwards through these.

template <class Tuner, class Mover>
void enable_initial_search([[maybe_unused]] Tuner& wrapped, [[maybe_unused]] movers_span<Mover> movers,
                           [[maybe_unused]] std::optional<std::int64_t> length) {
  if constexpr (requires { wrapped.take_charge(movers, length); }) wrapped.take_charge(movers, length);
}

[[nodiscard]] bool is_stationary([[maybe_unused]] const auto& wrapped) {
  if constexpr (requires { wrapped.steady(); }) return wrapped.steady();
  return false;
}

[[nodiscard]] bool requests_extension([[maybe_unused]] const auto& wrapped) {
  if constexpr (requires { wrapped.wants_more(); }) return wrapped.wants_more();
  return false;
}

}  // namespace detail

/// `length` is the warm-up's, in transitions, if the user has fixed it.
template <class Kernel, class Mover>
[[nodiscard]] tuner<Mover> auto make_tuner(const Kernel& kernel, movers_span<Mover> movers,
                                           std::optional<std::int64_t> length) {
  if constexpr (requires { kernel.tuner(movers, length); }) {
    return kernel.tuner(movers, length);
  } else {
    return detail::no_tuner{};
  }
}

template <class Kernel, class Mover>
using tuner_for = decltype(make_tuner(std::declval<const Kernel&>(), movers_span<Mover>(), std::nullopt));

}  // namespace mixwell::inline MIXWELL_ABI
