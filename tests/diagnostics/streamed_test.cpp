// The streaming accumulators, driven directly and compared with the estimators over stored draws.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <random>
#include <span>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/diagnostics.hpp>
#include <mixwell/diagnostics/accumulators.hpp>

#include "stored_chains.hpp"

namespace mw = mixwell;
using Eigen::MatrixXd;
using mw::test::ar1;
using mw::test::close;

namespace {

using number = mw::lanes<mw::narrow_width>;

template <bool Together>
struct shown {
  static constexpr bool together = Together;
  number::mask kept;
  std::span<const number> values;
};

mw::run_shape shape_of(Eigen::Index chains) {
  const auto quantities = std::make_shared<mw::names>();
  quantities->add({"x"});
  quantities->add({"y"});
  return {quantities, static_cast<std::size_t>(chains)};
}

double y_of(double x) { return std::abs(x) - x; }

enum class feeding { together, ragged, resumed };

/// Shows `x`, and y = |x| - x, to the policies. Lanes without a draw hold NaN. Ragged lanes wait at random;
/// resumed ones too, and they are saved and loaded on the way. Returns the first policy's result.
template <class Policy, class... Others>
auto stream(const MatrixXd& x, feeding how, const Policy& policy, const Others&... others) {
  using layout =
      mw::detail::accumulator_layout<number, std::index_sequence_for<Others..., Policy>, Others..., Policy>;
  using accumulator = mw::accumulator_for<Policy, number>;
  const mw::run_shape shape = shape_of(x.cols());
  typename Policy::result result(policy, shape);
  std::mt19937 bits(1);
  for (std::size_t first = 0; first < shape.chains; first += number::width) {
    const mw::placement place{first, std::min(number::width, shape.chains - first), shape.chains};
    const auto fresh = layout::make({others..., policy}, shape, place);
    auto pack = fresh;
    std::vector<Eigen::Index> done(place.slots);
    for (int tick = 0; *std::ranges::min_element(done) < x.rows(); ++tick) {
      std::array<number, 2> values{mw::not_a_number, mw::not_a_number};
      number kept = 0;
      for (std::size_t lane = 0; lane < place.slots; ++lane) {
        if (done[lane] == x.rows() || (how != feeding::together && bits() % (lane + 2) == 0)) continue;
        values[0].set_lane(lane, x(done[lane]++, static_cast<Eigen::Index>(first + lane)));
        values[1].set_lane(lane, y_of(values[0].lane(lane)));
        kept.set_lane(lane, 1);
      }
      if (how == feeding::together) {
        layout::observe(pack, shown<true>{kept == 1, values});
      } else {
        layout::observe(pack, shown<false>{kept == 1, values});
      }
      if (how == feeding::resumed && tick % 333 == 7) {
        mw::archive saving;
        saving(pack);
        const auto bytes = std::move(saving).bytes();
        mw::archive loading(bytes);
        loading(pack = fresh);
      }
    }
    result.merge(std::get<accumulator>(pack), place);
    result.merge(std::get<accumulator>(fresh), place);
  }
  return result;
}

mw::statistics row_of(const MatrixXd& x) {
  mw::statistics row;
  stream(x, feeding::together, mw::ess{}).describe(0, row);
  return row;
}

}  // namespace

