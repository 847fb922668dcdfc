// A run that is stopped, saved and continued must give the bits of one that never stopped.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "support/harness.hpp"

namespace mixwell::test {

/// Stops after stretches of uneven length, within warm-up and after it, each time going on in fresh chains.
template <class Sampler>
[[nodiscard]] verdict resumes_exactly(const Sampler& sampler, const std::vector<int>& chain_counts = {1, 11},
                                      std::optional<std::int64_t> warmup = 1500) {
  for (const int count : chain_counts) {
    const options given{.chains = count, .warmup = warmup, .seed = 1};
    auto pieces = sampler.prepare(given);
    std::int64_t total = 0;
    for (std::int64_t stretch = 1, frozen = 0; frozen < 4; stretch = 1 + (total / 3)) {
      frozen += pieces.warming_up() ? 0 : 1;
      pieces.step(stretch);
      total += stretch;
      const auto saved = pieces.save();
      pieces = sampler.prepare(given);
      pieces.load(saved);
    }
    auto whole = sampler.prepare(given);
    whole.step(total);
    if (whole.state() != pieces.state())
      return {detail::message("the states differ with ", count, " chains")};
  }
  return {};
}

}  // namespace mixwell::test
