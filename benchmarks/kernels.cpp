// The independence, slice and Metropolis-Hastings kernels, with fixed tuning, against an expert's loops.
// Both sides keep the mean and variance of every coordinate, on one core.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/hand_written.hpp"
#include "support/race.hpp"
#include "support/targets.hpp"

namespace mw = mixwell;
namespace bench = mixwell::bench;

namespace {

template <class Model>
using point = std::array<double, Model::dimension>;

/// `step(x, log_density, random)` is one transition. `first` is whatever it keeps beside x.
template <class Model>
bench::rival loop(const std::string& name, std::int64_t steps, double first, auto step) {
  return {name, static_cast<double>(steps), [=] {
            hand_written::generator random(1);
            point<Model> x{};
            point<Model> sums{};
            point<Model> squares{};
            double kept = first;
            for (std::int64_t n = 0; n < steps; ++n) {
              step(x, kept, random);
              for (std::size_t k = 0; k < x.size(); ++k) {
                sums[k] += x[k];
                squares[k] += x[k] * x[k];
              }
            }
            std::array results{sums, squares};
            benchmark::DoNotOptimize(results);
          }};
}

/// The expert's test, with or without a branch. `propose(x, y, random)` returns the log weight of y.
template <class Model, bool BranchFree>
bench::rival accept_loop(std::int64_t steps, double first, auto propose) {
  return loop<Model>(BranchFree ? "branch-free" : "branching", steps, first,
                     [=](auto& x, double& weight, auto& random) {
                       point<Model> y;
                       const double proposed = propose(x, y, random);
                       const bool accept = weight - proposed < random.exponential();
                       if constexpr (BranchFree) {
                         for (std::size_t k = 0; k < x.size(); ++k)
                           x[k] = hand_written::pick(accept, y[k], x[k]);
                         weight = hand_written::pick(accept, proposed, weight);
                       } else if (accept) {
                         x = y;
                         weight = proposed;
                       }
                     });
}

template <class Model>
void compare(const Model& model, const auto& kernel, std::int64_t steps, std::vector<bench::rival> rivals,
             bench::table& table) {
  const mw::sampler sampler{
      mw::density([&](const auto& x) { return model(x); }, mw::real<Model::dimension>("x")), kernel,
      mw::moments{}};
  const std::size_t loops = rivals.size();
  for (const int chains : {8, 32, 1}) {
    rivals.push_back(
        {std::to_string(chains), static_cast<double>(chains * steps),
         [live = sampler.start({.chains = chains, .warmup = 100, .seed = 1, .threads = 1}), steps]() mutable {
           live.draw(steps);
           benchmark::DoNotOptimize(live.result().template get<mw::moments>().variance().sum());
         }});
  }
  auto ns = bench::race(rivals);
  const double expert = std::min(ns[rivals[0].name], ns[rivals[loops - 1].name]);
  table.add(model.name, {expert, expert / ns["8"], expert / ns["32"], expert / ns["1"]});
}

template <class Model>
void race_accepting(const Model& model, const auto& kernel, std::int64_t steps, auto propose,
                    bench::table& table) {
  const double first = model(point<Model>{});
  compare(model, kernel, steps,
          {accept_loop<Model, false>(steps, first, propose), accept_loop<Model, true>(steps, first, propose)},
          table);
}

template <class Model>
void independent_normal(const Model& model, double sd, std::int64_t steps, bench::table& table) {
  const auto propose = [&model, sd](const auto& /*x*/, auto& y, auto& random) {
    double squares = 0;
    for (double& each : y) {
      const double z = random.normal();
      each = sd * z;
      squares += z * z;
    }
    return model(y) + (0.5 * squares);
  };
  race_accepting(model, mw::independence{mw::normal(0, sd)}, steps, propose, table);
}

template <class Model>
void window(const Model& model, std::int64_t steps, bench::table& table) {
  const double width = 3.5 * model.scale;
  const auto propose = [&model, width](const auto& x, auto& y, auto& random) {
    for (std::size_t k = 0; k < y.size(); ++k) y[k] = x[k] + (width * (random.uniform() - 0.5));
    return model(y);
  };
  const mw::symmetric proposal{[width](const auto& x, auto& random) {
    auto y = x.eval();
    for (auto& each : y) each += width * (random.uniform() - 0.5);
    return y;
  }};
  race_accepting(model, mw::metropolis_hastings{proposal}, steps, propose, table);
}

template <class Model>
void slice(const Model& model, double width, std::int64_t sweeps, bench::table& table) {
  const auto sweep = [&model, width](auto& x, double& current, auto& random) {
    hand_written::slice_sweep(model, x, current, width, random);
  };
  compare(model, mw::slice{{.width = width, .adapt = false}}, sweeps,
          {loop<Model>("expert", sweeps, model(point<Model>{}), sweep)}, table);
}

bench::table start_table(const std::string& kernel) {
  return {kernel + ": times the expert's speed", {"expert, ns", "8 chains", "32 chains", "1 chain"}};
}

}  // namespace

int main() {
  const bench::standard_normal<1> normal;
  const bench::logit_beta beta;
  const bench::standard_normal<10> normals;
  const bench::eight_schools schools;
  const bench::logistic_regression regression;

  bench::table independence = start_table("independence");
  independent_normal(normal, 2, 50'000, independence);
  independent_normal(beta, 1.5, 50'000, independence);
  independent_normal(normals, 1.2, 10'000, independence);
  independent_normal(schools, 1.2, 10'000, independence);
  independent_normal(regression, 0.5, 200, independence);
  independence.add_geometric_means();

  bench::table slices = start_table("slice");
  slice(normal, 4.5, 20'000, slices);
  slice(beta, 3.5, 10'000, slices);
  slice(normals, 4.5, 2000, slices);
  slice(schools, 4.5, 1000, slices);
  slice(regression, 0.35, 40, slices);
  slices.add_geometric_means();

  bench::table windows = start_table("metropolis_hastings, a window");
  window(normal, 50'000, windows);
  window(schools, 10'000, windows);
}
