// Calibrates the two rules that keep a divergence from being a warning: that a few are only a note, and that
// a trajectory which meets a jump in the density is not divergent. The targets are smooth funnels of every
// strength from harmless to severe, in which the log variance v has an exactly known normal distribution.
#include <array>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/outcomes.hpp"

namespace mw = mixwell;

namespace {

struct funnel {
  double sd;

  auto operator()(const auto& v, const auto& x) const {
    return mw::normal(0, sd).log_density(v) + mw::normal(0, exp(v / 2)).log_density(x);
  }
};

/// A fit without its divergence warning, so that every class of runs is judged alike.
struct unwarned_fit {
  Eigen::MatrixXd draws;

  [[nodiscard]] static std::vector<std::string> warnings() { return {}; }
};

}  // namespace

int main(int argc, char** argv) {
  const int run_count = argc > 1 ? std::stoi(argv[1]) : 1200;
  constexpr std::array class_names{"None, and no jump", "None, but a jump was inferred",
                                   "Up to 0.03",        "0.03 to 0.1",
                                   "0.1 to 0.3",        "Above 0.3"};
  std::array<mw::test::outcome_counts, class_names.size()> counts;
  for (int seed = 0; seed < run_count; ++seed) {
    const funnel density{0.5 + (2.5 * seed / run_count)};
    const auto fit = mw::sample(mw::density(density, mw::real("v"), mw::real("x", 1 << (seed % 4))),
                                {.draws = 1000, .seed = seed, .threads = 1});
    double ess = mw::infinity;
    bool is_converged = true;
    for (const mw::statistics& row : fit.summary()) {
      ess = std::min({ess, row.ess_bulk, row.ess_tail});
      is_converged &= row.rhat < 1.01;
    }
    if (!is_converged || ess < 400) continue;
    const double ratio = static_cast<double>(fit.dynamics().divergences) / std::sqrt(ess);
    std::size_t index = fit.dynamics().at_walls > 0 ? 1 : 0;
    if (ratio > 0) index = 2 + (ratio > 0.03 ? 1 : 0) + (ratio > 0.1 ? 1 : 0) + (ratio > 0.3 ? 1 : 0);
    const double q95 = 1.6448536 * density.sd;
    counts.at(index).record([&] { return unwarned_fit{fit.draws("v")}; },
                            [](const unwarned_fit& each) { return std::vector{each.draws}; },
                            {{0, 0, -q95, q95, mw::infinity}});
  }
  std::puts("| Divergences / √ESS | Runs | Root mean square z | Runs with z above 5 |\n|---|--:|--:|--:|");
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const mw::test::outcome_counts& each = counts.at(i);
    std::printf("| %s | %d | %.2f | %d |\n", class_names.at(i), each.get_run_count(),
                std::sqrt(each.squared_z_sum / std::max(1, each.comparison_count)), each.wrong);
  }
}
