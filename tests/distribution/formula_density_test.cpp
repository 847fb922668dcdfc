// Densities that formulas assemble from a family's terms, where those terms take a fallback.
#include <cmath>
#include <numbers>
#include <vector>

#include <mixwell/distribution.hpp>
#include <mixwell/formula.hpp>

#include "formula/evaluation.hpp"

namespace mw = mixwell;

TEST_CASE("a formula has the log density and gradient of its distributions at extreme arguments") {
  using pack = mw::lanes<mw::narrow_width>;
  const auto m = mw::real("m");
  const std::vector<double> far{1, 1e160};
  const std::vector<double> counts{4, 5};
  const auto target = mw::model(mw::data(far).follows(mw::cauchy(m, exp(m))),
                                mw::data(1e-200).follows(mw::weibull(0.001, 1e200 * exp(m))),
                                mw::data(counts).follows(mw::truncated(mw::poisson_log(40 + m), 0, 5)));
  auto view = mw::test::random_view<pack>(target);
  view.proposal()[0] = 0;
  std::vector<pack> gradient(1);
  const pack actual = view.evaluate(view.live(), gradient).log_density;

  const double log_ratio = -400 * std::log(10);
  const double hazard = std::exp(0.001 * log_ratio);
  const double cauchy = -(2 * std::log(std::numbers::pi)) - std::numbers::ln2 - (320 * std::log(10));
  const double weibull = std::log(1e-203) - (0.999 * log_ratio) - hazard;
  // Nearly all of the truncated mass is at 5, and P(4) / P(5) is 5 / rate.
  const double poisson = std::log(5) - 40;
  CHECK(actual.lane(0) == mw::test::near(cauchy + weibull + poisson));
  CHECK(gradient[0].lane(0) == mw::test::near(2 + (0.001 * (hazard - 1)) - 1));
}
