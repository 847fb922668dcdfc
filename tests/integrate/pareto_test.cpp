// Pareto k-hat and smoothing, against values from R's loo (see expected.R).
#include <algorithm>
#include <cmath>
#include <vector>

#include <Eigen/Core>

#include <mixwell/diagnostics/stored/pareto.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

Eigen::VectorXd pareto_log_weights(Eigen::Index count, double k) {
  Eigen::VectorXd log_weights(count);
  for (Eigen::Index i = 0; i < count; ++i)
    log_weights[i] = -k * std::log(std::fmod(static_cast<double>(i + 1) * 0.6180339887498949, 1));
  return log_weights;
}

}  // namespace

TEST_CASE("Pareto smoothing matches R's loo, at any offset") {
  struct known {
    int count;
    double true_k, efficiency, k, largest, total;
  };
  const auto [count, true_k, efficiency, k, largest, total] =
      GENERATE(known{1000, 0.3, 1, 0.296726340633, 2.16545321276, 1425.30293921},
               known{4000, 0.9, 1, 0.831693814141, 7.36254092314, 23013.2911184},
               known{4000, 0.6, 0.25, 0.570861001849, 4.90836061543, 9694.58867684},
               known{50, -0.5, 1, -0.146184091885, -0.0107580276766, 33.4042263807});
  const double offset = GENERATE(0.0, -5000.0);
  Eigen::VectorXd log_weights = pareto_log_weights(count, true_k).array() + offset;
  CHECK(mw::pareto_k(log_weights, efficiency).k == Approx(k).epsilon(1e-9));
  CHECK(mw::pareto_smooth(log_weights, efficiency).reliable() == (true_k < 0.7));
  CHECK(log_weights.maxCoeff() - offset == Approx(largest).epsilon(1e-9));
  CHECK((log_weights.array() - offset).exp().sum() == Approx(total).epsilon(1e-9));
}

TEST_CASE("Weights that tie or differ only by rounding have no heavy tail") {
  std::vector<double> log_weights(1000, 3.0);
  log_weights[7] = std::nextafter(3.0, 4.0);
  CHECK(mw::pareto_k(log_weights).k == -mw::infinity);
  std::fill_n(log_weights.begin(), 950, -mw::infinity);
  CHECK(mw::pareto_smooth(log_weights).reliable());
  CHECK(log_weights[949] == -mw::infinity);
}

TEST_CASE("Weights too far apart for a double are unreliable, and are left alone") {
  const Eigen::VectorXd given = pareto_log_weights(1000, 500);
  Eigen::VectorXd log_weights = given;
  CHECK(mw::pareto_smooth(log_weights).k == mw::infinity);
  CHECK(log_weights == given);
}

TEST_CASE("Unusable weights give NaN and a reason") {
  const auto reason = [](const std::vector<double>& log_weights) {
    const mw::pareto_shape shape = mw::pareto_k(log_weights);
    CHECK(std::isnan(shape.k));
    CHECK_FALSE(shape.reliable());
    return std::string(shape.reason);
  };
  CHECK_THAT(reason({}), mentions("too few"));
  CHECK_THAT(reason(std::vector(20, 0.0)), mentions("too few"));
  std::vector log_weights(100, -mw::infinity);
  CHECK_THAT(reason(log_weights), mentions("every weight is zero"));
  log_weights[3] = 0;
  CHECK_THAT(reason(log_weights), mentions("stand out"));
  log_weights[4] = GENERATE(mw::not_a_number, mw::infinity);
  CHECK_THAT(reason(log_weights), mentions("NaN or infinite"));
  CHECK_THROWS_WITH(mw::pareto_k(log_weights, 0), mentions("relative efficiency"));
}
