// The real models of the reference data as functions of doubles on the unconstrained scale, so that any of
// them can be put in other units and all share one sampler type.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/target/view/point_evaluator.hpp>

#include "support/outcomes.hpp"
#include "support/posteriors.hpp"

namespace mixwell::test {

struct reference_model {
  std::string name;
  Eigen::Index dimension = 0;
  /// Writes the gradient too, unless that is null.
  std::function<double(const Eigen::VectorXd&, double*)> log_density = {};
  /// The values of the parameters that `expected` describes.
  std::function<Eigen::VectorXd(const Eigen::VectorXd&)> constrain = {};
  std::vector<reference_summary> expected = {};
};

/// The reference draws have an ESS of at least 8000.
template <class Target>
[[nodiscard]] reference_model make_reference_model(const std::filesystem::path& directory, Target given) {
  using evaluator_type = detail::target_point_evaluator<Target, lanes<1>, true>;
  const auto target = std::make_shared<const Target>(std::move(given));
  const auto evaluator = std::make_shared<evaluator_type>(*target, placement{});
  reference_model model{directory.filename().string(),
                        static_cast<Eigen::Index>(target->space().free_size())};
  model.log_density = [target, evaluator](const Eigen::VectorXd& point, double* gradient) {
    const double value = evaluator->evaluate(
        std::span(point.data(), point.size()), 1, [](std::size_t /*index*/, std::span<double> /*x*/) {},
        gradient)[0];
    return std::isnan(value) ? -infinity : value;
  };
  const table reference = read_table(directory / "reference.csv");
  const std::vector<std::string> labels = reference.text("name");
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < target->space().size(); ++i) {
    const auto row = std::ranges::find(labels, target->space().names().all.label(i)) - labels.begin();
    if (std::cmp_equal(row, labels.size())) continue;
    indices.push_back(i);
    model.expected.push_back({reference.numbers("mean")[row], reference.numbers("mcse_mean")[row],
                              reference.numbers("q05")[row], reference.numbers("q95")[row], 8000});
  }
  model.constrain = [target, indices](const Eigen::VectorXd& point) {
    const std::vector<lanes<1>> free(point.begin(), point.end());
    std::vector<lanes<1>> values(target->space().size());
    target->space().constrain(free.data(), values.data());
    return Eigen::VectorXd::NullaryExpr(std::ssize(indices),
                                        [&](Eigen::Index k) { return values[indices[k]].lane(0); })
        .eval();
  };
  return model;
}

namespace posteriors {

/// From a design.csv: the response, and then the design matrix. Each sd is that of a normal prior about 0.
auto linear_regression(const data_table auto& design, double prior_sd = 1e100) {
  Eigen::MatrixXd x(design.rows(), design.names().size() - 1);
  for (Eigen::Index k = 0; k < x.cols(); ++k) x.col(k) = design.numbers(design.names()[k + 1]);
  const auto beta = real("beta", x.cols());
  const auto sigma = positive("sigma");
  return model(beta.follows(normal(0, prior_sd)), sigma.follows(normal(0, prior_sd)),
               data(design.numbers(design.names()[0])).follows(normal(data(x) * beta, sigma)));
}

auto kilpisjarvi(const data_table auto& summers) {
  return density(
      [x = summers.numbers("x"), y = summers.numbers("y")](auto alpha, auto beta, auto sigma) {
        auto sum = normal(9.31290322580645, 100).log_density(alpha) + normal(0, 1.0 / 30).log_density(beta);
        for (Eigen::Index i = 0; i < y.size(); ++i)
          sum += normal(alpha + (beta * x[i]), sigma).log_density(y[i]);
        return sum;
      },
      real("alpha"), real("beta"), positive("sigma"));
}

auto arma(const data_table auto& series) {
  return density(
      [y = series.numbers("y")](auto mu, auto phi, auto theta, auto sigma) {
        auto sum = normal(0, 10).log_density(mu) + normal(0, 2).log_density(phi) +
                   normal(0, 2).log_density(theta) + cauchy(0, 2.5).log_density(sigma);
        auto error = y[0] - mu - (phi * mu);
        for (Eigen::Index t = 0; t < y.size(); ++t) {
          if (t > 0) error = y[t] - mu - (phi * y[t - 1]) - (theta * error);
          sum += normal(0, sigma).log_density(error);
        }
        return sum;
      },
      real("mu"), real("phi"), real("theta"), positive("sigma"));
}

}  // namespace posteriors
}  // namespace mixwell::test
