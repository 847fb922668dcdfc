// The summary's estimators, against R's values, a plain implementation, and inputs that trip others up.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <Eigen/Core>

#include <mixwell/core/normal_quantile.hpp>
#include <mixwell/diagnostics/stored/centred_chains.hpp>
#include <mixwell/diagnostics/stored/mcse.hpp>
#include <mixwell/diagnostics/stored/quantile.hpp>
#include <mixwell/diagnostics/stored/statistics.hpp>

#include "stored_chains.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace mw = mixwell;
using Eigen::Index;
using Eigen::MatrixXd;
using mw::test::ar1;
using mw::test::close;

namespace {

std::vector<double> in_order(const MatrixXd& x) {
  std::vector<double> values(x.data(), x.data() + x.size());
  std::ranges::sort(values);
  return values;
}

MatrixXd plain_split(const MatrixXd& x) {
  MatrixXd halves(x.rows() / 2, 2 * x.cols());
  halves << x.topRows(x.rows() / 2), x.bottomRows(x.rows() / 2);
  return halves;
}

MatrixXd plain_scores(MatrixXd x) {
  const auto values = in_order(x);
  for (double& value : x.reshaped()) {
    const auto tied = std::ranges::equal_range(values, value);
    const double rank =
        static_cast<double>((tied.begin() - values.begin()) + (tied.end() - values.begin()) + 1) / 2;
    value = mw::detail::normal_quantile((rank - 0.375) / (static_cast<double>(x.size()) + 0.25));
  }
  return x;
}

// Half chains joined again, so that the estimators of unranked draws split them where they were split.
MatrixXd rejoin(const MatrixXd& halves) {
  MatrixXd x(2 * halves.rows(), halves.cols() / 2);
  x << halves.leftCols(x.cols()), halves.rightCols(x.cols());
  return x;
}

void check_against_plain_sort(const MatrixXd& x, mw::summarizer& summarize) {
  const auto row = summarize(x);
  const auto values = in_order(x);
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  const MatrixXd bulk = rejoin(plain_scores(plain_split(x)));
  const MatrixXd folded = rejoin(plain_scores(plain_split((x.array() - median).abs())));
  CHECK(row.q50 == median);
  CHECK(mw::quantile(x, 0) == values.front());
  CHECK(mw::quantile(x, 1) == values.back());
  CHECK(close(row.ess_bulk, mw::ess_mean(bulk)));
  CHECK(close(row.rhat, std::fmax(mw::rhat_basic(bulk), mw::rhat_basic(folded))));
}

}  // namespace

TEST_CASE("the summary and its free functions match R's posterior") {
  mw::summarizer summarize;
  mw::test::for_each_reference([&](const MatrixXd& x, const mw::test::reference_row& expected) {
    const auto row = summarize(x);
    expected.check("mean", {row.mean});
    expected.check("sd", {row.sd});
    expected.check("q05", {row.q05, mw::quantile(x, 0.05)});
    expected.check("q50", {row.q50, mw::quantile(x, 0.5)});
    expected.check("q95", {row.q95, mw::quantile(x, 0.95)});
    expected.check("rhat", {row.rhat, mw::rhat(x)});
    expected.check("rhat_basic", {mw::rhat_basic(x)});
    expected.check_ess("ess_bulk", {row.ess_bulk, mw::ess_bulk(x)});
    expected.check_ess("ess_tail", {row.ess_tail, mw::ess_tail(x)});
    expected.check_ess("ess_mean", {mw::ess_mean(x)});
    expected.check_ess("ess_basic", {mw::ess_basic(x)});
    expected.check_ess("mcse_mean", {row.mcse_mean, mw::mcse_mean(x)});
    CHECK(row.reason.empty() == !std::isnan(row.ess_tail));
  });
}

TEST_CASE("ranks and quantiles agree with a plain sort, for any shape, ties and tails") {
  mw::summarizer summarize;
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 rng(seed);
    const auto length = static_cast<Index>(12 + rng() % (seed % 20 == 0 ? 9000 : 300));
    MatrixXd x = ar1(0.9, length, static_cast<Index>(1 + rng() % 9), seed);
    for (Index i = 0; i < x.size(); ++i) {
      const std::array kinds{x(i), std::round(3 * x(i)), std::exp(40 * x(i)),
                             i > 0 && rng() % 4 > 0 ? x(i - 1) : x(i)};
      x(i) = kinds[seed / 3 % 4];
    }
    check_against_plain_sort(x, summarize);
  }
}

