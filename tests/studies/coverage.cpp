// How often the nominal 95% interval of each estimator covers the truth, over 10,000 seeds. It fails if any
// share is outside 93% to 97%, or if short runs miss without a flag more than 7% of the time.
//
// The stored draws of the slowest chain take several minutes, and have fewer seeds unless `all` is given.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

namespace {

constexpr int all_seeds = 10'000;

/// Bound to the definition in R's posterior, so it is shown but cannot fail the study.
constexpr std::string_view as_in_r = "`mcse_quantile`, 95%";

struct law {
  double mean, variance, q95;
  bool skewed;
};
constexpr law standard_normal{0, 1, 1.6448536269514722, false};
/// The log of a gamma(3, 1) variable: digamma(3), trigamma(3), and the log of half a chi-squared quantile.
constexpr law log_gamma{0.9227843350984671, 0.3949340668482264, 1.8398817314, true};

auto target_of(const law& truth) {
  return mw::density([skewed = truth.skewed](auto x) { return skewed ? (3 * x) - exp(x) : -x * x / 2; },
                     mw::real("x"));
}

struct autoregression {
  double phi;

  void step(auto& view, auto& random) const {
    auto& x = view.edit_values()[0];
    x = (phi * x) + (std::sqrt(1 - (phi * phi)) * random.normal());
  }
};

struct setting {
  std::string name;
  law truth;
  int chains;
  double time;  ///< roughly the autocorrelation time
  double ess;   ///< that a run of fixed length is to have
  bool tuned = false;

  [[nodiscard]] std::int64_t draws() const { return std::llround(ess * std::max(1.0, time) / chains); }

  /// Chains that do not warm up start from the standard normal.
  [[nodiscard]] mw::options options(int seed) const {
    mw::options given{.chains = chains, .seed = seed, .threads = 1, .progress = false};
    if (tuned) return given;
    mw::generator random(seed, chains + mw::wide_width);
    std::vector<double> starts(chains);
    for (double& each : starts) each = random.normal();
    given.warmup = 0;
    given.init = {{"x", mw::per_chain(starts)}};
    return given;
  }
};

bool covers(double value, double mcse, double truth) { return std::abs(value - truth) <= 1.959964 * mcse; }

/// Each estimator's hits and tries, setting by setting.
class scores {
 public:
  void next_setting(const std::string& name) { settings_.push_back(name); }

  void add(std::string_view estimator, double value, double mcse, double truth) {
    auto row = std::ranges::find(rows_, estimator, &scored::estimator);
    if (row == rows_.end()) row = rows_.insert(row, {estimator, {}});
    row->counts.resize(settings_.size());
    row->counts.back().first += covers(value, mcse, truth) ? 1 : 0;
    ++row->counts.back().second;
  }
  void add(std::string_view estimator, const mw::chain_estimate& found, double truth) {
    add(estimator, found.value, found.mcse, truth);
  }

  /// A share from fewer seeds is marked, and allowed its greater noise.
  [[nodiscard]] bool print() const {
    bool good = true;
    std::printf("| Coverage, %% |");
    for (const std::string& name : settings_) std::printf(" %s |", name.c_str());
    std::printf("\n|---|");
    for (std::size_t i = 0; i < settings_.size(); ++i) std::printf("--:|");
    for (const auto& [estimator, counts] : rows_) {
      std::printf("\n| %s |", std::string(estimator).c_str());
      for (const auto& [hits, tries] : counts) {
        const double share = 100.0 * hits / tries;
        const bool within =
            std::abs(share - 95) <= 2 + (tries < all_seeds ? 300 * std::sqrt(0.0475 / tries) : 0);
        std::printf(" %.1f%s%s |", share, tries < all_seeds ? "*" : "", within ? "" : " (outside)");
        good = good && (within || estimator == as_in_r);
      }
    }
    std::puts("\n");
    return good;
  }

 private:
  struct scored {
    std::string_view estimator;
    std::vector<std::pair<int, int>> counts;
  };

