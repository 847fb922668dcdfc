// What the gradient of a lambda costs, in evaluations of its density.
#include <cmath>
#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include <mixwell/distribution.hpp>
#include <mixwell/target.hpp>

#include "support/race.hpp"

namespace {

namespace mw = mixwell;
namespace bench = mixwell::bench;
using pack = mw::lanes<mw::narrow_width>;

Eigen::MatrixXd noise(Eigen::Index rows, Eigen::Index columns = 1) {
  std::mt19937_64 bits(rows + columns);
  std::normal_distribution<> normal;
  return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return normal(bits); });
}

template <class Target>
void compare(const std::string& name, const Target& target, bench::table& table) {
  typename Target::template view<pack> view(target, {.slots = pack::width, .chains = pack::width});
  for (pack& value : view.edit_values()) value = 0.5;
  view.use(mw::scale::unconstrained);
  for (pack& x : view.proposal()) x = 0.1 + (0.01 * pack::indices());
  std::vector<pack> gradient(view.dimension());
  const auto density = [&] { benchmark::DoNotOptimize(view.evaluate()); };
  const auto both = [&] { benchmark::DoNotOptimize(view.evaluate(view.live(), gradient)); };
  both();
  auto ns = bench::race({{"density", pack::width, density}, {"gradient", pack::width, both}});
  table.add(name, {ns["density"], ns["gradient"], ns["gradient"] / ns["density"]});
}

void line(int rows, bench::table& table) {
  const Eigen::VectorXd x = noise(rows);
  const Eigen::VectorXd y = x.reverse();
  const auto model = [&](auto a, auto b, auto sd) {
    auto lp = mw::normal(0, 5).log_density(a) + mw::normal(0, 5).log_density(b) +
              mw::exponential(1).log_density(sd);
    for (int i = 0; i < rows; ++i) lp += mw::normal(a + (b * x[i]), sd).log_density(y[i]);
    return lp;
  };
  compare("straight line, " + std::to_string(rows) + " rows",
          mw::density(model, mw::real("a"), mw::real("b"), mw::positive("sd")), table);
}

void groups(int rows, int count, bench::table& table) {
  const Eigen::VectorXd y = noise(rows);
  std::vector<int> group(rows);
  std::mt19937_64 bits(1);
  for (int& each : group) each = static_cast<int>(bits() % count);
  const auto model = [&](auto mu, auto tau, auto sd, const auto& eta) {
    auto lp = mw::normal(0, 5).log_density(mu) + mw::cauchy(0, 5).log_density(tau) +
              mw::normal(0, 1).log_density(eta);
    for (int i = 0; i < rows; ++i) lp += mw::normal(mu + (tau * eta[group[i]]), sd).log_density(y[i]);
    return lp;
  };
  compare(std::to_string(count) + " groups, " + std::to_string(rows) + " rows",
          mw::density(model, mw::real("mu"), mw::positive("tau"), mw::positive("sd"), mw::real("eta", count)),
          table);
}

void regressions(int rows, int columns, bench::table& table) {
  const Eigen::MatrixXd x = noise(rows, columns) / std::sqrt(columns);
  const Eigen::VectorXd y = (noise(rows).array() > 0).cast<double>();
  const std::string size = std::to_string(rows) + " x " + std::to_string(columns);
  const auto logistic = [&](const auto& beta) {
    return mw::normal(0, 1).log_density(beta) + mw::bernoulli_logit(x * beta).log_density(y);
  };
  compare("logistic regression, " + size, mw::density(logistic, mw::real("beta", columns)), table);
  const auto linear = [&](const auto& beta, auto sd) {
    return mw::normal(0, 1).log_density(beta) + mw::normal(x * beta, sd).log_density(y);
  };
  compare("linear regression, " + size, mw::density(linear, mw::real("beta", columns), mw::positive("sd")),
          table);
}

void volatility(int steps, bench::table& table) {
  const Eigen::VectorXd y = noise(steps);
  const auto model = [&](auto phi, auto sd, const auto& h) {
    auto lp = mw::normal(0, sd).log_density(h[0]);
    for (int t = 1; t < steps; ++t) {
      lp += mw::normal(phi * h[t - 1], sd).log_density(h[t]);
      lp += mw::normal(0, exp(h[t] / 2)).log_density(y[t]);
    }
    return lp;
  };
  compare("stochastic volatility, " + std::to_string(steps) + " steps",
          mw::density(model, mw::bounded("phi", -1, 1), mw::positive("sd"), mw::real("h", steps)), table);
}

void independent(int size, bench::table& table) {
  const auto model = [](const auto& x) { return mw::normal(0, 1).log_density(x); };
  compare("standard normal, d = " + std::to_string(size), mw::density(model, mw::real("x", size)), table);
}

}  // namespace

int main() {
  bench::table table("Per chain, 8 chains", {"density, ns", "with its gradient, ns", "ratio"});
  for (const int rows : {10, 1000, 1'000'000}) line(rows, table);
  groups(10, 8, table);
  groups(1000, 100, table);
  groups(1'000'000, 10'000, table);
  regressions(10, 2, table);
  regressions(1000, 25, table);
  regressions(1'000'000, 10, table);
  regressions(100, 10'000, table);
  for (const int steps : {100, 10'000}) volatility(steps, table);
  for (const int size : {2, 100, 10'000}) independent(size, table);
  table.add_geometric_means();
}
