// The direct methods, through their public functions, against scalar loops with the expert's generator.
// Both sides give a mean and its standard error, on one core. Only the library judges the weights' tail.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/hand_written.hpp"
#include "support/race.hpp"

namespace mw = mixwell;
namespace bench = mixwell::bench;

namespace {

constexpr std::int64_t draws = 2'000'000;

// Each loop is flattened, so that the generator's state stays in registers.
[[gnu::flatten]] void crude(auto value) {
  hand_written::generator random{1};
  double sum = 0;
  double squares = 0;
  for (std::int64_t i = 0; i < draws; ++i) {
    const double f = value(random);
    sum += f;
    squares += f * f;
  }
  benchmark::DoNotOptimize(sum + squares);
}

/// `propose` fills a point and returns its weight, which is trusted not to overflow.
template <std::size_t D>
[[gnu::flatten]] void weighted(auto propose) {
  hand_written::generator random{1};
  double total = 0;
  double squares = 0;
  std::array<std::array<double, D>, 3> sums{};
  for (std::int64_t i = 0; i < draws; ++i) {
    std::array<double, D> x;
    const double w = propose(random, x);
    total += w;
    squares += w * w;
    for (std::size_t k = 0; k < D; ++k) {
      sums[0][k] += w * x[k];
      sums[1][k] += w * x[k] * w;
      sums[2][k] += (w * x[k]) * (w * x[k]);
    }
  }
  auto results = std::pair{sums, total + squares};
  benchmark::DoNotOptimize(results);
}

/// Without a branch on acceptance, which would be mispredicted.
[[gnu::flatten]] void rejection(auto accepts) {
  hand_written::generator random{1};
  double sum = 0;
  double squares = 0;
  for (std::int64_t accepted = 0; accepted < draws;) {
    const double x = random.uniform();
    const int taken = accepts(x, random);
    accepted += taken;
    sum += taken * x;
    squares += taken * x * x;
  }
  benchmark::DoNotOptimize(sum + squares);
}

void compare(bench::table& table, const std::string& name, auto expert, auto library, auto f) {
  const auto run = [&](auto function) {
    benchmark::DoNotOptimize(library(function, {.draws = draws, .seed = 1, .threads = 1}).seed());
  };
  auto ns = bench::race({{"expert", draws, expert}, {"auto", draws, [&] { run(f); }}, {"double", draws, [&] {
                                                                                         run(mw::scalar(f));
                                                                                       }}});
  table.add(name, {ns["expert"], ns["expert"] / ns["auto"], ns["expert"] / ns["double"]});
}

constexpr auto beyond_two = [](auto x) { return x > 2; };
constexpr auto sine = [](auto x) { return mw::sin(x); };
constexpr auto purines = [](auto t) { return 20 * mw::log(t) + 50 * mw::log(1 - t); };
constexpr auto squares = [](const auto& x) { return -x.squaredNorm() / 2; };
constexpr auto jumpy = [](auto t) {
  return mw::select(t <= 0.3, 10. / 3 - t * (100. / 9), t * (100. / 49) - 30. / 49);
};
constexpr auto tail =
    mw::define_distribution([](auto x) { return mw::select(x > 2, log(2 / (x * x)), -mw::infinity); },
                            [](auto& random) { return 2 / random.uniform(); });

auto under(auto distribution) {
  return [=](auto f, const mw::direct_options& options) { return mw::monte_carlo(distribution, f, options); };
}
auto importance(auto parameter, auto proposal) {
  return [=](auto f, const mw::direct_options& options) {
    return mw::importance_sample(mw::density(f, parameter), proposal, options);
  };
}
auto below(double log_bound) {
  return [=](auto f, const mw::direct_options& options) {
    return mw::rejection_sample(mw::density(f, mw::bounded("theta", 0, 1)), mw::uniform(0, 1), log_bound,
                                options);
  };
}

}  // namespace

int main() {
  const std::vector<std::string> columns{"expert, ns", "`auto`", "`double`"};
  const double peak = purines(2. / 7);
  bench::table table("Times the expert's speed", columns);
  compare(
      table, "crude, Cauchy tail",
      [] { crude([](auto& random) { return static_cast<double>(random.normal() / random.normal() > 2); }); },
      under(mw::cauchy(0, 1)), beyond_two);
  compare(
      table, "crude, sine of a normal",
      [] { crude([](auto& random) { return sine(10 + random.normal()); }); }, under(mw::normal(10, 1)), sine);
  compare(
      table, "rejection, purines",
      [=] { rejection([=](double x, auto& random) { return peak - purines(x) < random.exponential(); }); },
      below(peak), purines);
  compare(
      table, "importance, purines",
      [=] {
        weighted<1>([=](auto& random, auto& x) { return std::exp(purines(x[0] = random.uniform()) - peak); });
      },
      importance(mw::bounded("theta", 0, 1), mw::uniform(0, 1)), purines);
  compare(
      table, "importance, normal in 10 dimensions",
      [] {
        weighted<10>([](auto& random, auto& x) {
          double length = 0;
          for (double& each : x) length += mw::square(each = 1.2 * random.normal());
          return std::exp(length * ((0.5 / 1.44) - 0.5));
        });
      },
      importance(mw::real<10>("x"), mw::normal(0, 1.2)), squares);
  table.add_geometric_means();

  bench::table simplified("The expert needs no logarithm", columns);
  compare(
      simplified, "rejection, jumpy prior",
      [] {
        rejection([](double x, auto& random) {
          return random.uniform() * (10. / 3) <
                 std::max(10. / 3 - x * (100. / 9), x * (100. / 49) - 30. / 49);
        });
      },
      below(std::log(10. / 3)), [](auto t) { return mw::log(jumpy(t)); });
  compare(
      simplified, "importance, Cauchy tail",
      [] { crude([](auto& random) { return (2 / std::numbers::pi) / (4 + mw::square(random.uniform())); }); },
      [](auto f, const mw::direct_options& options) {
        return mw::importance_sample(mw::cauchy(0, 1), tail(), f, options);
      },
      beyond_two);
}
