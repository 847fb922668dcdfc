// Slice sampling, on lines and on ellipses.
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>

#include <mixwell/mixwell.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/gaussians.hpp"
#include "support/resume.hpp"

namespace mw = mixwell;

namespace {

/// Any density of a vector, in one type that compiles once.
auto any_density(std::function<double(const Eigen::VectorXd&)> f, int size = 1) {
  return mw::density(std::move(f), mw::real("x", size));
}

std::string all_warnings(const auto& fit) {
  std::string all;
  for (const std::string& warning : fit.warnings()) all += warning;
  return all;
}

}  // namespace

TEST_CASE("slice keeps the law, tuned or not, and whatever its limit on steps") {
  const mw::slice kernel = GENERATE(mw::slice{}, mw::slice{{.width = 0.5, .max_steps = 2, .adapt = false}});
  const mw::sampler sampler{mw::test::awkward_target(), kernel};
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law(), 3));
  CHECK(mw::test::follows(sampler.run({.draws = 8000, .thin = 10, .seed = 1}), mw::test::awkward_law()));
}

TEST_CASE("slice gives the same bits wherever it is stopped, and on any threads") {
  const mw::sampler sampler{mw::test::awkward_target(), mw::slice{}};
  CHECK(mw::test::resumes_exactly(sampler, {1, 11, 32}));
  CHECK(mw::test::resumes_exactly(sampler, {8}, std::nullopt));
  const auto draws = [&](int threads) {
    return sampler.run({.chains = 19, .draws = 2000, .seed = 1, .threads = threads}).draws("d");
  };
  CHECK(draws(1) == draws(2));
  auto live = sampler.start({.seed = 1, .threads = 1});
  CHECK(mw::test::allocations_in([&] { live.step(100); }).count == 0);
}

TEST_CASE("a chain of slice gets the same draws whoever its neighbours are") {
  const mw::sampler sampler{any_density([](const auto& x) { return -x.squaredNorm(); }, 2),
                            mw::slice{{.adapt = false}}};
  const auto first_chain = [&](int chains) -> Eigen::VectorXd {
    return sampler.run({.chains = chains, .warmup = 0, .draws = 500, .seed = 1, .init = {{"x", {1, 2}}}})
        .draws("x[1]")
        .col(0);
  };
  CHECK(first_chain(2) == first_chain(8));
}

TEST_CASE("slice moves one coordinate at a time in many dimensions, and each has its own law") {
  constexpr int size = 30;
  const auto target = any_density(
      [](const auto& x) { return -(x - Eigen::VectorXd::LinSpaced(size, 1, size)).squaredNorm() / 2; }, size);
  const auto fit = mw::sampler{target, mw::slice{{.width = 3, .adapt = false}}}.run(
      {.chains = GENERATE(1, 8), .warmup = 20, .draws = 1000, .seed = 1});
  for (int i = 1; i <= size; ++i) {
    const Eigen::MatrixXd gap = fit.draws("x[" + std::to_string(i) + "]").array() - i;
    const Eigen::MatrixXd squares = gap.array().square();
    CHECK(mw::mcse_mean(gap) < 0.06);
    CHECK(std::abs(gap.mean()) < 5 * mw::mcse_mean(gap));
    CHECK(std::abs(squares.mean() - 1) < 5 * mw::mcse_mean(squares));
  }
}

