// A stored run that is quick to compile and to run at any size, and whose draws identify their element.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>

#include <mixwell/io/store.hpp>
#include <mixwell/run/sampler.hpp>
#include <mixwell/target/unknowns.hpp>

namespace mixwell::test {

/// Draws scalar i uniformly from (i, i + 1). It reports the maximum tree depth when scalar 0 exceeds 0.5.
struct uniform_kernel {
  static constexpr calling called = calling::one_at_a_time;
  std::function<void()> on_step;

  struct info : transition<lanes<1>> {
    lanes<1> accept_stat = 1, step_size = 1, tree_depth = 1, leapfrog_steps = 1, divergent = 0, energy = 0;
    lanes<1> at_max_depth = 0;
  };

  info step(auto& view, auto& random) const {
    on_step();
    const auto values = view.edit_values();
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i) + random.uniform();
    info result;
    result.at_max_depth = values[0] > 0.5;
    return result;
  }
};

struct uniform_run {
  std::array<std::string, 2> names = {"a", "x"};
  int row_count = 33, column_count = 1;
  store::settings settings = {.draws_per_chunk = 2};
  std::function<void()> on_step = [] {};

  [[nodiscard]] fit<store> run(const std::filesystem::path& path, std::int64_t draws,
                               std::int64_t chains = 1) const {
    const auto target = unknowns(real(names[0]), real(names[1], row_count, column_count));
    return sampler{target, uniform_kernel{on_step}, store{path, settings}}.run(
        {.chains = chains, .warmup = 0, .draws = draws, .seed = 1});
  }
};

}  // namespace mixwell::test
