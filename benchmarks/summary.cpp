// The time to summarise one quantity, beside the time std::sort takes on the same draws, and its
// peak memory.
// summary.R compares the first three cases to R's posterior.
#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <sys/resource.h>
#include <vector>

#include <Eigen/Core>

#include <mixwell/diagnostics/stored/statistics.hpp>

#include "support/race.hpp"

namespace bench = mixwell::bench;

namespace {

/// A draw repeats the last with probability `repeats`, or else takes an AR(1) step; a trend is added.
struct process {
  double phi = 0;
  double repeats = 0;
  double trend = 0;
};

/// Short runs come in many copies, or the branch predictor would learn their order.
std::vector<Eigen::MatrixXd> simulate(process p, Eigen::Index chains, Eigen::Index length) {
  std::mt19937_64 rng(static_cast<std::mt19937_64::result_type>(length));
  std::normal_distribution<double> normal;
  std::bernoulli_distribution repeats(p.repeats);
  std::vector<Eigen::MatrixXd> quantities;
  for (Eigen::Index total = 0; total < 400'000; total += chains * length) {
    for (auto chain : quantities.emplace_back(length, chains).colwise()) {
      double x = normal(rng);
      for (Eigen::Index i = 0; i < length; ++i) {
        x = repeats(rng) ? x : p.phi * x + std::sqrt(1 - p.phi * p.phi) * normal(rng);
        chain[i] = x + p.trend * static_cast<double>(i) / static_cast<double>(length);
      }
    }
  }
  return quantities;
}

void compare(const std::string& name, process p, int chains, int length, bench::table& table) {
  const auto quantities = simulate(p, chains, length);
  const auto rival = [&](const char* label, auto work) -> bench::rival {
    return {label, 1.0 * chains * length * quantities.size(), [&quantities, work]() mutable {
              for (const auto& draws : quantities) benchmark::DoNotOptimize(work(draws));
            }};
  };
  const auto sort = [](Eigen::MatrixXd draws) {
    std::sort(draws.data(), draws.data() + draws.size());
    return draws(0);
  };
  auto ns = bench::race({rival("fresh", [](const auto& draws) { return mixwell::summarize(draws); }),
                         rival("reused", mixwell::summarizer()), rival("sort", sort)});
  table.add(name + ", " + std::to_string(chains) + " x " + std::to_string(length),
            {ns["fresh"], ns["reused"], ns["sort"]});
}

double get_peak_resident_size() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss);
}

/// The peak memory of the draws and their summary, over that of the draws. The peak of a process never falls,
/// so this must run first.
double measure_memory_ratio(process p, int chains, int length) {
  const double baseline = get_peak_resident_size();
  const auto quantities = simulate(p, chains, length);
  const double draws_size = get_peak_resident_size() - baseline;
  benchmark::DoNotOptimize(mixwell::summarize(quantities[0]));
  return (get_peak_resident_size() - baseline) / draws_size;
}

constexpr process independent{};
constexpr process metropolis{.phi = 0.3, .repeats = 0.75};         // autocorrelation time 10
constexpr process slow_metropolis{.phi = 0.992, .repeats = 0.75};  // 1000
constexpr process trending{.trend = 3};

}  // namespace

/// With an argument, it times only the cases of summary.R.
int main(int count, char** /*arguments*/) {
  const double memory_ratio = count > 1 ? 0 : measure_memory_ratio(trending, 4, 2'500'000);
  bench::table table("ns a draw", {"`summarize`", "a reused `summarizer`", "`std::sort` alone"});
  compare("independent", independent, 4, 250'000, table);
  compare("trending", trending, 4, 250'000, table);
  compare("slow Metropolis", slow_metropolis, 4, 250'000, table);
  if (count > 1) return 0;
  compare("independent", independent, 8, 500, table);
  compare("Metropolis", metropolis, 8, 10'000, table);
  compare("independent", independent, 4, 2'500'000, table);
  bench::table("peak memory", {"times the size of the draws, which it includes"})
      .add("trending, 4 x 2500000", {memory_ratio});
}
