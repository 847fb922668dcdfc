// The estimators beyond the summary, against R's values, known answers and plain implementations.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <Eigen/Core>

#include <mixwell/diagnostics/stored/estimators.hpp>

#include "stored_chains.hpp"
#include "support/catch.hpp"

namespace mw = mixwell;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using mw::batching;
using mw::test::ar1;
using mw::test::close;

TEST_CASE("the further estimators match R's posterior, mcmc and stats") {
  mw::test::for_each_reference([](const MatrixXd& x, const mw::test::reference_row& expected) {
    expected.check_ess("ess_sd", {mw::ess_sd(x)});
    expected.check_ess("mcse_sd", {mw::mcse_sd(x)});
    expected.check_ess("mcse_q05", {mw::mcse_quantile(x, 0.05)});
    expected.check_ess("mcse_q95", {mw::mcse_quantile(x, 0.95)});
    for (const Index lag : {1, 5, 15}) {
      if (lag < x.rows()) {
        expected.check("acf" + std::to_string(lag), {mw::correlogram(x.col(0), lag).correlation[lag]});
      }
    }
    expected.check("batch_se50", {mw::batch_error(x.col(0), {.length = 50, .method = batching::plain}).mcse});
    const auto geyer = mw::initial_sequence(x.col(0));
    expected.check("initseq_pos", {geyer.positive});
    expected.check("initseq_dec", {geyer.monotone});
    expected.check("initseq_con", {geyer.convex});
  });
}

TEST_CASE("autocorrelations equal plain sums at every lag, by either route") {
  for (std::uint64_t seed = 0; seed < 240; ++seed) {
    std::mt19937_64 rng(seed);
    // Just below a power of two, the first transform gives few lags.
    const std::array lengths{2 + rng() % 20, 2 + rng() % 700, 230 + rng() % 11};
    const auto n = static_cast<Index>(lengths[seed % 3]);
    const MatrixXd x =
        ar1(std::array{0.3, 0.97, 0.98, 0.995}[seed % 4], n, static_cast<Index>(1 + rng() % 19), seed);
    CAPTURE(seed, n, x.cols());
    VectorXd sums = VectorXd::Zero(n);
    for (const auto& chain : x.colwise()) {
      const VectorXd d = chain.array() - chain.mean();
      sums.array() +=
          std::pow(chain.mean() - x.mean(), 2) / static_cast<double>(std::max<Index>(x.cols() - 1, 1));
      for (Index lag = 0; lag < n; ++lag) {
        sums[lag] += d.head(n - lag).dot(d.tail(n - lag)) / static_cast<double>(x.size());
      }
    }
    const auto table = mw::correlogram(x, n - 1);
    CHECK((table.correlation - sums / sums[0]).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() < 1e-12);
    CHECK(table.cumulative[n - 1] == Approx(2 * sums.sum() / sums[0] - 1).margin(1e-9));
    CHECK(table.reason.empty() != table.mcse.hasNaN());
  }
}

