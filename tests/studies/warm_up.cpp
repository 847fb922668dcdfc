// How long the self-tuning random walk takes to find hard Gaussians, and how well it is tuned afterwards.
// An efficiency of 1 is the ESS per step, 0.33 / dimension, of a walk with the exact covariance.
#include <algorithm>
#include <cstdio>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/gaussians.hpp"

namespace mw = mixwell;

namespace {

void study(int size, double aspect, double spread, double distance, int chains, int seeds) {
  std::vector<double> warmups;
  std::vector<double> efficiencies;
  int failures = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    const auto gaussian = mw::test::hard_gaussian(size, aspect, spread, distance, seed);
    const auto fit = mw::sampler{gaussian.target(), mw::random_walk{}}.run({.chains = chains, .seed = seed});
    const auto verdict = mw::test::follows(fit, gaussian.law(), 1000);
    if (!verdict) std::printf("seed %d: %s\n", seed, verdict.failure.c_str());
    failures += verdict ? 0 : 1;
    double least = mw::infinity;
    for (const mw::statistics& row : fit.summary()) least = std::min(least, row.ess_bulk);
    warmups.push_back(static_cast<double>(fit.record().warmup));
    efficiencies.push_back(least * size / (0.33 * chains * static_cast<double>(fit.record().draws)));
  }
  std::ranges::sort(warmups);
  std::ranges::sort(efficiencies);
  std::printf("| %d | %g | %g | %g | %d | %.0f | %.0f | %.2f | %.2f | %d of %d |\n", size, aspect, spread,
              distance, chains, warmups[seeds / 2], warmups.back(), efficiencies[seeds / 2],
              efficiencies.front(), failures, seeds);
  std::fflush(stdout);
}

}  // namespace

int main() {
  std::puts(
      "| dimension | aspect | spread | distance | chains | median warm-up | longest | median efficiency | "
      "least | failed |\n"
      "|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
  for (const int size : {1, 2, 5, 10, 30}) {
    const int seeds = size < 30 ? 10 : 3;
    study(size, 1, 1, 0, 8, seeds);
    study(size, 100, 1e4, 100, 8, seeds);
    study(size, 1e5, 1e12, 1e4, 8, seeds);
    study(size, 100, 1e4, 100, 1, seeds);
  }
  study(100, 1, 1e6, 100, 8, 1);
  study(100, 100, 1e4, 100, 8, 1);
}
