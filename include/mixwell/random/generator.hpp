// The random numbers of a chain, or of a pack of chains.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include <mixwell/core/archive.hpp>
#include <mixwell/random/lane_generator.hpp>
#include <mixwell/random/stream.hpp>
#include <mixwell/simd/replay.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Gives variates of type `T`: `double` for one chain, or lanes for a chain in each. A chain's numbers follow
/// from the seed and its index. With one lane it is also a generator for the distributions of `<random>`.
template <class T>
  requires(lane_number<T> || std::same_as<T, double>)
class basic_generator {
  using pack = std::conditional_t<lane_number<T>, T, lanes<1>>;

 public:
  using number = T;
  using result_type = std::uint64_t;

  /// Lane i serves chain `first_chain + i`.
  explicit basic_generator(std::uint64_t seed, std::uint64_t first_chain = 0)
      : words_(detail::subkey(seed, 0), first_chain),
        normals_(detail::subkey(seed, 1), first_chain),
        exponentials_(detail::subkey(seed, 2), first_chain),
        steps_(detail::subkey(seed, 3), first_chain),
        by_lane_(detail::subkey(seed, 4), first_chain) {}

  /// On (0, 1), both ends left out.
  [[gnu::always_inline]] T uniform() {
    return unwrap(detail::open_uniform(detail::words<pack>::of(words_.next())));
  }
  [[gnu::always_inline]] T normal() { return unwrap(normals_.next()); }
  [[gnu::always_inline]] T exponential() { return unwrap(exponentials_.next()); }

  /// Calls `visit(i, normal())` for i below `count`, faster than a loop of one's own.
  [[gnu::always_inline]] void each_normal(std::size_t count, std::invocable<std::size_t, T> auto visit) {
    normals_.each(count, [&](std::size_t i, const pack& variate) { visit(i, unwrap(variate)); });
  }

  /// Steps for a symmetric proposal, at twice the speed of `normal`: exactly symmetric, but normal only to
  /// single precision, so not for a proposal whose density enters the acceptance test. They last until the
  /// next call.
  [[gnu::always_inline]] detail::variates<pack> normal_steps(std::size_t count) { return steps_.next(count); }

  /// The same steps, given to `visit(i, step)`, which saves copying them.
  [[gnu::always_inline]] void each_normal_step(std::size_t count,
                                               std::invocable<std::size_t, pack> auto visit) {
    steps_.each(count, visit);
  }

  /// For a kernel whose lanes do not wait for each other. `each_pass` does not rewind it.
  [[nodiscard]] lane_generator<pack>& by_lane() { return by_lane_; }

  [[gnu::always_inline]] result_type operator()()
    requires(pack::width == 1)
  {
    return std::bit_cast<result_type>(words_.next());
  }
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  /// `mixwell::each_pass` for a function that draws from this generator. Every pass gets the same numbers:
  /// fresh ones would give a lane that dropped out a second try, and bend the odds of its branch.
  template <class Pass>
  std::size_t each_pass(const typename pack::mask& live, Pass&& pass) {
    if constexpr (pack::width == 1) {
      return mixwell::each_pass(live, pass);
    } else {
      const positions start{words_.mark(), normals_.mark(), exponentials_.mark(), steps_.mark()};
      positions furthest = start;
      bool first = true;
      const std::size_t passes = mixwell::each_pass(live, [&](const auto& surviving) {
        if (!std::exchange(first, false)) seek(start);
        pass(surviving);
        furthest = {std::max(furthest[0], words_.position()), std::max(furthest[1], normals_.position()),
                    std::max(furthest[2], exponentials_.position()),
                    std::max(furthest[3], steps_.position())};
      });
      if (passes > 1) seek(furthest);
      return passes;
    }
  }

  void serialize(archive& archive) { archive(words_, normals_, exponentials_, steps_, by_lane_); }

 private:
  using positions = std::array<std::uint64_t, 4>;

  [[gnu::always_inline]] static T unwrap(const pack& variate) {
    if constexpr (lane_number<T>) {
      return variate;
    } else {
      return variate.parts[0];
    }
  }

  [[gnu::noinline]] void seek(const positions& to) {
    words_.seek(to[0]);
    normals_.seek(to[1]);
    exponentials_.seek(to[2]);
    steps_.seek(to[3]);
  }

  detail::stream<pack, detail::word_law> words_;
  detail::stream<pack, detail::normal_law> normals_;
  detail::stream<pack, detail::exponential_law> exponentials_;
  detail::stream<pack, detail::rough_normal_law> steps_;
  lane_generator<pack> by_lane_;
};

/// One chain's random numbers, as doubles.
using generator = basic_generator<double>;

}  // namespace mixwell::inline MIXWELL_ABI