  std::vector<std::string> settings_;
  std::vector<scored> rows_;
};

auto streaming(const setting& run, const auto& kernel) {
  return mw::sampler{target_of(run.truth), kernel, mw::batch_means{}, mw::quantiles{2048},
                     mw::expectation("square", [](auto x) { return x * x; })};
}

void study_stored(const setting& run, const auto& kernel, int seeds, scores& all) {
  const mw::sampler sampler{target_of(run.truth), kernel};
  const law& truth = run.truth;
  const auto lags = static_cast<Eigen::Index>(std::max(8.0, 2 * run.time));
  for (int seed = 0; seed < seeds; ++seed) {
    auto live = sampler.start(run.options(seed));
    auto stopped = live;
    live.draw(run.draws());
    const Eigen::MatrixXd x = live.result().draws("x");
    const auto count = static_cast<double>(x.size());
    const double mean = x.mean();
    const double sd = std::sqrt((x.array() - mean).square().sum() / (count - 1));
    all.add("`mcse_mean`", mean, mw::mcse_mean(x), truth.mean);
    all.add("`initial_sequence`, monotone", mean, std::sqrt(mw::initial_sequence(x).monotone / count),
            truth.mean);
    all.add("`correlogram`", mean, mw::correlogram(x, lags).mcse[lags], truth.mean);
    all.add("`batch_error`, plain", mean, mw::batch_error(x, {0, mw::batching::plain}).mcse, truth.mean);
    all.add("`batch_error`, overlapping", mean, mw::batch_error(x, {0, mw::batching::overlapping}).mcse,
            truth.mean);
    all.add("`batch_error`, lugsail", mean, mw::batch_error(x).mcse, truth.mean);
    all.add("`mcse_sd`", sd, mw::mcse_sd(x), std::sqrt(truth.variance));
    all.add(as_in_r, mw::quantile(x, 0.95), mw::mcse_quantile(x, 0.95), truth.q95);
    all.add("stop at an ESS of 1000, `trace`", stopped.draw_until_converged().expectation("x"), truth.mean);
  }
}

void study_streamed(const setting& run, const auto& kernel, scores& all) {
  const auto sampler = streaming(run, kernel);
  const mw::sampler stopping{target_of(run.truth), kernel, mw::ess{}};
  const law& truth = run.truth;
  const auto variance = [](double x, double square) { return square - (x * x); };
  for (int seed = 0; seed < all_seeds; ++seed) {
    mw::options given = run.options(seed);
    all.add("stop at an ESS of 1000, `ess`", stopping.run(given).expectation("x"), truth.mean);
    given.mcse = std::sqrt(truth.variance * std::min(1.0, run.time) / 1500);
    all.add("stop at a standard error, `ess`", stopping.run(given).expectation("x"), truth.mean);
    given.draws = run.draws();
    const auto fit = sampler.run(given);
    const mw::chain_estimate mean = fit.expectation("x");
    all.add("`ess`", mean, truth.mean);
    all.add("`batch_means`", mean.value, fit.template get<mw::batch_means>()["x"].mcse, truth.mean);
    all.add("`expectation` of x²", fit.expectation("square"), truth.variance + mw::square(truth.mean));
    all.add("`jackknife` of the variance", fit.jackknife(variance, "x", "square"), truth.variance);
    all.add("`quantiles`, `quantile_estimate`, 95%", fit.template get<mw::quantiles>().at("x", 0.95),
            truth.q95);
  }
}

bool study_short_runs() {
  std::puts("| True ESS | covers, % | flagged, % | misses with no flag, % |\n|--:|--:|--:|--:|");
  const mw::sampler sampler{target_of(standard_normal), autoregression{0.9}, mw::ess{}};
  bool good = true;
  for (const double ess : {8, 32, 100, 300, 400, 600}) {
    const setting run{"", standard_normal, 8, 19, ess};
    int hits = 0;
    int flags = 0;
    int silent = 0;
    for (int seed = 0; seed < all_seeds; ++seed) {
      mw::options given = run.options(seed);
      given.draws = run.draws();
      const mw::chain_estimate mean = sampler.run(given).expectation("x");
      const bool hit = covers(mean.value, mean.mcse, 0);
      hits += hit ? 1 : 0;
      flags += mean.reliable() ? 0 : 1;
      silent += !hit && mean.reliable() ? 1 : 0;
    }
    constexpr double percent = 100.0 / all_seeds;
    std::printf("| %.0f | %.1f | %.1f | %.1f |\n", ess, hits * percent, flags * percent, silent * percent);
    good = good && silent * percent <= 7;
  }
  return good;
}

}  // namespace

int main(int count, char** arguments) {
  const int slow_seeds = count > 1 && std::string_view(arguments[1]) == "all" ? all_seeds : 1000;
  scores all;
  const auto study = [&](const setting& run, const auto& kernel) {
    all.next_setting(run.name);
    study_stored(run, kernel, run.time > 100 ? slow_seeds : all_seeds, all);
    study_streamed(run, kernel, all);
    std::fprintf(stderr, "%s: %.0f CPU seconds so far\n", run.name.c_str(),
                 static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  };
  for (const double phi : {-0.5, 0.0, 0.9, 0.99})
    study({mw::detail::message("AR ", phi), standard_normal, 8, (1 + phi) / (1 - phi), 1000},
          autoregression{phi});
  study({"one chain", standard_normal, 1, 8.3, 1000}, mw::random_walk{{.scale = 1, .adapt = false}});
  study({"self-tuned", log_gamma, 8, 4.5, 1000, true}, mw::random_walk{});
  const bool covered = all.print();
  return study_short_runs() && covered ? 0 : 1;
}