TEST_CASE("streamed results equal those of the stored draws, however the lanes finish") {
  const feeding how = GENERATE(feeding::together, feeding::ragged, feeding::resumed);
  const Eigen::Index chains = GENERATE(1, 3, 9);
  const Eigen::Index length = GENERATE(50, 1024, 2500);
  CAPTURE(how, chains, length);
  const MatrixXd x = ar1(0.7, length, chains, 1).array() + 0.3;
  const MatrixXd y = x.unaryExpr(&y_of);

  const auto moments = stream(x, how, mw::moments{});
  CHECK(moments.count() == x.size());
  CHECK(close(moments.mean()[1], y.mean()));
  CHECK(close(moments.sd()[1], mw::summarize(y).sd));

  for (const mw::batching method : {mw::batching::plain, mw::batching::lugsail}) {
    const mw::batch_estimate streamed = stream(x, how, mw::batch_means{16, method})["y"];
    const mw::batch_estimate stored = mw::batch_error(y, {16, method});
    CHECK(close(streamed.mcse, stored.mcse));
    CHECK(close(streamed.ess, stored.ess));
    CHECK(streamed.batches == stored.batches);
  }

  const mw::lag_table lags = stream(x, how, mw::autocorrelation{20})["y"];
  const mw::lag_table stored_lags = mw::correlogram(y, 20);
  for (int lag = 0; lag <= 20; ++lag) {
    CHECK(lags.correlation[lag] == Approx(stored_lags.correlation[lag]).margin(1e-10));
    CHECK(close(lags.mcse[lag], stored_lags.mcse[lag], 1e-7));
  }

  const auto covariance = stream(x, how, mw::covariance{});
  const double product =
      ((x.array() - x.mean()) * (y.array() - y.mean())).sum() / static_cast<double>(x.size() - 1);
  CHECK(close(covariance.matrix()(0, 1), product));
  CHECK(close(covariance.matrix()(1, 1), moments.variance()[1]));
  CHECK(close(covariance.correlation()(1, 0), product / moments.sd().prod()));

  mw::histogram_bins bins(-1, 2, 7);
  for (const double value : x.reshaped()) bins.add(value);
  CHECK(stream(x, how, mw::histogram{{"y", 0, 1}, {"x", -1, 2, 7}})["x"] == bins);

  const MatrixXd thinned = stream(x, how, mw::quantiles{32 * chains}).draws("x");
  const Eigen::Index spacing = length == 50 ? 2 : length == 1024 ? 32 : 128;
  REQUIRE(thinned.rows() == (length + spacing - 1) / spacing);
  for (Eigen::Index i = 0; i < thinned.rows(); ++i)
    CHECK(thinned(i, chains - 1) == x(i * spacing, chains - 1));

  const auto ess = stream(x, how, mw::ess{});
  const mw::detail::batch_series stored(y, mw::summarize(y), 0);
  CHECK(close(ess.mcse()[1], stored.error_of(stored.means)));
  CHECK(ess.ess()[1] == stream(x, feeding::together, mw::ess{}).ess()[1]);
  if (length == 50) CHECK(close(ess.ess()[1], mw::ess_mean(y)));
}

TEST_CASE("moments, batch means and ESS share one accumulator, and do not change each other") {
  const MatrixXd x = ar1(0.9, 3000, 8, 2);
  const auto alone = stream(x, feeding::together, mw::ess{});
  const auto shared = stream(x, feeding::together, mw::ess{}, mw::moments{}, mw::batch_means{50});
  CHECK(shared.mcse()[0] == alone.mcse()[0]);
  CHECK(shared.rhat()[1] == alone.rhat()[1]);
  CHECK(shared.variance()[1] == stream(x, feeding::together, mw::moments{}).variance()[1]);
}

