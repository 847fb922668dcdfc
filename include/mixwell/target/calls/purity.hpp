// Detects a function of lanes that is not pure, by calling it twice with the same arguments.
//
// Such a function serves several chains in one call and is called again after a branch, so a captured random
// generator would give all chains the same noise. The test runs on evaluations 1, 2, 4, 8, ..., and its
// results are discarded.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string>
#include <string_view>

#include <mixwell/core/error.hpp>
#include <mixwell/simd/replay.hpp>
#include <mixwell/target/calls/density_log.hpp>
#include <mixwell/target/calls/outputs.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

inline constexpr std::string_view use_double_arguments =
    "Give it double arguments or wrap it in mixwell::scalar, so that it is called once for each chain";
inline constexpr std::string_view use_noisy_density =
    "For a density that is estimated by simulation, use noisy_density. For other state, such as a cache, use "
    "a "
    "density with double arguments";
inline constexpr std::string_view use_generator_argument =
    "Draw random numbers only from a generator that is its last argument, or give it double arguments";

/// What an error says about a user's function.
struct function_description {
  std::string_view name = "the function";
  std::string_view remedy = use_double_arguments;
  std::string label = {};  ///< printed after `name`
};

/// Replaces "the log density" in errors, for a function that the library runs as a target on the user's
/// behalf.
template <class F>
inline constexpr std::string_view wrapped_function_name = {};

/// Counts the calls of a function that has no `density_log`.
class purity_schedule {
 public:
  /// Counts one call, and returns whether to test it.
  [[nodiscard, gnu::always_inline]] bool count_call() { return is_purity_test_due(++call_count_); }

 private:
  std::uint64_t call_count_ = 0;
};

/// Position-weighted sums of the numbers that a function returned. It allocates nothing.
class result_checksum {
 public:
  [[gnu::noinline]] void add(double value) {
    const double weight = 1 + std::fmod(++count_ * std::numbers::phi, 1.0);
    if (std::isfinite(value)) {
      // The factor keeps the sums finite.
      sum_ += weight * (0x1p-64 * value);
      magnitude_ += std::abs(0x1p-64 * value);
    } else {
      nonfinite_sum_ += weight * (std::isnan(value) ? 1 : value > 0 ? 2 : 3);
    }
  }

  /// The tolerance allows for a sum whose order varies between calls, as in a parallel reduction.
  [[nodiscard]] bool matches(const result_checksum& other) const {
    return count_ == other.count_ && nonfinite_sum_ == other.nonfinite_sum_ &&
           std::abs(sum_ - other.sum_) <= 1e-11 * (magnitude_ + other.magnitude_);
  }

 private:
  double count_ = 0, sum_ = 0, magnitude_ = 0, nonfinite_sum_ = 0;
};

/// Adds the `active` lanes of a result to a checksum: its numbers, and the parameters of its distributions.
template <lane_number T>
struct checksum_visitor {
  result_checksum* checksum;
  const typename T::mask* active;
  std::size_t repetition;  ///< 0 or 1

  template <class Result>
  void operator()(const Result& result) const {
    const auto visit = [&]<class X>([[maybe_unused]] const X& x) {
      if constexpr (std::convertible_to<X, T>) {
        add_lanes(x);
      } else if constexpr (requires { x.parameters(); }) {
        (*this)(x.parameters());
      }
    };
    for_each_number(result, visit);
  }

 private:
  [[gnu::noinline]] void add_lanes(const T& x) const {
    const T masked = select(*active, x, 0);
    for (std::size_t lane = 0; lane < T::width; ++lane) checksum->add(masked.lane(lane));
  }
};

/// Throws unless two calls of `call(visit)` agree in the `active` lanes. `call` passes the result of the
/// user's function to `visit`. Returns the number of calls made, which branches may raise above 2.
template <lane_number T, class Call>
[[gnu::cold, gnu::noinline]] std::size_t require_pure(const function_description& function,
                                                      const typename T::mask active, Call call) {
  std::array<result_checksum, 2> checksums;
  std::size_t call_count = 0;
#pragma GCC unroll 1
  for (std::size_t repetition = 0; repetition < checksums.size(); ++repetition) {
    call_count += each_pass(active, [&](const auto& surviving) {
      call(checksum_visitor<T>{&checksums[repetition], &surviving, repetition});
    });
  }
  require(checksums[0].matches(checksums[1]), function.name, function.label,
          " is not pure: two calls with the same arguments returned different results. A function with auto "
          "arguments runs for several chains at once, and must not use a captured random generator or other "
          "state that changes. ",
          function.remedy);
  return call_count;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