TEST_CASE("ranks agree with a plain sort when the draws exceed the sort's buffer and the table of scores") {
  mw::summarizer summarize;
  for (std::size_t kind = 0; kind < 7; ++kind) {
    CAPTURE(kind);
    std::mt19937_64 rng(kind);
    MatrixXd x = ar1(0.5, 40'000 + static_cast<Index>(kind), 4, kind);
    for (Index i = 1; i < x.size(); ++i) {
      const std::array values{x(i),
                              std::round(30 * x(i)),
                              std::exp(40 * x(i)),
                              rng() % 4 == 0 ? x(i - 1) : x(i),
                              x(i) + (i % 3 == 0 ? 1e6 : 0),  // a mode within one bin
                              i % 2 == 0 ? 0 : x(i),
                              i < 50'000 ? x(0) : x(i)};
      x(i) = values[kind];
    }
    check_against_plain_sort(x, summarize);
  }
}

TEST_CASE("autocovariances from a spectrum in segments equal the direct sums") {
  for (const Index chain_count : {1, 3, 8, 11}) {
    for (const Index length : {700, 4096, 9001}) {
      CAPTURE(chain_count, length);
      const MatrixXd x = ar1(0.999, length, chain_count, 11);
      const MatrixXd centred = x.rowwise() - x.colwise().mean();
      mw::detail::centred_chains chains;
      chains.load_whole(mw::detail::chains_view(x), [](double value) { return value; });
      for (Index lag = 0; lag < length; lag += 1 + (lag / 20)) {
        const double expected =
            centred.topRows(length - lag).cwiseProduct(centred.bottomRows(length - lag)).sum() /
            static_cast<double>(x.size());
        REQUIRE(std::abs(chains.autocovariance(static_cast<std::size_t>(lag)) - expected) < 1e-12);
      }
    }
  }
}

// With the matrix that a fit hands to it, that is 4 times the draws.
TEST_CASE("a summary allocates less than 3 times the size of the draws") {
  constexpr Index draw_count = 600'000;
  const Index chain_count = GENERATE(1, 8);
  const double trend = GENERATE(0.0, 3.0);  // a trend needs the autocovariance at every lag
  const std::size_t ensemble_count = chain_count == 8 && trend > 0 ? 4 : 0;
  CAPTURE(chain_count, trend);
  MatrixXd x = ar1(0, draw_count / chain_count, chain_count, 12);
  x.colwise() += Eigen::VectorXd::LinSpaced(x.rows(), 0, trend);
  mw::statistics row;
  const auto allocated = mw::test::allocations_in([&] { row = mw::summarize(x, ensemble_count); });
  CHECK(allocated.bytes < 3 * sizeof(double) * draw_count);
  CHECK((trend > 0 ? row.ess_bulk < 100 : close(row.ess_bulk, draw_count, 0.05)));
}

TEST_CASE("scale and offset change nothing") {
  const MatrixXd x = ar1(0.7, 1001, 3, 1);
  const auto base = mw::summarize(x);
  for (const double scale : {1e-300, 1e-150, 1e-20, 1e20, 1e150, 1e300}) {
    CAPTURE(scale);
    const auto row = mw::summarize(x * scale);
    CHECK(close(row.mean, base.mean * scale));
    CHECK(close(row.sd, base.sd * scale));
    CHECK(close(row.mcse_mean, base.mcse_mean * scale));
    CHECK(close(row.ess_bulk, base.ess_bulk));
    CHECK(close(row.ess_tail, base.ess_tail));
    CHECK(close(row.rhat, base.rhat));
    CHECK_FALSE(row.discrete);
  }
  const auto row = mw::summarize((x.array() + 1e9).matrix());
  CHECK(close(row.mcse_mean, base.mcse_mean, 1e-6));
  CHECK(close(row.ess_bulk, base.ess_bulk, 1e-6));
  CHECK(close(row.ess_tail, base.ess_tail, 1e-6));
  CHECK(close(row.rhat, base.rhat, 1e-6));
}

TEST_CASE("constants, stuck chains and discrete quantities are told apart") {
  const auto constant = mw::summarize(MatrixXd::Constant(500, 4, 0.1));
  CHECK((constant.mean == 0.1 && constant.sd == 0 && constant.q05 == 0.1));
  CHECK((constant.constant && !constant.discrete && constant.stuck_chains.empty()));
  CHECK((std::isnan(constant.rhat) && std::isnan(constant.ess_bulk) && !constant.reason.empty()));

  MatrixXd x = ar1(0, 500, 4, 2);
  x.col(2).setConstant(0.1);
  CHECK(mw::summarize(x).stuck_chains == std::vector{2});
  CHECK(mw::rhat(x) > 1.1);

  x = Eigen::RowVector4d(0.1, 0.2, 0.3, 0.7).replicate(500, 1);
  const auto resting = mw::summarize(x);
  CHECK(std::isinf(resting.rhat));
  CHECK(resting.ess_bulk < 10);
  CHECK(resting.stuck_chains.size() == 4);

  x = ar1(0, 500, 4, 3);
  CHECK(mw::summarize(x.array().round().matrix()).discrete);
  const MatrixXd coin = (x.array() > mw::quantile(x, 0.5)).cast<double>() + 0.5;
  const auto flips = mw::summarize(coin);
  CHECK((flips.discrete && std::isnan(flips.ess_tail) && !flips.reason.empty()));
  CHECK(flips.rhat == Approx(mw::rhat_basic(coin)));
}

TEST_CASE("too few draws, or one that is not finite, give NaN and a reason") {
  for (const Index length : {0, 1, 2, 3, 11}) {
    const MatrixXd x = ar1(0, length, 4, 4);
    const auto row = mw::summarize(x);
    CHECK(std::isnan(row.rhat) == (length < 4));
    CHECK(std::isnan(row.mean) == (length == 0));
    CHECK((std::isnan(row.ess_bulk) && std::isnan(mw::ess_tail(x)) && std::isnan(mw::mcse_mean(x))));
    CHECK_THAT(std::string(row.reason), mentions(length == 0 ? "no draws" : "too few"));
  }
  for (const double bad : {std::nan(""), -std::numeric_limits<double>::infinity()}) {
    MatrixXd x = ar1(0, 101, 2, 5);
    x(50, 1) = bad;
    CHECK_THAT(std::string(mw::summarize(x).reason), mentions("NaN or infinite"));
    for (const double result :
         {mw::rhat(x), mw::ess_bulk(x), mw::ess_tail(x), mw::ess_mean(x), mw::quantile(x, 0.5)}) {
      CHECK(std::isnan(result));
    }
  }
  CHECK_THROWS_WITH(mw::quantile(ar1(0, 10, 1, 6), 1.5), mentions("between 0 and 1"));
}

TEST_CASE("the ESS of AR(1) chains is the known one, up to its cap") {
  for (const double phi : {-0.5, 0.0, 0.9, 0.99}) {
    CHECK(close(mw::ess_mean(ar1(phi, 100'000, 4, 7)), 400'000 * (1 - phi) / (1 + phi), 0.25));
  }
  CHECK(close(mw::ess_mean(ar1(-0.9, 2500, 4, 8)), 40'000));
  CHECK(mw::ess_bulk(ar1(0.99, 100, 4, 9)) < 30);
}

TEST_CASE("blocks and vectors are read in place") {
  const MatrixXd x = ar1(0.5, 300, 4, 10);
  CHECK(mw::ess_bulk(x.middleRows(50, 101)) == mw::ess_bulk(MatrixXd(x.middleRows(50, 101))));
  CHECK(mw::rhat(Eigen::VectorXd(x.col(1))) == mw::rhat(x.col(1)));
}

TEST_CASE("the normal quantile inverts the distribution function") {
  for (int step = 0; step < 3700; ++step) {
    const double z = -0.01 * step;
    REQUIRE(mw::detail::normal_quantile(std::erfc(-z / std::sqrt(2)) / 2) ==
            Approx(z).epsilon(1e-14).margin(1e-15));
  }
  CHECK(mw::detail::normal_quantile(0.975) == Approx(1.959963984540054).epsilon(1e-14));
  CHECK(mw::detail::normal_quantile(0) == -std::numeric_limits<double>::infinity());
  CHECK(std::isnan(mw::detail::normal_quantile(1.5)));
}
