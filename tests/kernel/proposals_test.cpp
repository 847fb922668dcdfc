// Metropolis-Hastings with users' proposals, the independence sampler, and noisy targets.
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <tuple>

#include <mixwell/mixwell.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/gaussians.hpp"
#include "support/resume.hpp"

namespace mw = mixwell;

namespace {

// These take any function, in types that compile once.
auto on_interval(std::function<double(double)> f, double low = -mw::infinity, double high = mw::infinity) {
  return mw::density(std::move(f), mw::bounded("x", low, high));
}
auto on_vector(std::function<double(const Eigen::VectorXd&)> f, Eigen::Index size) {
  return mw::density(std::move(f), mw::real("x", size));
}
auto own_proposal(std::function<double(double, mw::generator&)> draw,
                  std::function<double(double, double)> density) {
  return mw::metropolis_hastings{mw::with_density{std::move(draw), std::move(density)}};
}

double standard_normal(double x) { return -0.5 * x * x; }
double flat(double /*to*/, double /*from*/) { return 0; }

void check_mean(const Eigen::MatrixXd& draws, double exact, double largest_error) {
  CHECK(mw::mcse_mean(draws) < largest_error);
  CHECK(std::abs(draws.mean() - exact) < 5 * mw::mcse_mean(draws));
}

std::string joined(const std::vector<std::string>& sentences) {
  std::string all;
  for (const std::string& sentence : sentences) all += sentence;
  return all;
}

/// Drifts, rescales, and branches on a random number and on the state.
const auto uneven_proposal = [](auto a, auto b, auto c, auto d) {
  return std::tuple{mw::normal(a + 0.2, 0.6), mw::student_t(5, b, b > 0 ? 1.5 : 0.7),
                    mw::lognormal(log(c), 0.5), mw::normal(d, 0.1 * d)};
};
const auto branching_steps = [](auto a, auto b, auto c, auto d, auto& random) {
  if (random.uniform() < 0.3) return std::array{a, b, c + random.normal(), d + random.normal()};
  const auto step = random.normal();
  return std::array{a + step, b + (2 * step), c, d};
};

static_assert(decltype(mw::metropolis_hastings{uneven_proposal})::thread_safe);
static_assert(decltype(mw::metropolis_hastings{mw::symmetric{branching_steps}})::thread_safe);
static_assert(!decltype(own_proposal({}, {}))::thread_safe);

}  // namespace

