// Whether the error bars of tempering, with default settings, are honest.
#include <cstdio>
#include <string>

#include "support/tempered.hpp"

namespace mw = mixwell;

namespace {

/// `series(fit)` gives draws whose exact mean is `mean`.
void study(const char* name, const auto& sampler, int chains, int seeds, double log_evidence, auto series,
           double mean) {
  mw::test::error_scores evidence;
  mw::test::error_scores means;
  double warmup = 0;
  double draws = 0;
  double trips = 0;
  int doubted = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const auto fit = sampler.run({.chains = chains, .seed = seed, .threads = 1, .progress = false});
    const Eigen::MatrixXd values = series(fit);
    evidence.add(fit.log_evidence().value, fit.log_evidence().mcse, log_evidence);
    means.add(values.mean(), mw::mcse_mean(values), mean);
    warmup += static_cast<double>(fit.record().warmup);
    draws += static_cast<double>(fit.record().draws);
    trips += static_cast<double>(fit.ladder().round_trips);
    doubted += fit.warnings().empty() && fit.log_evidence().reliable() ? 0 : 1;
  }
  std::printf("| %s | %d | %.0f | %.0f | %.0f |", name, chains, warmup / seeds, draws / seeds, trips / seeds);
  evidence.print();
  means.print();
  std::printf(" %d of %d |\n", doubted, seeds);
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  using problem = mw::test::tempered_problem;
  const int seeds = argc > 1 ? std::stoi(argv[1]) : 40;
  std::puts(
      "| target | chains | warm-up | draws | round trips | evidence: error | mean z | rms z | "
      "mean: error | mean z | rms z | doubted |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
  for (const int chains : {8, 1}) {
    const problem mixture;
    study(
        "mixture", mw::sampler{mixture.target(), mw::tempering{}}, chains, seeds, mixture.log_evidence(),
        [](const auto& fit) { return mw::test::in_wide_mode(fit); }, mixture.wide_share());
    const problem regression{problem::shape::regression};
    study(
        "regression", mw::sampler{regression.target(), mw::tempering{}}, chains, seeds,
        regression.log_evidence(), [](const auto& fit) { return fit.draws("x[1]"); }, regression.mean(0));
    study(
        "Ising", mw::test::tempered_ising(), chains, seeds, mw::test::ising_log_evidence,
        [](const auto& fit) { return fit.draws("energy"); }, mw::test::ising_energy);
  }
}
