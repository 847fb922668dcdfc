// How often the 95% intervals of an ensemble cover the truth, and whether it matches reference posteriors.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <string>

#include <mixwell/mixwell.hpp>

#include "support/posteriors.hpp"
#include "support/walker_targets.hpp"

namespace mw = mixwell;
using mw::test::walker_problem;

namespace {

constexpr double z = 1.959964;

/// Of x[1].
struct truth {
  double mean = 0, square = 1, q05 = -1.6448536269514722;
};

void cover(const char* name, const walker_problem& problem, const mw::ensemble::settings& given,
           const truth& exact, int seeds, mw::options options = {}) {
  const mw::sampler sampler{problem.target(), mw::ensemble{given}, mw::trace{}, mw::ess{}};
  std::array<int, 5> covered{};
  int warned = 0;
  double effective = 0;
  options.threads = 1;
  options.progress = false;
  for (int seed = 1; seed <= seeds; ++seed) {
    options.seed = seed;
    const auto fit = sampler.run(options);
    const std::size_t ensembles = fit.record().shape.ensembles;
    const Eigen::MatrixXd x = fit.draws("x[1]");
    const mw::statistics row = fit.summary()["x[1]"];
    const mw::statistics squares = mw::summarize(x.cwiseAbs2(), ensembles);
    const mw::chain_estimate tail = mw::quantile_estimate(x, 0.05, ensembles);
    const double miss = row.mean - exact.mean;
    const std::array errors{miss / row.mcse_mean, miss / fit.get<mw::ess>().mcse()[0],
                            (squares.mean - exact.square) / squares.mcse_mean,
                            (tail.value - exact.q05) / tail.mcse, miss / mw::mcse_mean(x)};
    for (std::size_t k = 0; k < errors.size(); ++k) covered[k] += std::abs(errors[k]) < z ? 1 : 0;
    warned += fit.warnings().empty() ? 0 : 1;
    effective += row.ess_bulk / seeds;
  }
  std::printf("| %s | %.0f |", name, effective);
  for (const int count : covered) std::printf(" %.1f |", 100.0 * count / seeds);
  std::printf(" %d of %d |\n", warned, seeds);
  std::fflush(stdout);
}

void coverage(int seeds) {
  using mw::test::standard_gaussian, mw::test::walker_gaussian;
  std::puts(
      "| target and settings | ESS | mean | mean, streamed | mean square | 5% quantile | "
      "mean, walkers taken as independent | runs warned |\n|---|--:|--:|--:|--:|--:|--:|--:|");
  const walker_problem normal = walker_gaussian(standard_gaussian(3));
  const mw::test::gaussian hard = mw::test::hard_gaussian(3, 100, 1e6, 100, 1);
  const double centre = hard.mean[0];
  const double sd = hard.factor(0, 0);
  cover("badly scaled far normal, d = 3", walker_gaussian(hard), {},
        {centre, (centre * centre) + (sd * sd), centre + (truth{}.q05 * sd)}, seeds);
  cover("normal, d = 3, only 200 draws", normal, {}, {}, seeds, {.draws = 200});
  cover("normal, d = 10, 150 draws thinned by 10", walker_gaussian(standard_gaussian(10)), {}, {}, seeds,
        {.draws = 150, .thin = 10});
  cover("normal, d = 3, one ensemble of 6", normal, {.walkers = 6, .ensembles = 1}, {}, seeds);
  cover("the same, stretch only", normal, {.walkers = 6, .ensembles = 1, .moves = {.stretch = 1}}, {}, seeds);
  cover("banana, d = 2", {walker_problem::shape::banana, standard_gaussian(2)}, {}, {}, seeds);
  cover("exponentials, d = 2", {walker_problem::shape::positive, standard_gaussian(2)}, {},
        {1, 2, -std::log(0.95)}, seeds);
  // The quantile solves 0.7 Phi(q) = 0.05.
  cover("two modes 8 apart, d = 2", mw::test::two_modes(2, 8, 0.3), {},
        {2.4, 1 + (0.3 * 64), mw::detail::normal_quantile(0.05 / 0.7)}, seeds);
}

/// Whether every run either matched the reference or warned.
bool match(const std::string& name, auto make, int seeds) {
  const auto folder = mw::test::data_file("posteriors/" + name);
  if (!folder) return true;
  const mw::sampler sampler{make(mw::test::read_table(*folder / "data.csv")), mw::ensemble{}};
  const auto reference = mw::test::read_table(*folder / "reference.csv");
  std::array<int, 3> outcomes{};
  double warmup = 0;
  double transitions = 0;
  std::size_t walkers = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const auto fit = sampler.run({.seed = seed, .threads = 1, .progress = false});
    const bool matches = std::ranges::all_of(reference.text("name"), [&](const std::string& label) {
      return static_cast<bool>(mw::test::matches_reference(fit.draws(label), reference, label));
    });
    ++outcomes.at(fit.warnings().empty() ? (matches ? 0 : 2) : 1);
    warmup += static_cast<double>(fit.record().warmup) / seeds;
    transitions += static_cast<double>(fit.record().draws * fit.record().thin) / seeds;
    walkers = fit.record().shape.chains;
  }
  std::printf("| %s | %zu | %.0f | %.0f | %d | %d | %d |\n", name.c_str(), walkers, warmup, transitions,
              outcomes[0], outcomes[1], outcomes[2]);
  std::fflush(stdout);
  return outcomes[2] == 0;
}

}  // namespace

int main(int argc, char** argv) {
  namespace models = mw::test::posteriors;
  const int seeds = argc > 1 ? std::stoi(argv[1]) : 2000;
  coverage(seeds);
  std::puts(
      "\n| posterior | walkers | warm-up | transitions after it | runs that match | that warn | that are "
      "wrong |\n"
      "|---|--:|--:|--:|--:|--:|--:|");
  const int few = std::max(1, seeds / 50);
  const std::array sound{
      match(
          "kidiq", [](const auto& data) { return models::kidiq(data); }, few),
      match(
          "eight_schools", [](const auto& data) { return models::eight_schools(data); }, few),
      match(
          "garch", [](const auto& data) { return models::garch(data); }, few),
      match("lotka_volterra", [](const auto& data) { return models::lotka_volterra(data); }, few)};
  return std::ranges::count(sound, false) == 0 ? 0 : 1;
}
