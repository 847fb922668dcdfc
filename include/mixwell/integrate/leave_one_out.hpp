// Leave-one-out cross-validation by Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry 2017).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/diagnostics/stored/ess.hpp>
#include <mixwell/diagnostics/stored/pareto.hpp>
#include <mixwell/run/fit.hpp>
#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A sum over the observations, with its standard error for new data of the same size.
struct loo_sum {
  double value = not_a_number;
  double se = not_a_number;
};

struct loo_observation {
  double elpd;                  ///< its log predictive density, given all the others
  double mcse;                  ///< of `elpd`
  double effective_parameters;  ///< how much higher that density is, given itself too
  pareto_shape tail;
};

struct loo_result {
  loo_sum elpd;
  loo_sum effective_parameters;
  double mcse = not_a_number;  ///< of `elpd.value`; NaN if any observation's weights are unreliable
  std::vector<loo_observation> pointwise;
  std::vector<std::string> warnings;

  template <class Traits>
  friend std::ostream& operator<<(std::basic_ostream<char, Traits>& out, const loo_result& loo) {
    out << detail::message(&std::fixed, std::setprecision(2), "elpd ", loo.elpd.value, " +- ", loo.elpd.se,
                           "; effective parameters ", loo.effective_parameters.value, " +- ",
                           loo.effective_parameters.se, "; Monte Carlo error ", loo.mcse, '\n');
    for (const std::string& warning : loo.warnings) out << "\nWarning: " << warning << '\n';
    return out;
  }
};

struct loo_options {
  Eigen::Index chains = 1;  ///< the rows are this many chains of equal length, one after another
  bool independent =
      false;  ///< whether the draws are known to be independent; otherwise their ESS is measured
};

namespace detail {

[[nodiscard]] loo_sum loo_total(std::size_t count, auto term) {
  const auto n = static_cast<double>(count);
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < count; ++i) sum += term(i);
  for (std::size_t i = 0; i < count; ++i) squares += square(term(i) - (sum / n));
  return {sum, std::sqrt(n * squares / (n - 1))};
}

template <class Real = double>
class loo_builder {
  using column = Eigen::Array<Real, Eigen::Dynamic, 1>;

 public:
  loo_builder(Eigen::Index draws, const loo_options& given) : options_(given) {
    require(given.chains >= 1 && draws >= given.chains && draws % given.chains == 0, "leave_one_out: ", draws,
            " draws cannot be ", given.chains, " chains of equal length");
  }

  void add(const column& log_likelihood) {
    require(log_likelihood.allFinite(), "leave_one_out: the log likelihood of observation ",
            result_.pointwise.size() + 1, " is NaN or infinite in some draw");
    const double efficiency = relative_efficiency(log_likelihood);
    column log_weights = -log_likelihood;
    const pareto_shape tail = pareto_smooth(log_weights, efficiency);
    log_weights -= log_sum(log_weights);
    const double elpd = log_sum(log_weights + log_likelihood);
    const double relative_variance =
        ((log_weights + log_likelihood - elpd).exp() - log_weights.exp()).square().sum() / efficiency;
    const double fitted = log_sum(log_likelihood) - std::log(static_cast<double>(log_likelihood.size()));
    result_.pointwise.push_back({elpd, std::sqrt(std::log1p(relative_variance)), fitted - elpd, tail});
  }

  [[nodiscard]] loo_result finish() {
    const std::vector<loo_observation>& all = result_.pointwise;
    require(!all.empty(), "leave_one_out: there are no observations");
    result_.elpd = loo_total(all.size(), [&](std::size_t i) { return all[i].elpd; });
    result_.effective_parameters =
        loo_total(all.size(), [&](std::size_t i) { return all[i].effective_parameters; });
    result_.mcse = std::sqrt(loo_total(all.size(), [&](std::size_t i) { return square(all[i].mcse); }).value);
    std::size_t doubtful = 0;
    std::size_t worst = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!all[i].tail.reliable() && (doubtful++ == 0 || all[i].tail.k > all[worst].tail.k)) worst = i;
    }
    if (doubtful > 0) {
      const pareto_shape& tail = all[worst].tail;
      result_.mcse = not_a_number;
      result_.warnings.push_back(message(
          "The estimate is unreliable for ", doubtful, " of ", all.size(), " observations. For observation ",
          worst + 1, ", ",
          tail.reason.empty() ? message(std::setprecision(2), "Pareto k is ", tail.k, ", above ", tail.limit)
                              : std::string(tail.reason),
          ". Take more draws, or refit without each of them."));
    }
    return result_;
  }

 private:
  [[nodiscard]] static double log_sum(const column& logs) {
    const double top = logs.maxCoeff();
    return top + std::log((logs - top).exp().sum());
  }

  /// 1 where the likelihood is constant or the chains are too short to tell.
  [[nodiscard]] double relative_efficiency(const column& log_likelihood) const {
    if (options_.independent) return 1;
    const column likelihood = (log_likelihood - log_likelihood.maxCoeff()).exp();
    const double ess = ess_mean(Eigen::Map<const matrix<Real>>(
        likelihood.data(), likelihood.size() / options_.chains, options_.chains));
    return ess > 0 ? ess / static_cast<double>(likelihood.size()) : 1;
  }

  loo_options options_;
  loo_result result_;
};

/// Throws unless the log densities agree up to the rounding of a run's incremental updates.
inline void require_same_log_density(double of_fit, double of_model, double magnitude) {
  require(
      std::abs(of_fit - of_model) <= 1e-8 + (1e-10 * magnitude),
      "leave_one_out: the fit is of another model or other data: at one of its states, its log density and "
      "this model's differ by ",
      of_model - of_fit);
}

