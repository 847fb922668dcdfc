// Every operation on live chains, checked for any kernel on one small target whose bounds can change.
#pragma once

#include <cmath>
#include <cstddef>
#include <utility>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/resume.hpp"

namespace mixwell::test {

/// The density is proportional to x^(shape - 1) on (0, upper_bound).
[[nodiscard]] inline auto make_power_target(double shape, double upper_bound) {
  return density([shape](auto x) { return (shape - 1) * mixwell::log(x); }, bounded("x", 0, upper_bound));
}

[[nodiscard]] inline known_law make_power_distribution(double shape, double upper_bound) {
  const auto quantile = [=](const Eigen::VectorXd& u) {
    return Eigen::VectorXd::Constant(1, upper_bound * std::pow(u[0], 1 / shape)).eval();
  };
  const auto cdf = [=](const Eigen::VectorXd& x) {
    return Eigen::VectorXd::Constant(1, std::pow(x[0] / upper_bound, shape)).eval();
  };
  return {1, quantile, cdf};
}

/// Compiles a kernel, and any wrapper around it, for one width of lanes.
template <class Kernel>
[[nodiscard]] detail::narrow<Kernel> restrict_width(Kernel kernel) {
  return {std::move(kernel)};
}

/// A random walk whose step size depends on a counter. It has no `serialize`.
struct counting_walk {
  int step_count = 0;

  auto step(auto& view, auto& random) {
    view.proposal()[0] = view.position()[0] + (0.25 * (1 + (++step_count % 7)) * random.normal());
    return metropolis(view, random);
  }
};

template <class Kernel>
void check_live_chain_operations(const Kernel& kernel) {
  const sampler power_sampler{make_power_target(2, 1), kernel};
  const options settings{.chains = 8, .warmup = 400, .thin = 4, .seed = 1};
  const auto check_distribution = [](auto live, double shape, double upper_bound) {
    live.step(100);
    live.draw(1000);
    CHECK(follows(live.result(), make_power_distribution(shape, upper_bound), 500));
  };
  auto live = power_sampler.start(settings);
  check_distribution(live, 2, 1);
  CHECK(resumes_exactly(power_sampler, {8}, 200));

  const Eigen::MatrixXd state = Eigen::RowVectorXd::LinSpaced(8, 0.1, 0.9);
  live.set_state(state);
  CHECK_THROWS_WITH(live.set_state({{"x", 2}}), mentions("between 0 and 1"));
  CHECK(live.state() == state);

  auto unchanged = live;
  live.set_target(make_power_target(1, 3));
  live.set_state({{"x", 2}});
  CHECK_THROWS_WITH(live.set_target(make_power_target(2, 1)), mentions("x = 2"));
  live.step(3);

  auto copied = live;
  auto loaded = power_sampler.prepare(settings);
  loaded.set_target(make_power_target(1, 3));
  loaded.load(live.save());
  for (auto* each : {&live, &copied, &loaded}) each->step(50);
  CHECK(copied.state() == live.state());
  CHECK(loaded.state() == live.state());
  check_distribution(live, 1, 3);
  check_distribution(unchanged, 2, 1);
}

/// `in_turn` of one kernel must give that kernel's draws, after an automatic warm-up and after a fixed one.
template <class Kernel>
void check_in_turn_is_transparent(const Kernel& kernel) {
  for (const options& settings : {options{.draws = 50, .seed = 1}, {.warmup = 300, .draws = 50, .seed = 1}}) {
    const auto expected = sampler{make_power_target(2, 1), kernel}.run(settings);
    const auto wrapped = sampler{make_power_target(2, 1), in_turn<Kernel>{kernel}}.run(settings);
    CHECK(wrapped.record().warmup == expected.record().warmup);
    CHECK(wrapped.draws("x") == expected.draws("x"));
    CHECK(wrapped.warnings() == expected.warnings());
  }
}

}  // namespace mixwell::test
