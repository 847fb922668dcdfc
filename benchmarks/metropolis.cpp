// Random-walk Metropolis with a fixed step, through the public sampler, against the hand-written loops.
// Both sides keep the mean and variance of every coordinate, on one core.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/hand_written.hpp"
#include "support/race.hpp"
#include "support/simd_loop.hpp"
#include "support/targets.hpp"

namespace mw = mixwell;
namespace bench = mixwell::bench;

namespace {

template <class Model>
bench::rival loop(const std::string& name, const Model& model, std::int64_t steps, auto run) {
  constexpr std::size_t d = Model::dimension;
  return {name, static_cast<double>(steps), [&model, steps, run] {
            std::array<double, d> sums{};
            std::array<double, d> squares{};
            run([&](const auto& x) { return model(x); }, std::array<double, d>{}, model.scale, steps, 1,
                [&](const auto& x) {
                  for (std::size_t k = 0; k < d; ++k) {
                    sums[k] += x[k];
                    squares[k] += x[k] * x[k];
                  }
                });
            std::array results{sums, squares};
            benchmark::DoNotOptimize(results);
          }};
}

bench::rival library(const std::string& name, const auto& sampler, int chains, std::int64_t steps) {
  return {name, static_cast<double>(chains * steps), [&sampler, chains, steps] {
            const auto fit =
                sampler.run({.chains = chains, .warmup = 0, .draws = steps, .seed = 1, .threads = 1});
            benchmark::DoNotOptimize(fit.template get<mw::moments>().variance().sum());
          }};
}

template <std::size_t Chains>
bench::rival limit(const std::string& name, const auto& model, std::int64_t steps) {
  return {name, static_cast<double>(Chains * steps), [&model, steps] {
            auto results = hand_written::in_lanes<Chains>(model, steps);
            benchmark::DoNotOptimize(results);
          }};
}

using later_rows = std::vector<std::pair<std::string, std::vector<double>>>;

template <class Model>
void compare(const Model& model, std::int64_t steps, bench::table& table, later_rows& limits) {
  constexpr int d = Model::dimension;
  const mw::random_walk walk{{.scale = model.scale, .adapt = false}};
  const mw::sampler lanes{mw::density([&](const auto& x) { return model(x); }, mw::real<d>("x")), walk,
                          mw::moments{}};
  const mw::sampler doubles{
      mw::density([&](const mw::vector<double, d>& x) { return model(x); }, mw::real<d>("x")), walk,
      mw::moments{}};
  auto ns = bench::race({
      loop("textbook", model, steps, [](auto... given) { hand_written::textbook(given...); }),
      loop("branching", model, steps, [](auto... given) { hand_written::expert<false>(given...); }),
      loop("branch-free", model, steps, [](auto... given) { hand_written::expert<true>(given...); }),
      library("8", lanes, 8, steps),
      library("32", lanes, 32, steps),
      library("double", doubles, 8, steps),
      library("1", lanes, 1, steps),
      library("1 double", doubles, 1, steps),
      limit<8>("limit 8", model, steps),
      limit<32>("limit 32", model, steps),
  });
  const double expert = std::min(ns["branching"], ns["branch-free"]);
  table.add(model.name, {expert, expert / ns["8"], expert / ns["32"], expert / ns["double"], expert / ns["1"],
                         expert / ns["1 double"], ns["textbook"] / ns["8"]});
  // Thirty-two chains can also run as four packs of eight.
  const double wide = std::min(ns["limit 8"], ns["limit 32"]);
  limits.push_back(
      {model.name, {expert / ns["limit 8"], ns["8"] / ns["limit 8"], expert / wide, ns["32"] / wide}});
}

}  // namespace

int main() {
  bench::table table("Times the expert's speed",
                     {"expert, ns", "`auto`, 8 chains", "`auto`, 32", "`double`, 8", "`auto`, 1",
                      "`double`, 1", "`auto`, 8, to textbook"});
  later_rows limits;
  compare(bench::standard_normal<1>{}, 100'000, table, limits);
  compare(bench::logit_beta{}, 50'000, table, limits);
  compare(bench::standard_normal<10>{}, 20'000, table, limits);
  compare(bench::eight_schools{}, 20'000, table, limits);
  compare(bench::standard_normal<100>{}, 4'000, table, limits);
  compare(bench::logistic_regression{}, 400, table, limits);
  table.add_geometric_means();

  bench::table second("The hand-written SIMD loop",
                      {"8 chains: times the expert's speed", "mixwell's time over its",
                       "32 chains: times the expert's speed", "mixwell's time over its"});
  for (const auto& [name, values] : limits) second.add(name, values);
  second.add_geometric_means();
}