TEST_CASE("users' proposals in lanes keep the law, by either rule") {
  const mw::sampler sampler{mw::test::awkward_target(),
                            mw::in_turn{mw::metropolis_hastings{uneven_proposal},
                                        mw::metropolis_hastings{mw::symmetric{branching_steps}, mw::barker}}};
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law()));
  CHECK(mw::test::follows(sampler.run({.draws = 10'000, .thin = 5, .seed = 1}), mw::test::awkward_law()));
  CHECK(mw::test::resumes_exactly(sampler));
}

TEST_CASE("proposals of every kind work on blocks") {
  const auto drift = [](const auto& x) { return mw::normal(x.array() + 0.1, 1.0); };
  const auto rescale = [](double c) { return mw::lognormal(std::log(c), 1); };
  const mw::sampler sampler{
      mw::test::awkward_target(
          [](double a, double b, double c, double d) { return mw::test::awkward_density(a, b, c, d); }),
      mw::in_turn{mw::update({"a", "b"}, mw::metropolis_hastings{drift}.taking(mw::real("x", 2))),
                  mw::update("c", mw::metropolis_hastings{rescale}),
                  mw::update({"b", "d"}, mw::independence{})}};
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law(), 10, {1, 11}));
  CHECK(mw::test::follows(sampler.run({.draws = 10'000, .thin = 5, .seed = 1}), mw::test::awkward_law()));
  CHECK(mw::test::resumes_exactly(sampler));
  auto live = sampler.start({.seed = 1});
  live.step(100);
  CHECK(mw::test::allocations_in([&] { live.step(100); }).count == 0);
}

TEST_CASE("a window on a bounded parameter gives the exact shares of purines") {
  const auto [jumpy, a, b, mean, sd, below] = GENERATE(
      table<bool, double, double, double, double, double>({{false, 2, 5, 0.333333, 0.149071, 0.448226},
                                                           {false, 20, 50, 0.291667, 0.053199, 0.575434},
                                                           {true, 2, 5, 0.245741, 0.172661, 0.756596},
                                                           {true, 20, 50, 0.247963, 0.053172, 0.889373},
                                                           {true, 0, 0, 0.433333, 0.356682, 0.5}}));
  bool outside = false;
  const auto posterior = [&outside, rough = jumpy, purines = a, others = b](double x) {
    outside = outside || !(x > 0 && x < 1);
    const double prior = x < 0.3 ? (10. / 3) - (100 * x / 9) : ((100 * x) - 30) / 49;
    return (rough ? std::log(prior) : 0) + (purines * std::log(x)) + (others * std::log(1 - x));
  };
  const auto window = own_proposal(
      [](double x, mw::generator& random) {
        return std::uniform_real_distribution(x - 0.1, x + 0.1)(random);
      },
      flat);
  const Eigen::ArrayXXd x = mw::sampler{on_interval(posterior, 0, 1), window}
                                .run({.warmup = 10'000, .draws = 20'000, .thin = 10, .seed = 1})
                                .draws("x");
  check_mean(x, mean, 0.015);
  check_mean((x - mean).square(), sd * sd, 0.003);
  check_mean((x < 0.3).cast<double>(), below, 0.02);
  CHECK_FALSE(outside);
}

TEST_CASE("a proposal's density enters the test the right way round") {
  const auto rescale =
      own_proposal([](double x, mw::generator& random) { return x * std::exp(random.normal()); },
                   [](double to, double from) { return mw::lognormal(std::log(from), 1).log_density(to); });
  const mw::sampler sampler{on_interval([](double x) { return -x; }, 0), rescale};
  check_mean(sampler.run({.draws = 20'000, .seed = 1}).draws("x"), 1, 0.01);
  CHECK(mw::test::resumes_exactly(sampler));
}

TEST_CASE("faulty proposals are errors that name the kernel") {
  const auto run = [](auto kernel) {
    return mw::sampler{on_interval(standard_normal), std::move(kernel)}.run(
        {.draws = 2000, .seed = 1, .init = {{"x", 5}}});
  };
  const auto unit = [](double /*x*/, mw::generator& random) { return random.uniform(); };
  const auto below = [](double end) {
    return [=](double to, double /*from*/) { return to < end ? 0 : -mw::infinity; };
  };
  CHECK_THROWS_WITH(run(own_proposal(unit, below(1))),
                    mentions("metropolis_hastings") && mentions("cannot reach the current state, x = 5"));
  CHECK_THROWS_WITH(run(own_proposal(unit, below(0.5))),
                    mentions("metropolis_hastings") && mentions("at its own draw"));
  CHECK_THROWS_WITH(run(own_proposal([](double x, mw::generator& /*random*/) { return std::log(-x); }, flat)),
                    mentions("metropolis_hastings") && mentions("NaN from x = 5"));
  CHECK_THROWS_WITH(run(mw::independence{mw::normal(0, -1)}), mentions("independence") && mentions("NaN"));
  CHECK_THROWS_WITH(run(mw::independence{mw::normal(0, 1e-200)}),
                    mentions("independence") && mentions("cannot reach the current state, x = 5"));
}

TEST_CASE("Barker's rule and a random step size have their exact acceptance rates") {
  const auto run = [](const mw::random_walk& walk) {
    const mw::in_turn both{walk, mw::metropolis_hastings{walk, mw::barker}};
    return mw::sampler{on_interval(standard_normal), both}.run({.draws = 50'000, .seed = 1});
  };
  // Given a step s, the log ratio is normal(-s²/2, s).
  double barker = 0;
  double jittered = 0;
  for (int i = 0; i < 400; ++i) {
    const double u = (i + 0.5) / 400;
    const double step = std::abs(mw::detail::normal_quantile(u));
    for (int j = 0; j < 400; ++j)
      barker += mw::inv_logit(step * (mw::detail::normal_quantile((j + 0.5) / 400) - (step / 2))) / 160'000;
    jittered += 2 * std::numbers::inv_pi * std::atan(2 / std::pow(30, (2 * u) - 1)) / 400;
  }
  CHECK(run(mw::random_walk{{.scale = 1, .adapt = false}}).acceptance_rate("metropolis_hastings") ==
        Approx(barker).margin(0.005));
  const auto fit = run(mw::random_walk{{.scale = 1, .adapt = false, .jitter = 30}});
  CHECK(fit.acceptance_rate("random_walk") == Approx(jittered).margin(0.005));
  CHECK(mw::test::follows(fit, mw::test::standard_gaussian(1).law()));
  CHECK(mw::test::follows(run(mw::random_walk{}), mw::test::standard_gaussian(1).law(), 80'000));
  CHECK_THROWS_WITH(mw::random_walk({.jitter = 0.5}), mentions("random_walk: jitter"));
}

TEST_CASE("independence corrects for its proposal, and warns if that is too narrow") {
  const auto with = [](double mean, double sd) {
    return mw::sampler{on_interval(standard_normal), mw::independence{mw::normal(mean, sd)}};
  };
  const auto law = mw::test::standard_gaussian(1).law();
  CHECK(mw::test::is_invariant(with(1, 2), law, 5, {1, 11}));
  CHECK(mw::test::follows(with(1, 2).run({.draws = 20'000, .seed = 1}), law, 40'000));
  CHECK(mw::test::resumes_exactly(with(1, 2)));
  CHECK(with(0, 1).run({.draws = 1000, .seed = 1}).warnings().empty());
  CHECK_THAT(joined(with(0, 0.35).run({.draws = 20'000, .seed = 1, .init = {{"x", 0}}}).warnings()),
             mentions("Pareto k-hat"));
}

TEST_CASE("independence warns if the target has mass outside its proposal") {
  const auto warnings = [](double limit) {
    const mw::sampler sampler{on_interval(standard_normal), mw::independence{mw::uniform(-limit, limit)}};
    return joined(sampler.run({.seed = 1}).warnings());
  };
  CHECK_THAT(warnings(2), mentions("has mass where the proposal"));
  CHECK(warnings(6).empty());
}

TEST_CASE("independence from several distributions weighs a new state rightly after a load") {
  const mw::sampler sampler{on_vector([](const Eigen::VectorXd& x) { return -x.squaredNorm() / 2; }, 2),
                            mw::independence{mw::normal(0, 1), mw::normal(0, 1)}};
  const mw::options given{.chains = 8, .warmup = 0, .seed = 1};
  auto first = sampler.start(given);
  first.step(1);
  auto second = sampler.start(given);
  second.load(first.save());
  for (auto* live : {&first, &second}) {
    live->set_state(Eigen::MatrixXd(3 * live->state()));
    live->draw(1);
    CHECK(live->result().acceptance_rate() == 1);
  }
}

TEST_CASE("a fitted independence sampler keeps the law") {
  const mw::sampler sampler{mw::test::awkward_target(), mw::independence{}};
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law(), 5));
  const auto fit = sampler.run({.draws = 20'000, .seed = 1});
  CHECK(mw::test::follows(fit, mw::test::awkward_law(), 30'000));
  CHECK(fit.acceptance_rate("student_t") > 0.5);
  CHECK(mw::test::resumes_exactly(sampler, {1, 11}, std::nullopt));
  CHECK_THAT(joined(sampler.run({.warmup = 0, .draws = 100, .seed = 1}).notes()), mentions("too short"));
}

TEST_CASE("a fitted independence sampler is frugal with calls") {
  const auto gaussian = mw::test::hard_gaussian(4, 30, 100, 3, 1);
  std::int64_t calls = 0;
  const auto target = on_vector([&](const Eigen::VectorXd& x) { return ++calls, gaussian(x); }, 4);
  const auto fit = mw::sampler{target, mw::independence{}}.run({.seed = 1});
  CHECK(mw::test::follows(fit, gaussian.law(), 1000));
  CHECK(calls < 8000);
  CHECK(static_cast<std::uint64_t>(calls) == fit.record().warmup_log.calls + fit.record().log.calls);
}

TEST_CASE("a noisy density gives exact draws, with steps of full size and one call for each") {
  const auto gaussian = mw::test::hard_gaussian(2, 10, 1e4, 10, 1);
  std::int64_t calls = 0;
  const auto target = mw::noisy_density(
      [&](const Eigen::VectorXd& x, mw::generator& random) {
        ++calls;
        const double noise =
            gaussian(x) < -1 ? 1.5 : 1;  // recomputing would bias the draws towards the noisier part
        return gaussian(x) + (noise * random.normal()) - (noise * noise / 2);
      },
      mw::real("x", 2));
  const mw::sampler sampler{target, mw::random_walk{}};
  const auto fit = sampler.run({.draws = 5000, .thin = 10, .seed = 1});
  CHECK(mw::test::follows(fit, gaussian.law(), 8000));
  CHECK(calls == 8 * (1 + fit.record().warmup + 50'000));
  CHECK(fit.record().log.calls == 8 * 50'000);
  CHECK(mw::test::resumes_exactly(sampler));
  const auto draws = [&](std::uint64_t seed) {
    return sampler.run({.draws = 10, .seed = seed}).draws("x[1]");
  };
  CHECK(draws(1) == draws(1));
}

TEST_CASE("a noisy density runs in lanes, with branches and an exact prior") {
  const auto target = mw::noisy_density([](auto x) { return -x * x / 4; },
                                        [](auto x, auto& random) {
                                          const auto chance = mw::inv_logit(x + 2);
                                          return random.uniform() < chance ? (-x * x / 4) - log(chance)
                                                                           : decltype(x)(-mw::infinity);
                                        },
                                        mw::real("x"));
  const mw::sampler sampler{target, mw::independence{}};
  // Here four estimates in five are zero.
  CHECK_NOTHROW(sampler.prepare({.seed = 1, .init = {{"x", -3.4}}}));
  const auto fit = sampler.run({.chains = 11, .draws = 30'000, .seed = 1});
  CHECK(mw::test::follows(fit, mw::test::standard_gaussian(1).law(), 30'000));
}
