// How often the direct methods' 95% intervals cover the truth, and how often they warn, over 10,000 seeds.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <utility>

#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

namespace {

void study(const char* name, double exact, const std::function<mw::direct_result(mw::direct_options)>& run) {
  constexpr int seeds = 10'000;
  int covered = 0;
  int warned = 0;
  int silently_missed = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const mw::direct_result result = run({.draws = 4000, .seed = seed, .threads = 1});
    const bool covers = std::abs(result.mean() - exact) <= 1.96 * result.mcse();
    covered += covers ? 1 : 0;
    warned += result.warnings().empty() ? 0 : 1;
    silently_missed += !covers && result.warnings().empty() ? 1 : 0;
  }
  std::printf("| %s | %.1f%% | %.1f%% | %.1f%% |\n", name, 100.0 * covered / seeds, 100.0 * warned / seeds,
              100.0 * silently_missed / seeds);
}

auto beyond(double limit) {
  return [=](const mw::direct_options& options) {
    return mw::monte_carlo(mw::cauchy(0, 1), [=](auto x) { return x > limit; }, options);
  };
}

auto weighted(double sd, mw::weighting weights) {
  return [=](mw::direct_options options) {
    options.weights = weights;
    const auto target =
        mw::density([](auto x) { return mw::normal(0, 1).log_density(x); }, mw::real("x").hidden(),
                    mw::derived("square", [](auto x) { return x * x; }));
    return mw::importance_sample(target, mw::normal(0, sd), options);
  };
}

}  // namespace

int main() {
  std::puts("| 4000 draws | Covers | Warns | Misses without a warning |\n|---|--:|--:|--:|");
  const auto cauchy_tail = [](double limit) { return std::atan(1 / limit) / std::acos(-1.0); };
  study("crude, Cauchy above 2", cauchy_tail(2), beyond(2));
  study("crude, Cauchy above 50 (25 hits)", cauchy_tail(50), beyond(50));
  study("crude, Cauchy above 500 (2.5 hits)", cauchy_tail(500), beyond(500));
  study("rejection, beta(3, 6)", 1. / 3, [](const mw::direct_options& options) {
    const auto target =
        mw::density([](auto t) { return 2 * log(t) + 5 * log(1 - t); }, mw::bounded("t", 0, 1));
    return mw::rejection_sample(target, mw::uniform(0, 1), -4.18, options);
  });
  study("plain, E x² of a normal, proposal sd 2", 1, weighted(2, mw::weighting::plain));
  study("self-normalised, proposal sd 2", 1, weighted(2, mw::weighting::self_normalized));
  study("smoothed, proposal sd 2", 1, weighted(2, mw::weighting::smoothed));
  study("smoothed, proposal sd 0.9 (k = 0.19)", 1, weighted(0.9, mw::weighting::smoothed));
  study("smoothed, proposal sd 0.7 (k = 0.51)", 1, weighted(0.7, mw::weighting::smoothed));
  study("smoothed, proposal sd 0.4 (k = 0.84)", 1, weighted(0.4, mw::weighting::smoothed));
}
