// What each streaming diagnostic adds to a random-walk step on the 10-dimensional normal: 8 chains, one core,
// with the start of the run and the reading of the results included.
#include <cstdint>
#include <string>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/race.hpp"
#include "support/targets.hpp"

namespace mw = mixwell;
namespace bench = mixwell::bench;

namespace {

/// The baseline. The states are members of the chains, so the compiler cannot drop the steps.
struct nothing {
  template <class T>
  struct accumulator {
    accumulator(const nothing& /*policy*/, const mw::run_shape& /*shape*/, const mw::placement& /*place*/) {}
    static void observe(const auto& /*draw*/) {}
  };
  struct result {
    result(const nothing& /*policy*/, const mw::run_shape& /*shape*/) {}
    static void merge(const auto& /*pack*/, const mw::placement& /*place*/) {}
  };
};

bench::rival with(const std::string& name, auto... diagnostics) {
  constexpr std::int64_t chains = 8;
  constexpr std::int64_t steps = 200'000;
  using model = bench::standard_normal<10>;
  const mw::sampler sampler{mw::density(model{}, mw::real<10>("x")),
                            mw::random_walk{{.scale = model{}.scale, .adapt = false}},
                            std::move(diagnostics)...};
  return {name, static_cast<double>(chains * steps), [sampler] {
            auto live = sampler.start({.chains = std::int64_t{chains}, .warmup = 0, .seed = 1, .threads = 1});
            live.draw(steps);
            benchmark::DoNotOptimize(live.state().sum());
            benchmark::DoNotOptimize(live.result().summary().begin()->mcse_mean);
          }};
}

}  // namespace

int main() {
  const std::vector<bench::rival> rivals{
      with("nothing", nothing{}),
      with("`moments`", mw::moments{}),
      with("`moments`, `batch_means`, `ess`", mw::moments{}, mw::batch_means{}, mw::ess{}),
      with("the same, with batches of 1000", mw::moments{}, mw::batch_means{1000}, mw::ess{}),
      with("`expectation` of a product",
           mw::expectation("product", [](const auto& x) { return x[0] * x[1]; })),
      with("`quantiles`", mw::quantiles{}),
      with("`covariance`", mw::covariance{}),
      with("`histogram` of one quantity", mw::histogram{"x[1]", -4, 4}),
      with("`autocorrelation{15}`", mw::autocorrelation{15}),
  };
  auto ns = bench::race(rivals);
  bench::table table("Diagnostics", {"ns per chain step", "times the bare step"});
  for (const bench::rival& each : rivals)
    table.add(each.name, {ns[each.name], ns[each.name] / ns["nothing"]});
}
