// mixwell's side of compare.py: samples the model that MIXWELL_MODEL names, on the data file given, and
// prints a line of figures for each seed.
#include <algorithm>
#include <ctime>
#include <iostream>
#include <string>

#include <mixwell/mixwell.hpp>

#include "support/posteriors.hpp"

namespace mw = mixwell;

namespace {
namespace models {

using namespace mixwell::test::posteriors;

auto wide_gaussian(const data_table auto& widths) {
  return mw::model(mw::real("x", widths.rows()).follows(mw::normal(0, mw::data(widths.numbers("width")))));
}

auto volatility(const data_table auto& returns) {
  return mw::density(
      [y = returns.numbers("y")](auto mu, auto phi, auto sigma, const auto& shock) {
        auto lp = mw::cauchy(0, 10).log_density(mu) + mw::cauchy(0, 5).log_density(sigma) +
                  mw::normal(0, 1).log_density(shock);
        auto h = sigma * shock[0] / sqrt(1 - (phi * phi));
        for (Eigen::Index t = 0; t < y.size(); ++t) {
          if (t > 0) h = (phi * h) + (sigma * shock[t]);
          lp += mw::normal(0, exp((mu + h) / 2)).log_density(y[t]);
        }
        return lp;
      },
      mw::real("mu"), mw::bounded("phi", -1, 1), mw::positive("sigma"), mw::real("shock", returns.rows()));
}

auto tall_logistic(const data_table auto& rows) {
  Eigen::MatrixXd x(rows.rows(), 5);
  for (int k = 0; k < 5; ++k) x.col(k) = rows.numbers(mw::detail::message("x", k + 1));
  const auto log_odds = mw::real("alpha") + (mw::data(x) * mw::real("beta", 5));
  return mw::model(mw::data(rows.numbers("y")).follows(mw::bernoulli_logit(log_odds)));
}

}  // namespace models
}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return std::cerr << "usage: " << arguments[0] << " DATA.csv SEEDS\n", 2;
  const auto data = mw::test::read_table(arguments[1]);
  for (int seed = 1; seed <= std::stoi(arguments[2]); ++seed) {
    const std::clock_t begin = std::clock();
    const auto fit = mw::sample(models::MIXWELL_MODEL(data), {.ess = 2000, .seed = seed, .threads = 1});
    const mw::summary& summary = fit.summary();
    const double seconds = static_cast<double>(std::clock() - begin) / CLOCKS_PER_SEC;
    double bulk = mw::infinity;
    double tail = mw::infinity;
    for (const mw::statistics& row : summary) {
      bulk = std::min(bulk, row.ess_bulk);
      tail = std::min(tail, row.ess_tail);
    }
    const mw::run_record& run = fit.record();
    // Each evaluation is for a whole pack, idle lanes and all.
    const auto gradients = (run.warmup_log.evaluations + run.log.evaluations) * mw::narrow_width;
    std::cout << seconds << ' ' << bulk << ' ' << tail << ' ' << gradients << ' ' << fit.warnings().size()
              << '\n';
  }
}
