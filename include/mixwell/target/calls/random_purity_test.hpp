// The test of purity for a function that may take a generator.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <mixwell/core/on_demand.hpp>
#include <mixwell/random/generator.hpp>
#include <mixwell/target/calls/purity.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Each of the two calls has a generator of its own with the same seed, so a pure function keeps them in the
/// same state, and the chains' generators are not touched.
template <lane_number T>
class random_purity_test {
 public:
  /// As `require_pure`, but calls `call(visit, random)`.
  [[gnu::cold, gnu::noinline]] std::size_t run(const function_description& function,
                                               const typename T::mask active, auto call) {
    // An exception in the last run may have left the generators in different states.
    if (std::exchange(is_running_, true)) generators_ = {};
    auto& generators = generators_.get<generator_pair>().generators;
    const std::size_t call_count = require_pure<T>(function, active, [&](const checksum_visitor<T>& visit) {
      call(visit, generators[visit.repetition]);
    });
    is_running_ = false;
    return call_count;
  }

 private:
  struct generator_pair {
    std::array<basic_generator<T>, 2> generators{basic_generator<T>(0), basic_generator<T>(0)};
  };

  on_demand generators_;
  bool is_running_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