/// Compares the log density that `fit` recorded with that of `evaluator`, if it recorded any.
template <lane_number T>
void require_fit_of_model(auto& evaluator, const names& parameters, const heap_array<matrix<double>>& draws,
                          const auto& fit) {
  heap_array<T> point(parameters.size());
  const auto evaluate = [&](const auto& get_scalar) {
    for (std::size_t k = 0; k < point.size(); ++k) point[k] = get_scalar(k);
    density_log log;
    const log_parts<T> parts = evaluator(std::as_const(point).data(), typename T::mask(true), log);
    return parts.prior.lane(0) + parts.likelihood.lane(0);
  };

  const run_record& record = fit.record();
  if (!record.reference_state.empty()) {
    const auto get_scalar = [&](std::size_t k) {
      const std::size_t index = fit.quantities().find_scalar(parameters.label(k));
      require(record.reference_state.size() == point.size() && index < point.size(),
              "leave_one_out: the fit is of a model with other parameters");
      return record.reference_state[index];
    };
    require_same_log_density(record.reference_log_density, evaluate(get_scalar),
                             std::abs(record.reference_log_density));
  } else if constexpr (requires { fit_access::contents(fit).kept()->statistic("lp"); }) {
    // A store's lp may be of a lambda that omits a constant, so only differences between draws are compared.
    const auto& stored = *fit_access::contents(fit).kept();
    if (stored.statistics().front() != "lp") return;
    const matrix<double> lp = stored.statistic("lp");
    const auto evaluate_draw = [&](Eigen::Index row) {
      return evaluate([&](std::size_t k) { return draws[k](row); });
    };
    const double first = evaluate_draw(0);
    for (Eigen::Index row = 0; row < lp.size(); row += 1 + (lp.size() / 64))
      require_same_log_density(lp(row) - lp(0), evaluate_draw(row) - first,
                               std::abs(lp(row)) + std::abs(lp(0)) + std::abs(first));
  }
}

}  // namespace detail

/// From the log likelihood with a row per posterior draw and a column per observation.
template <class Derived>
[[nodiscard]] loo_result leave_one_out(const Eigen::DenseBase<Derived>& log_likelihood,
                                       const loo_options& given = {}) {
  detail::loo_builder<> loo(log_likelihood.rows(), given);
  for (Eigen::Index i = 0; i < log_likelihood.cols(); ++i) loo.add(log_likelihood.col(i));
  return loo.finish();
}

/// For a `model` and a fit of it that kept its draws. Each element of the data is an observation.
/// A fit of other data is an error.
template <continuous_target Model, class Fit, lane_number T = lanes<narrow_width>>
[[nodiscard]] loo_result leave_one_out(const Model& model, const Fit& fit) {
  static_assert(
      requires { model.observations(); },
      "leave_one_out needs a model of statements; for a lambda, pass a matrix of log likelihoods");
  const names& parameters = model.space().names().all;
  detail::require(model.space().names().visible.size() == parameters.size(),
                  "leave_one_out needs the draws of every parameter, so none may be hidden");
  const detail::heap_array<matrix<double>> draws(
      parameters.size(), [&](std::size_t k) { return fit.draws(parameters.label(k)); });
  const auto count = static_cast<std::size_t>(draws[0].size());
  detail::loo_builder<> loo(draws[0].size(), {.chains = draws[0].cols()});

  typename Model::template evaluator<T> evaluator(model, {.slots = T::width, .chains = T::width});
  detail::require_fit_of_model<T>(evaluator, parameters, draws, fit);
  detail::heap_array<T> point(parameters.size());
  detail::heap_array<T> terms(model.observations());
  // As many observations at a time as fit in 256 MB.
  const std::size_t most = std::max<std::size_t>(1, (std::size_t{1} << 25) / count);
  for (std::size_t first = 0; first < terms.size(); first += most) {
    const std::size_t columns = std::min(most, terms.size() - first);
    matrix<double> log_likelihood(count + T::width, columns);
    for (std::size_t row = 0; row < count; row += T::width) {
      for (std::size_t k = 0; k < point.size(); ++k) {
        for (std::size_t lane = 0; lane < T::width; ++lane)
          point[k].set_lane(lane, draws[k].data()[std::min(row + lane, count - 1)]);
      }
      evaluator.pointwise(point.data(), typename T::mask(true), terms.data());
      for (std::size_t i = 0; i < columns; ++i) terms[first + i].store(&log_likelihood(row, i));
    }
    for (std::size_t i = 0; i < columns; ++i) loo.add(log_likelihood.col(i).head(count));
  }
  loo_result result = loo.finish();
  if (!fit.warnings().empty()) result.warnings.emplace_back("The fit has warnings, which apply here too.");
  return result;
}

/// How much better `a` predicts than `b`, from the same observations in the same order.
template <std::same_as<loo_result> Result>
[[nodiscard]] loo_sum elpd_difference(const Result& a, const Result& b) {
  detail::require(a.pointwise.size() == b.pointwise.size(), "elpd_difference: one result has ",
                  a.pointwise.size(), " observations and the other ", b.pointwise.size());
  return detail::loo_total(a.pointwise.size(),
                           [&](std::size_t i) { return a.pointwise[i].elpd - b.pointwise[i].elpd; });
}

}  // namespace mixwell::inline MIXWELL_ABI
