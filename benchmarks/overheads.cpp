// What a run costs beyond its steps: starting it, keeping its draws, and spreading it over threads.
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>

#include <mixwell/mixwell.hpp>

#include "support/hand_written.hpp"
#include "support/race.hpp"
#include "support/targets.hpp"

namespace mw = mixwell;
namespace bench = mixwell::bench;

namespace {

template <class Model>
auto sampler_of(const Model& model, auto... diagnostics) {
  return mw::sampler{mw::density([&](const auto& x) { return model(x); }, mw::real<Model::dimension>("x")),
                     mw::random_walk{{.scale = model.scale, .adapt = false}}, diagnostics...};
}

template <class Model>
void short_runs(const Model& model, bench::table& table) {
  const auto sampler = sampler_of(model, mw::moments{});
  std::uint64_t seed = 0;
  const auto textbook = [&] {
    double sum = 0;
    hand_written::textbook(model, std::array<double, Model::dimension>{}, model.scale, 100, ++seed,
                           [&](const auto& x) { sum += x[0]; });
    benchmark::DoNotOptimize(sum);
  };
  const auto library = [&](int chains) {
    const auto fit = sampler.run({.chains = chains, .warmup = 0, .draws = 100, .seed = ++seed});
    benchmark::DoNotOptimize(fit.template get<mw::moments>().mean()[0]);
  };
  auto ns =
      bench::race({{"textbook", 1, textbook}, {"1", 1, [&] { library(1); }}, {"8", 1, [&] { library(8); }}});
  table.add(model.name, {ns["textbook"], ns["textbook"] / ns["1"], ns["textbook"] / ns["8"]});
}

template <class Model>
void keeping(const Model& model, std::int64_t draws, bench::table& table) {
  const auto sampler = sampler_of(model, mw::trace{});
  const mw::options options{.warmup = 0, .draws = draws, .seed = 1};
  const std::size_t bytes = 8 * Model::dimension * draws * sizeof(double);
  const auto write = [&] {
    const auto memory = std::make_unique_for_overwrite<char[]>(bytes);  // NOLINT(modernize-avoid-c-arrays)
    std::memset(memory.get(), 1, bytes);
    benchmark::DoNotOptimize(memory.get());
    benchmark::ClobberMemory();
  };
  const double values = 8.0 * Model::dimension * draws;
  auto ns = bench::race({{"kept", values, [&] { benchmark::DoNotOptimize(sampler.run(options).seed()); }},
                         {"dropped", values, [&] { sampler.start({.warmup = 0, .seed = 1}).step(draws); }},
                         {"written", values, write}});
  table.add(model.name + ", " + std::to_string(bytes >> 20) + " MiB",
            {ns["kept"] - ns["dropped"], ns["written"]});
}

template <class Model>
void threads(const Model& model, std::int64_t draws, bench::table& table) {
  const auto sampler = sampler_of(model, mw::moments{});
  const auto run = [&](int count) {
    benchmark::DoNotOptimize(
        sampler.run({.chains = 64, .warmup = 0, .draws = draws, .seed = 1, .threads = count}).seed());
  };
  auto ns = bench::race({{"1", 1, [&] { run(1); }}, {"2", 1, [&] { run(2); }}});
  table.add(model.name, {ns["1"] / 1e6, ns["1"] / ns["2"]});
}

}  // namespace

int main() {
  const bench::standard_normal<1> small;
  const bench::eight_schools schools;

  bench::table starts("Runs of 100 steps, times the textbook loop's speed",
                      {"textbook, ns", "1 chain", "8 chains for its one"});
  short_runs(small, starts);
  short_runs(schools, starts);

  bench::table memory("ns per value", {"keeping the draws", "`memset` of new memory"});
  keeping(small, 2'000'000, memory);
  keeping(schools, 20'000, memory);
  keeping(schools, 200'000, memory);

  bench::table scaling("64 chains", {"one thread, ms", "gain from two"});
  threads(small, 1'000'000, scaling);
  threads(schools, 200'000, scaling);
  threads(bench::logistic_regression{}, 1500, scaling);
}
