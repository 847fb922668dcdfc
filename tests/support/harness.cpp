#include "support/harness.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <tuple>
#include <utility>

#include <mixwell/core/normal_quantile.hpp>
#include <mixwell/diagnostics/stored/estimators.hpp>

namespace mixwell::test {
namespace {

/// Values that have mean 0 and variance 1 under the exact law.
struct score {
  std::string name;
  Eigen::ArrayXd values;
};

Eigen::ArrayXd normal_scores(const Eigen::ArrayXd& uniform) {
  return uniform.unaryExpr([](double u) { return detail::normal_quantile(std::clamp(u, 1e-15, 1 - 1e-15)); });
}

/// `uniform` has a column per point.
std::vector<score> scores_of(const Eigen::MatrixXd& uniform) {
  constexpr double tail = 0.02;
  const auto rare = [&](const auto& happened) -> Eigen::ArrayXd {
    return (happened.template cast<double>() - tail) / std::sqrt(tail * (1 - tail));
  };
  std::vector<score> scores;
  Eigen::ArrayXd radius = Eigen::ArrayXd::Zero(uniform.cols());
  Eigen::ArrayXd previous;
  for (Eigen::Index k = 0; k < uniform.rows(); ++k) {
    const Eigen::ArrayXd u = uniform.row(k);
    const Eigen::ArrayXd z = normal_scores(u);
    const std::string of = " of coordinate " + std::to_string(k);
    scores.push_back({"the mean" + of, z});
    scores.push_back({"the variance" + of, (z.square() - 1) / std::numbers::sqrt2});
    scores.push_back({"the lower tail" + of, rare(u < tail)});
    scores.push_back({"the upper tail" + of, rare(u > 1 - tail)});
    if (k > 0) scores.push_back({"the dependence on the coordinate before" + of, z * previous});
    radius += z.square() - 1;
    previous = z;
  }
  scores.push_back({"the squared radius", radius / std::sqrt(2 * uniform.rows())});
  return scores;
}

Eigen::MatrixXd each_column(const Eigen::MatrixXd& points,
                            const std::function<Eigen::VectorXd(const Eigen::VectorXd&)>& map) {
  Eigen::MatrixXd mapped(points.rows(), points.cols());
  for (Eigen::Index n = 0; n < points.cols(); ++n) mapped.col(n) = map(points.col(n));
  return mapped;
}

/// The smallest p-value, times the number of tests, and whose it is.
std::pair<double, std::string> worst_test(const Eigen::MatrixXd& uniform) {
  std::vector<score> scores = scores_of(uniform);
  std::vector<std::pair<double, std::string>> tests;
  for (Eigen::Index k = 0; k < uniform.rows(); ++k) {
    tests.emplace_back(uniformity(uniform.row(k)), "the distribution of coordinate " + std::to_string(k));
    const Eigen::ArrayXd z = normal_scores(uniform.row(k));
    score& neighbours = scores.emplace_back();  // GCC 12 sees an overflow in moving a temporary one
    neighbours.name = "the independence of neighbouring chains";
    neighbours.values = z.head(z.size() - 1) * z.tail(z.size() - 1);
  }
  for (const auto& [name, values] : scores) {
    tests.emplace_back(2 * normal_cdf(-std::abs(values.sum()) / std::sqrt(values.size())), name);
  }
  auto worst = *std::ranges::min_element(tests);
  worst.first *= static_cast<double>(tests.size());
  return worst;
}

}  // namespace

double normal_cdf(double z) { return 0.5 * std::erfc(-z / std::numbers::sqrt2); }

double uniformity(Eigen::VectorXd values) {
  std::sort(values.data(), values.data() + values.size());
  const auto n = static_cast<double>(values.size());
  double distance = 0;
  for (Eigen::Index i = 0; i < values.size(); ++i) {
    distance = std::max(distance, std::abs(values[i] - ((static_cast<double>(i) + 0.5) / n)) + (0.5 / n));
  }
  // The bound of Dvoretzky, Kiefer and Wolfowitz, which is tight where it matters.
  return values.hasNaN() ? 0 : std::min(1.0, 2 * std::exp(-2 * n * distance * distance));
}

known_law gaussian_law(const Eigen::VectorXd& mean, const Eigen::MatrixXd& factor) {
  const auto from_uniform = [=](const Eigen::VectorXd& u) -> Eigen::VectorXd {
    return mean + factor.lazyProduct(normal_scores(u).matrix());
  };
  const auto to_uniform = [=](const Eigen::VectorXd& x) -> Eigen::VectorXd {
    Eigen::VectorXd z = x - mean;
    for (Eigen::Index i = 0; i < z.size(); ++i)
      z[i] = (z[i] - factor.row(i).head(i).dot(z.head(i))) / factor(i, i);
    return z.unaryExpr(&normal_cdf);
  };
  return {mean.size(), from_uniform, to_uniform};
}

known_law awkward_law() {
  const auto from_uniform = [](const Eigen::VectorXd& u) -> Eigen::VectorXd {
    const double a = -std::log(-std::log(u[0]));
    return Eigen::Vector4d(a, (2 * a) + detail::normal_quantile(u[1]), std::pow(-std::log1p(-u[2]), 1 / 1.5),
                           2 + (3 * std::sqrt(1 - std::cbrt(1 - u[3]))));
  };
  const auto to_uniform = [](const Eigen::VectorXd& x) -> Eigen::VectorXd {
    return Eigen::Vector4d(std::exp(-std::exp(-x[0])), normal_cdf(x[1] - (2 * x[0])),
                           -std::expm1(-std::pow(x[2], 1.5)),
                           1 - std::pow(1 - std::pow((x[3] - 2) / 3, 2), 3));
  };
  return {4, from_uniform, to_uniform};
}

// The sequential wrapper of Gandy and Scott: a doubtful result is tried again, afresh and on a larger sample.
verdict keeps_law(const transitions& move, Eigen::Index chains, const known_law& law, std::uint64_t seed) {
  constexpr int rounds = 7;
  std::mt19937_64 bits(seed);
  std::uniform_real_distribution<> uniform(1e-16, 1);
  double fail_below = 1e-5 / rounds;
  const double growth = std::pow(fail_below, 1.0 / rounds);
  for (int round = 0; round < rounds; ++round, fail_below /= growth) {
    const Eigen::Index batches = (round == 0 ? 10'000 : 40'000) / chains;
    Eigen::MatrixXd ends(law.dimension, batches * chains);
    Eigen::ArrayXd moved = Eigen::ArrayXd::Zero(law.dimension);
    for (Eigen::Index batch = 0; batch < batches; ++batch) {
      const Eigen::MatrixXd starts =
          each_column(Eigen::MatrixXd::NullaryExpr(law.dimension, chains, [&] { return uniform(bits); }),
                      law.from_uniform);
      const Eigen::MatrixXd end = move(starts);
      moved += ((end - starts).array().abs() > 1e-9 * starts.array().abs()).cast<double>().rowwise().sum();
      ends.middleCols(batch * chains, chains) = each_column(end, law.to_uniform);
    }
    if (!ends.allFinite()) return {"a chain left the support"};
    if (moved.minCoeff() < 0.2 * static_cast<double>(ends.cols())) return {"a coordinate hardly moves"};
    const auto [p, name] = worst_test(ends);
    if (p <= fail_below) return {detail::message(name, " is wrong, p = ", p)};
    if (p > growth + fail_below) break;
  }
  return {};
}

verdict follows_law(const std::vector<Eigen::MatrixXd>& draws, const known_law& law, double least_ess) {
  Eigen::MatrixXd points(law.dimension, draws[0].size());
  for (Eigen::Index k = 0; k < law.dimension; ++k) {
    const double ess = ess_bulk(draws[k]);
    if (!(ess >= least_ess)) return {detail::message("coordinate ", k, " has an ESS of only ", ess)};
    points.row(k) = draws[k].reshaped();
  }
  for (const auto& [name, values] : scores_of(each_column(points, law.to_uniform))) {
    // The exact variance stands in for the sample's, which is too small when a tail is under-visited.
    const double errors =
        values.mean() * std::sqrt(ess_mean(values.matrix().reshaped(draws[0].rows(), draws[0].cols())));
    if (!(std::abs(errors) < 5)) return {detail::message(name, " is off by ", errors, " standard errors")};
  }
  return {};
}

verdict matches_reference(const Eigen::MatrixXd& draws, const table& reference, const std::string& name) {
  const std::vector<std::string> all = reference.text("name");
  const auto row = std::ranges::find(all, name) - all.begin();
  if (row == std::ssize(all)) return {"the reference has no " + name};
  const statistics ours = summarize(draws);
  // The reference's own error, in any statistic, is ours scaled to its effective number of draws.
  const double their_ess = std::pow(reference.numbers("sd")[row] / reference.numbers("mcse_mean")[row], 2);
  const double widening = std::sqrt(1 + (ours.ess_bulk / their_ess));
  const double tail_widening = std::sqrt(1 + (std::max(ours.ess_bulk, ours.ess_tail) / their_ess));
  const std::array<std::tuple<const char*, double, double>, 5> columns{
      {{"mean", ours.mean, ours.mcse_mean * widening},
       {"sd", ours.sd, mcse_sd(draws) * tail_widening},
       {"q05", ours.q05, mcse_quantile(draws, 0.05) * tail_widening},
       {"q50", ours.q50, mcse_quantile(draws, 0.5) * widening},
       {"q95", ours.q95, mcse_quantile(draws, 0.95) * tail_widening}}};
  for (const auto& [column, value, error] : columns) {
    const double expected = reference.numbers(column)[row];
    if (!(std::abs(value - expected) < 5 * error)) {
      return {detail::message(column, " of ", name, " is ", value, " ± ", error, ", not ", expected)};
    }
  }
  return {};
}

}  // namespace mixwell::test