TEST_CASE("every standard error of the mean is right on AR(1) chains, at any scale") {
  for (const double phi : {-0.5, 0.0, 0.9}) {
    for (const double scale : {1e-150, 1e150}) {
      CAPTURE(phi, scale);
      const MatrixXd x = scale * ar1(phi, 50'000, 4, 11);
      const double mcse = scale * std::sqrt((1 + phi) / (1 - phi) / 200'000);
      CHECK(close(mw::correlogram(x, 100).mcse[100], mcse, 0.15));
      CHECK(close(std::sqrt(mw::initial_sequence(x).convex / 200'000), mcse, 0.1));
      CHECK(close(mw::mcse_sd(x), scale * std::sqrt((1 + phi * phi) / (1 - phi * phi) / 400'000), 0.1));
      for (const auto method : {batching::plain, batching::overlapping, batching::lugsail}) {
        const auto estimate = mw::batch_error(x, {.method = method});
        CHECK(close(estimate.mcse, mcse, 0.2));
        CHECK(close(estimate.ess, std::pow(scale / estimate.mcse, 2), 0.05));
        CHECK_FALSE(estimate.too_short);
      }
    }
  }
}

TEST_CASE("batch means of 1 to 12 are those worked by hand") {
  const VectorXd x = VectorXd::LinSpaced(12, 1, 12);
  // Means 2, 5, 8, 11 give v(3) = 45; v(1) = 13; means 2 to 11 have squared deviations summing to 82.5.
  CHECK(close(mw::batch_error(x, {.length = 3, .method = batching::plain}).mcse, std::sqrt(45.0 / 12)));
  CHECK(close(mw::batch_error(x, {.length = 3}).mcse, std::sqrt((2 * 45.0 - 13) / 12)));
  CHECK(close(mw::batch_error(x, {.length = 3, .method = batching::overlapping}).mcse,
              std::sqrt(3 * 82.5 / (9 * 10))));
}

TEST_CASE("a short run is flagged, and chains that disagree widen every error") {
  CHECK(mw::batch_error(ar1(0.99, 100, 4, 12)).too_short);
  CHECK(mw::batch_error(ar1(0.99, 20'000, 4, 12), {.length = 50}).too_short);
  MatrixXd x = ar1(0, 2000, 4, 13);
  x.col(0).array() += 3;
  CHECK(mw::batch_error(x).too_short);
  CHECK(mw::batch_error(x).ess < 100);
  CHECK(mw::initial_sequence(x).convex > 1000);
  CHECK(mw::correlogram(x, 100).correlation[100] > 0.5);
}

TEST_CASE("the multivariate ESS is a geometric mean that no linear map changes") {
  const MatrixXd a = ar1(0, 50'000, 4, 14);
  const MatrixXd b = ar1(0.8, 50'000, 4, 15);
  const auto joint = mw::ess_multivariate({a, b});
  CHECK(close(joint.ess, 200'000 / 3.0, 0.2));
  CHECK_FALSE(joint.too_short);
  CHECK(close(mw::ess_multivariate({1e100 * (a + b), 1e-100 * (a - 2 * b)}, joint.batch_length).ess,
              joint.ess));
  CHECK(close(mw::ess_multivariate({b}).ess, mw::batch_error(b, {.method = batching::plain}).ess));
  CHECK_THAT(std::string(mw::ess_multivariate({a, b, a - b}).reason), mentions("linearly dependent"));
  CHECK_THAT(std::string(mw::ess_multivariate({a, 0 * b}).reason), mentions("constant"));
  CHECK_THAT(std::string(mw::ess_multivariate({a, b}, 50'000).reason), mentions("too few"));
  CHECK_THROWS_WITH(mw::ess_multivariate({a, b.topRows(9)}), mentions("shapes differ"));
  CHECK_THROWS_WITH(mw::ess_multivariate({}), mentions("no quantities"));
}

TEST_CASE("nested R-hat compares groups of chains") {
  // Chain means 1, 3 | 5, 9: group means vary by 12.5, chains in a group by 5, draws in a chain by 2.
  CHECK(close(mw::rhat_nested(MatrixXd{{0, 2, 4, 8}, {2, 4, 6, 10}}, 2), std::sqrt(1 + 12.5 / 7)));
  MatrixXd x = ar1(0, 1, 4096, 16);
  CHECK(mw::rhat_nested(x, 512) < 1.01);
  x.leftCols(512).array() += 1;
  CHECK(mw::rhat_nested(x, 512) > 1.02);
  CHECK(std::isnan(mw::rhat_nested(x, 1)));
  CHECK(std::isnan(mw::rhat_nested(MatrixXd::Constant(5, 6, 0.1), 3)));
  CHECK_THROWS_WITH(mw::rhat_nested(x, 3), mentions("groups of 3"));
}

TEST_CASE("the highest-density interval is the shortest window of the sorted draws") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    MatrixXd x = ar1(0.9, 25, 4, seed).array().exp();
    if (seed % 2 == 0) {
      x = x.array().round();
    }
    std::vector<double> values(x.data(), x.data() + x.size());
    std::ranges::sort(values);
    const std::size_t span = 54 + seed;
    std::size_t best = 0;
    for (std::size_t i = 0; i + span < 100; ++i) {
      best = values[i + span] - values[i] < values[best + span] - values[best] ? i : best;
    }
    const auto interval = mw::highest_density_interval(x, static_cast<double>(span + 1) / 100);
    CHECK((interval.low == values[best] && interval.high == values[best + span]));
  }
}

TEST_CASE("the beta quantile has its closed forms, and the normal limit") {
  for (const double shape : {1.0, 2.5, 1e3, 1e7}) {
    CHECK(close(mw::detail::beta_quantile(shape, 1, 0.16), std::pow(0.16, 1 / shape)));
    CHECK(close(1 - mw::detail::beta_quantile(1, shape, 0.84), std::pow(0.16, 1 / shape)));
  }
  CHECK(close(mw::detail::beta_quantile(1e8, 1e8, 0.975) - 0.5, 1.959963985 / std::sqrt(8e8), 1e-6));
}

TEST_CASE("bad draws give NaN with a reason, and bad settings an error") {
  MatrixXd broken = ar1(0, 100, 4, 17);
  broken(7) = std::nan("");
  for (const MatrixXd& x : {broken, ar1(0, 0, 4, 18), ar1(0, 3, 4, 18)}) {
    const auto cause = mentions(x.hasNaN() ? "NaN" : "draws");
    CHECK((std::isnan(mw::ess_sd(x)) && std::isnan(mw::mcse_sd(x)) && std::isnan(mw::mcse_quantile(x, 0.5))));
    CHECK((std::isnan(mw::batch_error(x).mcse) && std::isnan(mw::initial_sequence(x).positive)));
    CHECK(std::isnan(mw::highest_density_interval(x, 0.95).low));
    CHECK_THAT(std::string(mw::batch_error(x).reason), cause);
    CHECK_THAT(std::string(mw::initial_sequence(x).reason), cause);
    CHECK_THAT(std::string(mw::highest_density_interval(x, 0.95).reason), cause);
    CHECK_THAT(std::string(mw::ess_multivariate({x}).reason), cause);
  }
  CHECK_THAT(std::string(mw::correlogram(broken, 3).reason), mentions("NaN"));
  CHECK(std::isnan(mw::rhat_nested(broken, 2)));
  CHECK(std::isnan(mw::initial_sequence(Eigen::Vector2d(1, -1).replicate(50, 1)).positive));

  const MatrixXd x = ar1(0, 100, 4, 19);
  CHECK_THAT(std::string(mw::batch_error(x, {.length = 101}).reason), mentions("two batches"));
  CHECK_THROWS_WITH(mw::batch_error(x, {.length = -1}), mentions("negative"));
  CHECK_THROWS_WITH(mw::correlogram(x, 100), mentions("less than the 100 draws"));
  CHECK_THROWS_WITH(mw::mcse_quantile(x, 1), mentions("between 0 and 1"));
  CHECK_THROWS_WITH(mw::highest_density_interval(x, 95), mentions("between 0 and 1"));
}
