// Whether the error bars of sequential Monte Carlo and annealed importance sampling are honest.
#include <cstdio>
#include <string>

#include "support/tempered.hpp"

namespace mw = mixwell;

namespace {

/// The exact mean of `f` of the quantity `label` is `mean`.
void study(const char* name, const auto& target, const auto& kernel, int seeds, double log_evidence,
           const char* label, auto f, double mean) {
  for (const bool resamples : {true, false}) {
    mw::test::error_scores evidence;
    mw::test::error_scores means;
    int doubted = 0;
    for (int seed = 1; seed <= seeds; ++seed) {
      const auto result = resamples
                              ? mw::sequential_monte_carlo(target, kernel, {.seed = seed, .threads = 1})
                              : mw::annealed_importance_sample(target, kernel, {.seed = seed, .threads = 1});
      const mw::chain_estimate found = result.expectation(label, f);
      evidence.add(result.log_evidence.value, result.log_evidence.mcse, log_evidence);
      means.add(found.value, found.mcse, mean);
      doubted += result.warnings.empty() ? 0 : 1;
    }
    std::printf("| %s | %s |", name, resamples ? "SMC" : "AIS");
    evidence.print();
    means.print();
    std::printf(" %d of %d |\n", doubted, seeds);
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using problem = mw::test::tempered_problem;
  const int seeds = argc > 1 ? std::stoi(argv[1]) : 40;
  std::puts(
      "| target | method | evidence: error | mean z | rms z | mean: error | mean z | rms z | doubted |\n"
      "|---|---|--:|--:|--:|--:|--:|--:|--:|");
  const auto itself = [](double x) { return x; };
  const problem mixture;
  study(
      "mixture", mixture.target(), mw::random_walk{}, seeds, mixture.log_evidence(), "x[1]",
      [](double x) { return x > 0; }, mixture.wide_share());
  const problem regression{problem::shape::regression};
  study("regression", regression.target(), mw::random_walk{}, seeds, regression.log_evidence(), "x[1]",
        itself, regression.mean(0));
  study("Ising", mw::test::critical_ising(), mw::moves(256, ising::flip), seeds, mw::test::ising_log_evidence,
        "energy", itself, mw::test::ising_energy);
}
