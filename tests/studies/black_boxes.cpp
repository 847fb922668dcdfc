// The calls that `sample` and a tuned random walk take on black boxes of known shapes, and whether a run that
// does not warn is right.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/shapes.hpp"

namespace mw = mixwell;

namespace {

void study(const mw::test::known_box& known, int seeds, const auto& run) {
  std::vector<std::int64_t> counts;
  int warned = 0;
  int wrong = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    std::int64_t calls = 0;
    const auto fit = run(known.box.target(calls), mw::options{.seed = seed});
    counts.push_back(calls);
    std::vector<Eigen::MatrixXd> draws;
    for (const auto& each : known.box.bounds) draws.push_back(fit.draws(each.name));
    warned += fit.warnings().empty() ? 0 : 1;
    wrong += fit.warnings().empty() && !mw::test::follows_law(draws, known.law, 200) ? 1 : 0;
  }
  std::ranges::sort(counts);
  std::printf(" %.0f | %d of %d | %d |", static_cast<double>(counts[counts.size() / 2]), warned, seeds,
              wrong);
}

}  // namespace

int main() {
  using namespace mw::test::shapes;
  std::puts(
      "| Target | Dimension | `sample`, calls | Warned | Silently wrong | `random_walk`, calls | Warned | "
      "Silently wrong |\n"
      "|---|--:|--:|--:|--:|--:|--:|--:|");
  for (const auto& known : {ellipsoid("normal", 1, 1, 1, 0),
                            ellipsoid("correlated normal", 10, 100, 1e4, 100),
                            ellipsoid("correlated normal", 50, 10, 100, 10),
                            ellipsoid("normal, scales 1e-6 to 1e6", 5, 1e5, 1e12, 1e4),
                            banana(2, 2),
                            banana(2, 4),
                            banana(2, 10),
                            banana(8, 0.5),
                            funnel(5, 1),
                            funnel(3, 3),
                            gumbel(6),
                            gumbel(20),
                            student(3),
                            cauchy(1),
                            exponential(5, true),
                            exponential(3, false),
                            cube(10),
                            two_modes(3, 16, 0.3, 1),
                            two_modes(5, 0, 0.05, 10),
                            halo(2),
                            halo(20)}) {
    const bool large = known.law.dimension >= 20;
    std::printf("| %s | %td |", known.name.c_str(), known.law.dimension);
    study(known, large ? 5 : 21,
          [](const auto& target, const mw::options& given) { return mw::sample(target, given); });
    study(known, large ? 1 : 3, [](const auto& target, const mw::options& given) {
      return mw::sampler{target, mw::detail::narrow<mw::random_walk>{}}.run(given);
    });
    std::puts("");
    std::fflush(stdout);
  }
}
