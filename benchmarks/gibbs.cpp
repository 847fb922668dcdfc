// Gibbs sampling by exact draws, through the public sampler, against an expert's scalar loops.
// Both sides keep the mean and variance of every coordinate, on one core.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/hand_written.hpp"
#include "support/race.hpp"

namespace mw = mixwell;
namespace bench = mixwell::bench;

namespace {

constexpr std::array failures{5., 1., 5., 14., 3., 19., 1., 1., 4., 22.};
constexpr std::array times{94.32, 15.72, 62.88, 125.76, 5.24, 31.44, 1.048, 1.048, 2.096, 10.48};

template <std::size_t Size>
bench::rival loop(const std::string& name, std::int64_t sweeps, auto sweep) {
  return {name, static_cast<double>(sweeps), [=] {
            hand_written::generator random(1);
            std::array<double, Size> x{};
            std::array<std::array<double, Size>, 2> sums{};
            x.fill(1);
            for (std::int64_t done = 0; done < sweeps; ++done) {
              sweep(x, random);
              for (std::size_t k = 0; k < Size; ++k) {
                sums[0][k] += x[k];
                sums[1][k] += x[k] * x[k];
              }
            }
            benchmark::DoNotOptimize(sums);
          }};
}

/// Against the faster of `experts`.
void compare(const std::string& name, const std::vector<bench::rival>& experts, const auto& sampler,
             bench::table& table) {
  const double sweeps = experts[0].units;
  const auto library = [&](int chains) -> bench::rival {
    return {std::to_string(chains), chains * sweeps, [&, chains] {
              const auto draws = static_cast<std::int64_t>(sweeps);
              const auto fit =
                  sampler.run({.chains = chains, .warmup = 0, .draws = draws, .seed = 1, .threads = 1});
              benchmark::DoNotOptimize(fit.template get<mw::moments>().variance().sum());
            }};
  };
  std::vector rivals{library(8), library(32), library(1)};
  rivals.insert(rivals.end(), experts.begin(), experts.end());
  auto ns = bench::race(rivals);
  const double expert = std::min(ns[experts.front().name], ns[experts.back().name]);
  table.add(name, {expert, expert / ns["8"], expert / ns["32"], expert / ns["1"]});
}

auto pumps_sampler(auto diagnostic, bool keep_rates = true) {
  const auto rates = mw::positive<10>("lambda");
  const auto lambda = keep_rates ? rates : rates.hidden();
  const auto beta = mw::positive("beta");
  const mw::gibbs kernel{
      mw::draw_each(lambda, mw::given(beta),
                    [](int i, auto b) { return mw::gamma(1.8 + failures[i], b + times[i]); }),
      mw::draw(beta, mw::given(lambda), [](const auto& l) { return mw::gamma(18.01, 1 + l.sum()); })};
  return mw::sampler{mw::unknowns(lambda, beta), kernel, diagnostic};
}

void pumps(bench::table& table) {
  std::array<hand_written::tuned_gamma, 11> gammas;
  for (std::size_t i = 0; i < 10; ++i) gammas[i] = hand_written::tuned_gamma(1.8 + failures[i]);
  gammas[10] = hand_written::tuned_gamma(18.01);
  const auto expert = loop<11>("expert", 20'000, [=](auto& x, auto& random) {
    double total = 1;
    for (std::size_t i = 0; i < 10; ++i) total += x[i] = gammas[i](random) / (x[10] + times[i]);
    x[10] = gammas[10](random) / total;
  });

  compare("pumps", {expert}, pumps_sampler(mw::moments{}), table);
}

constexpr int size = 50;

void compare_gaussian(const std::string& name, const std::vector<bench::rival>& experts, auto mean,
                      bench::table& table) {
  const auto x = mw::real<size>("x");
  const mw::gibbs kernel{
      mw::draw_each(x, mw::given(x), [&](int i, const auto& at) { return mw::normal(mean(i, at), 0.5); })};
  compare(name, experts, mw::sampler{mw::unknowns(x), kernel, mw::moments{}}, table);
}

/// Each conditional mean is a weighted sum of all the other coordinates.
void dense_gaussian(bench::table& table) {
  using row = mw::vector<double, size>;
  std::array<row, size> weights;
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) weights[i][j] = i == j ? 0 : 0.3 / ((i - j) * (i - j));
  }
  const auto plain = loop<size>("plain", 4000, [&](auto& x, auto& random) {
    for (int i = 0; i < size; ++i) {
      std::array<double, 5> sums{};
      for (int j = 0; j < size; j += 5) {
        for (int k = 0; k < 5; ++k) sums[k] += weights[i][j + k] * x[j + k];
      }
      x[i] = (sums[0] + sums[1]) + (sums[2] + sums[3]) + (sums[4] + (0.5 * random.normal()));
    }
  });
  // Eigen gives this one vector instructions too.
  const auto by_eigen = loop<size>("Eigen", 4000, [&](auto& x, auto& random) {
    for (int i = 0; i < size; ++i) x[i] = weights[i].dot(row::Map(x.data())) + (0.5 * random.normal());
  });
  compare_gaussian(
      "Gaussian, d = 50, dense", {plain, by_eigen},
      [&](int i, const auto& x) { return mw::dot(weights[i], x); }, table);
}

/// Each conditional mean reads two neighbours.
void ring_gaussian(bench::table& table) {
  const auto mean = [](int i, const auto& x) {
    return 0.45 * (x[i == 0 ? size - 1 : i - 1] + x[i == size - 1 ? 0 : i + 1]);
  };
  const auto expert = loop<size>("expert", 10'000, [=](auto& x, auto& random) {
    for (int i = 0; i < size; ++i) x[i] = mean(i, x) + (0.5 * random.normal());
  });
  compare_gaussian("Gaussian, d = 50, on a ring", {expert}, mean, table);
}

/// By the bulk ESS of beta, which mixes slowest. Both sides keep the same number of draws, of the same
/// things.
void against_jags(const char* coda_file, double keeping_all, double keeping_beta) {
  std::ifstream coda(coda_file);
  std::vector<double> theirs;
  for (double iteration = 0, value = 0; coda >> iteration >> value;) theirs.push_back(value);
  const double their_ess = mw::ess_bulk(Eigen::VectorXd::Map(theirs.data(), std::ssize(theirs)));

  bench::table table("Effective draws of beta a millisecond", {"JAGS", "mixwell", "gain"});
  const mw::options options{.draws = std::ssize(theirs) / 8, .seed = 1, .threads = 1};
  for (const bool all : {true, false}) {
    const auto sampler = pumps_sampler(mw::trace{}, all);
    const double ess = mw::ess_bulk(sampler.run(options).draws("beta"));
    const double ours =
        bench::race({{"run", ess, [&] { benchmark::DoNotOptimize(sampler.run(options)); }}})["run"];
    const double jags = (all ? keeping_all : keeping_beta) / their_ess;
    table.add(all ? "keeping all" : "keeping beta", {1e6 / jags, 1e6 / ours, jags / ours});
  }
}

}  // namespace

/// pumps_jags.sh passes the draws that JAGS made, and its times.
int main(int count, char** arguments) {
  if (count == 4) {
    against_jags(arguments[1], std::stod(arguments[2]), std::stod(arguments[3]));
    return 0;
  }
  bench::table table("Target", {"expert, ns a sweep", "gain, 8 chains", "32 chains", "1 chain"});
  pumps(table);
  dense_gaussian(table);
  ring_gaussian(table);
  return 0;
}