TEST_CASE("streamed errors match the theory of AR(1) chains") {
  const double phi = GENERATE(-0.5, 0.0, 0.9);
  const MatrixXd x = ar1(phi, 20'000, 8, 3);
  const double truth = std::sqrt((1 + phi) / (1 - phi) / static_cast<double>(x.size()));
  CHECK(close(row_of(x).mcse_mean, truth, 0.3));
  CHECK(row_of(x).rhat < 1.01);
  const mw::batch_estimate batched = stream(x, feeding::together, mw::batch_means{})["x"];
  CHECK(close(batched.mcse, truth, 0.3));
  CHECK_FALSE(batched.too_short);
  const mw::chain_estimate tail = stream(x, feeding::together, mw::quantiles{}).at("x", 0.95);
  CHECK(tail.reliable());
  CHECK(std::abs(tail.value - 1.644854) < 4.5 * tail.mcse);
}

TEST_CASE("streamed ESS and R-hat do not depend on scale or offset") {
  const MatrixXd x = ar1(0.9, 4000, 4, 4);
  const mw::statistics plain = row_of(x);
  for (const MatrixXd& changed : {MatrixXd(x * 1e-20), MatrixXd(x * 1e20), MatrixXd(x.array() + 1e9)}) {
    const mw::statistics row = row_of(changed);
    CHECK(close(row.ess_bulk, plain.ess_bulk, 1e-5));
    CHECK(close(row.rhat, plain.rhat, 1e-7));
    CHECK_FALSE(row.discrete);
    CHECK(close(stream(changed, feeding::together, mw::autocorrelation{3})["x"].correlation[3],
                mw::correlogram(x, 3).correlation[3], 1e-6));
  }
  CHECK_THAT(std::string(row_of(x * 1e200).reason), mentions("too large"));
  CHECK_THAT(std::string(row_of(x * 1e-200).reason), mentions("too small"));
}

TEST_CASE("streamed R-hat sees a shifted chain, a wider one, a trend and a stuck one") {
  const MatrixXd good = ar1(0.5, 1000, 4, 5);
  MatrixXd shifted = good;
  MatrixXd wider = good;
  MatrixXd stuck = good;
  shifted.col(3).array() += 1;
  wider.col(3) *= 3;
  stuck.col(2).setConstant(0.1);
  CHECK(row_of(good).rhat < 1.01);
  CHECK(close(row_of(shifted).rhat, mw::rhat_basic(shifted), 0.01));
  CHECK(row_of(shifted).ess_bulk < 100);
  CHECK(row_of(wider).rhat > 1.1);
  CHECK(row_of(good.colwise() + Eigen::VectorXd::LinSpaced(1000, -1, 1)).rhat > 1.05);
  CHECK(row_of(stuck).stuck_chains == std::vector{2});
  CHECK_FALSE(mw::mean_estimate(row_of(stuck)).reliable());
  CHECK(row_of(good.array().round()).discrete);
}

TEST_CASE("streamed estimators give NaN with a reason for what is undefined") {
  MatrixXd broken = ar1(0, 200, 2, 6);
  broken(77, 1) = GENERATE(mw::not_a_number, mw::infinity);
  for (const MatrixXd& x : {MatrixXd(MatrixXd::Constant(2000, 2, 0.1)), ar1(0, 0, 2, 1), ar1(0, 1, 1, 1),
                            ar1(0, 3, 2, 1), broken}) {
    CAPTURE(x.rows());
    const mw::statistics row = row_of(x);
    CHECK((std::isnan(row.ess_bulk) && std::isnan(row.mcse_mean) && std::isnan(row.rhat)));
    CHECK_FALSE(row.reason.empty());
    CHECK(row.constant == (x.rows() == 2000));
    for (const auto& batched : {stream(x, feeding::together, mw::batch_means{})["x"],
                                stream(x, feeding::together, mw::batch_means{50})["x"]})
      CHECK((std::isnan(batched.mcse) && batched.too_short && !batched.reason.empty()));
    const mw::lag_table lags = stream(x, feeding::together, mw::autocorrelation{5})["x"];
    CHECK((std::isnan(lags.correlation[5]) && !lags.reason.empty()));
    const mw::chain_estimate median = stream(x, feeding::together, mw::quantiles{}).at("x", 0.5);
    CHECK((std::isnan(median.mcse) && !median.reliable()));
  }
  CHECK(std::isnan(stream(broken, feeding::together, mw::covariance{}).matrix()(0, 0)));
}

TEST_CASE("streamed ESS is capped for antithetic chains, and short runs are flagged") {
  const mw::statistics antithetic = row_of(ar1(-0.9, 1000, 4, 7));
  CHECK(antithetic.ess_bulk > 4000);
  CHECK(antithetic.ess_bulk <= 4000 * std::log10(4000));
  const MatrixXd slow = ar1(0.99, 100, 4, 7);
  CHECK_THAT(std::string(mw::mean_estimate(row_of(slow)).reason), mentions("too short"));
  CHECK(stream(slow, feeding::together, mw::batch_means{})["x"].too_short);
  CHECK_THAT(std::string(stream(slow, feeding::together, mw::batch_means{101})["x"].reason),
             mentions("two batches"));
  CHECK_FALSE(stream(ar1(0, 1000, 4, 7), feeding::together, mw::quantiles{}).at("x", 0.999).reliable());
}

TEST_CASE("the chance of an event that was seldom seen is flagged, whatever its ESS") {
  const MatrixXd x = ar1(0, 1000, 4, 8);
  const auto beyond = [&](double limit) {
    return mw::mean_estimate(row_of((x.array() > limit).cast<double>().matrix()));
  };
  CHECK(beyond(2).reliable());
  for (const double limit : {-3.0, 3.0}) {
    CHECK(beyond(limit).ess > 1000);
    CHECK_THAT(std::string(beyond(limit).reason), mentions("rarer outcome"));
  }
}

TEST_CASE("the stored draws' row stands, whatever streams beside it") {
  const MatrixXd x = ar1(0.5, 3000, 8, 8);
  mw::statistics row = mw::summarize(x);
  stream(x, feeding::together, mw::ess{}).describe(0, row);
  stream(x, feeding::together, mw::quantiles{}).describe(0, row);
  CHECK(row.ess_bulk == mw::ess_bulk(x));
  CHECK(row.q95 == mw::quantile(x, 0.95));
  CHECK_FALSE(row.tail_unmeasured);
}

TEST_CASE("bad settings of the streaming diagnostics are refused") {
  CHECK_THROWS_WITH(mw::autocorrelation{0}, mentions("lags"));
  CHECK_THROWS_WITH(mw::batch_means{-1}, mentions("negative"));
  CHECK_THROWS_WITH(mw::batch_means(5, mw::batching::overlapping), mentions("trace{}"));
  CHECK_THROWS_WITH(mw::quantiles{3}, mentions("from 32"));
  CHECK_THROWS_WITH(mw::histogram("x", 1, 1), mentions("low below high"));
  CHECK_THROWS_WITH(mw::histogram(0, 1, 0), mentions("bins"));
  const MatrixXd x = ar1(0, 20, 1, 1);
  CHECK_THROWS_WITH(stream(x, feeding::together, mw::histogram{"z", 0, 1}), mentions("unknown name 'z'"));
  CHECK_THROWS_WITH(stream(x, feeding::together, mw::histogram{"x", 0, 1})["y"],
                    mentions("no histogram of 'y'"));
  CHECK_THROWS_WITH(mw::jackknife([](double a, double b) { return a / b; }, x, x.topRows(19)),
                    mentions("same numbers"));
}

TEST_CASE("a histogram accounts for every weight") {
  mw::histogram_bins bins(0, 1, 4);
  for (const double value : {-1.0, 0.0, 0.25, 1.0, mw::infinity, mw::not_a_number}) bins.add(value, 2);
  bins += bins;
  CHECK((bins.weight(0) == 4 && bins.weight(1) == 4 && bins.weight(2) == 0 && bins.weight(3) == 4));
  CHECK((bins.underflow() == 4 && bins.overflow() == 4 && bins.undefined() == 4));
  CHECK(bins.density()[3] == Approx(4. / 6));
  std::ostringstream out;
  out << bins;
  CHECK_THAT(out.str(), mentions("####") && mentions("above the range: 16.7%"));
  CHECK_THROWS_WITH(bins.add(0, -1), mentions("weight"));
  CHECK_THROWS_WITH(bins += mw::histogram_bins(0, 2, 4), mentions("same bins"));
}

TEST_CASE("a range of iterations counts from 1, and takes the multiples of its step") {
  const MatrixXd numbers = Eigen::VectorXd::LinSpaced(1000, 1, 1000);
  const auto chosen = [&](const char* text) { return mw::iterations::parse(text).rows_of(numbers); };
  const MatrixXd thinned = chosen("51:%15");
  CHECK((thinned.rows() == 63 && thinned(0) == 60 && thinned(62) == 990));
  CHECK((chosen("10").size() == 1 && chosen("10")(0) == 10));
  CHECK(chosen(":20").rows() == 20);
  CHECK(chosen("%100")(0) == 100);
  for (const char* bad : {"", "a", "1:2:3", "5%", "1 :", "99999999999999999999"})
    CHECK_THROWS_WITH(chosen(bad), mentions("not a range"));
  for (const char* empty : {"20:10", "1001:", "16:29%15"})
    CHECK_THROWS_WITH(chosen(empty), mentions("empty"));
  CHECK_THROWS_WITH(chosen("0:"), mentions("outside"));
  CHECK_THROWS_WITH(chosen("1:1001"), mentions("outside"));
  CHECK_THROWS_WITH(chosen("%0"), mentions("at least 1"));
}