TEST_CASE("slice gives no extra weight to where its updates are slow") {
  // Half of the mass is a thousand times narrower than the bracket, and takes three times the calls.
  const auto target = any_density([](const auto& x) {
    return mw::log_sum_exp(mw::normal(0, 1).log_density(x[0]), mw::normal(0, 1e-3).log_density(x[0]));
  });
  const auto fit =
      mw::sampler{target, mw::slice{{.width = 3, .adapt = false}}}.run({.draws = 40'000, .seed = 1});
  const Eigen::MatrixXd narrow = (fit.draws("x[1]").array().abs() < 0.005).cast<double>();
  CHECK(mw::mcse_mean(narrow) < 0.03);
  CHECK(std::abs(narrow.mean() - 0.502) < 5 * mw::mcse_mean(narrow));
}

TEST_CASE("slice learns scales and correlations, and then needs five calls an update") {
  const auto gaussian = mw::test::hard_gaussian(6, 1e3, 1e12, 100, 1);
  double calls = 0;
  const auto target = any_density([&](const auto& x) { return ++calls, gaussian(x); }, 6);
  auto live = mw::sampler{target, mw::slice{}}.start({.seed = 1});
  calls = 0;
  live.draw(2000);
  CHECK(mw::test::follows(live.result(), gaussian.law(), 8000));
  CHECK(calls / (6 * 8 * 2000) == Approx(5).margin(0.4));
  CHECK(static_cast<double>(live.result().record().log.calls) == calls);
}

TEST_CASE("slice ends with a diagnosis on a flat density, and on a single point") {
  const mw::slice kernel = GENERATE(mw::slice{}, mw::slice{{.adapt = false}});
  const auto run = [&](auto f, double start) {
    return mw::sampler{any_density(f), kernel}.run(
        {.warmup = 500, .draws = 200, .seed = 1, .init = {{"x", start}}});
  };
  CHECK_THAT(all_warnings(run([](const auto& /*x*/) { return 0.0; }, 0)),
             mentions("slice") && mentions("flat"));
  for (const double point : {0.0, 3.0}) {
    CHECK_THAT(all_warnings(run([&](const auto& x) { return x[0] == point ? 0 : -mw::infinity; }, point)),
               mentions("more than one point"));
  }
}

TEST_CASE("slice and elliptical_slice work on blocks") {
  const Eigen::Matrix2d covariance{{2, 3}, {3, 7}};
  const mw::elliptical_slice ellipse{{.mean = Eigen::Vector2d(1, 1), .covariance = covariance, .sd = 1.5}};
  const mw::sampler sampler{mw::test::awkward_target(), mw::in_turn{mw::update({"a", "b"}, ellipse),
                                                                    mw::update({"c", "d"}, mw::slice{})}};
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law(), 3));
  CHECK(mw::test::follows(sampler.run({.draws = 20'000, .seed = 1}), mw::test::awkward_law()));
  CHECK(mw::test::resumes_exactly(sampler));
}

TEST_CASE("elliptical_slice takes one call where the target is its Gaussian, and ends on a single point") {
  const auto gaussian = mw::test::hard_gaussian(5, 100, 100, 3, 1);
  const mw::elliptical_slice kernel{
      {.mean = gaussian.mean, .covariance = gaussian.factor.lazyProduct(gaussian.factor.transpose())}};
  const auto fit = mw::sampler{any_density(gaussian, 5), kernel}.run({.draws = 4000, .seed = 1});
  CHECK(mw::test::follows(fit, gaussian.law(), 20'000));
  CHECK(fit.record().log.evaluations == 4000);

  const mw::sampler stuck{any_density([](const auto& x) { return x[0] == 0 ? 0 : -mw::infinity; }),
                          mw::elliptical_slice{}};
  CHECK_THAT(all_warnings(stuck.run({.draws = 100, .seed = 1, .init = {{"x", 0}}})),
             mentions("more than one point"));
  CHECK_THROWS_WITH(mw::sampler(any_density(gaussian, 4), kernel).run(),
                    mentions("elliptical_slice: the mean has length 5"));
}

TEST_CASE("slice samplers refuse bad settings") {
  CHECK_THROWS_WITH(mw::slice({.width = 0}), mentions("slice: width"));
  CHECK_THROWS_WITH(mw::slice({.max_steps = 0}), mentions("slice: max_steps"));
  CHECK_THROWS_WITH(mw::elliptical_slice({.sd = -1}), mentions("elliptical_slice: sd"));
  CHECK_THROWS_WITH(mw::elliptical_slice({.covariance = Eigen::MatrixXd::Ones(2, 2)}),
                    mentions("positive definite"));
}
