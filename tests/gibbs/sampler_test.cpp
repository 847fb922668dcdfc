// Whole Gibbs samplers, through the statistical harness and against exact answers.
#include <cmath>
#include <cstddef>

#include <mixwell/mixwell.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/gaussians.hpp"
#include "support/resume.hpp"

namespace mw = mixwell;

namespace {

void check_mean(const Eigen::MatrixXd& draws, double expected) {
  CHECK(mw::ess_mean(draws) > 2000);
  CHECK(std::abs(draws.mean() - expected) < 5 * mw::mcse_mean(draws));
}

}  // namespace

TEST_CASE("exact draws and self-tuned blocks together keep a skewed and bounded law") {
  const auto a = mw::real("a");
  const mw::gibbs kernel{mw::draw("b", mw::given(a), [](auto at) { return mw::normal(2 * at, 1); }),
                         mw::update({"d", a}), mw::update_each({"c", "a"})};
  const mw::sampler sampler{mw::test::awkward_target(), kernel};
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law()));
  CHECK(mw::test::follows(sampler.run({.draws = 5000, .thin = 5, .seed = 1}), mw::test::awkward_law()));
  CHECK(mw::test::resumes_exactly(sampler));

  auto live = sampler.start({.seed = 1, .threads = 1});
  live.step(10);
  CHECK(mw::test::allocations_in([&] { live.step(100); }).count == 0);
}

TEST_CASE("a random scan of a draw in doubles and a Metropolis step keeps a correlation of 0.9") {
  const double sd = std::sqrt(1 - 0.81);
  const auto x = mw::real("x");
  const auto y = mw::real("y");
  const auto target =
      mw::density([](double u, double v) { return -((u * u) - (1.8 * u * v) + (v * v)) / 0.38; }, x, y);
  const auto exact = [=](double v, mw::generator& random) { return (0.9 * v) + (sd * random.normal()); };
  const mw::sampler sampler{
      target, mw::gibbs{mw::at_random{{1, 2}, mw::draw(x, mw::given(y), exact), mw::update(y)}}};
  const auto law = mw::test::gaussian_law(Eigen::Vector2d::Zero(), Eigen::Matrix2d{{1, 0}, {0.9, sd}});
  CHECK(mw::test::is_invariant(sampler, law));
  CHECK(mw::test::follows(sampler.run({.draws = 5000, .thin = 20, .seed = 1}), law));
  CHECK(mw::test::resumes_exactly(sampler));
}

TEST_CASE("with no blocks named, integers are enumerated and the rest tune themselves") {
  // Given `coin`, `x` is normal about 2 coin. The other two stand alone, and `count` has no upper bound.
  const auto coin = mw::binary("coin", 2);
  const auto heads = mw::integer("heads", 0, 12);
  const auto count = mw::integer("count", 0, mw::infinity);
  const auto x = mw::real("x", 2);
  const auto model = mw::model(coin.follows(mw::bernoulli(0.3)), x.follows(mw::normal(2 * coin, 1)),
                               heads.follows(mw::binomial(12, 0.25)), count.follows(mw::poisson(4000)));
  const mw::sampler sampler{model, mw::gibbs{}};
  const auto fit = mw::sample(model, {.draws = 10'000, .seed = 1});
  CHECK(std::abs(fit.acceptance_rate() - 0.34) < 0.1);
  CHECK(fit.warnings().empty());
  check_mean(fit.draws("coin[2]"), 0.3);
  check_mean(fit.draws("x[1]"), 0.6);
  check_mean(fit.draws("x[1]").cwiseProduct(fit.draws("coin[1]")), 0.6);
  check_mean(fit.draws("heads"), 3);
  check_mean((fit.draws("heads").array() == 0).cast<double>(), std::pow(0.75, 12));
  check_mean(fit.draws("count"), 4000);
  check_mean((fit.draws("count").array() - 4000).square(), 4000);
  CHECK(mw::test::resumes_exactly(sampler));
  CHECK_THROWS_WITH(sampler.run({.init = {{"heads", 2.5}}}),
                    mentions("heads = 2.5") && mentions("whole number"));
}
