// Default `sample` on generated and real models whose units are changed at random, as auto lambdas, double
// lambdas and formulas. The argument scales the number of runs; a second one selects the rows that contain
// it.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/generated_models.hpp"
#include "support/reference_models.hpp"

namespace mw = mixwell;
using mw::test::generated_model;
using mw::test::model_family;
using mw::test::outcome_counts;
using mw::test::reference_summary;
using fit_type = mw::fit<mw::trace>;

namespace {

/// The first leaves the units as they are.
constexpr std::array<mw::test::unit_changes, 5> changes{
    {{}, {.rescale = true}, {.shift = true}, {.rescale = true, .shift = true}, {true, true, true}}};
constexpr int data_set_count = 3;

/// The time limit only ends runs that cannot converge, which count as warned.
mw::options get_options(int seed) {
  return {.seed = seed, .threads = 1, .time_limit = std::chrono::seconds(30)};
}

class study {
 public:
  study(double run_factor, std::string filter) : run_factor_(run_factor), filter_(std::move(filter)) {
    std::puts(
        "| Model | Form | Runs | Right | Warned | Thrown | Silently wrong | Root mean square z | Cost of "
        "other "
        "units |\n|---|---|--:|--:|--:|--:|--:|--:|--:|");
  }

  /// `run(index, counts, cost)` makes one run, in the units `changes[index % 5]`, and returns what was amiss.
  void add_row(const std::string& name, const char* form, int run_count, bool is_unimodal,
               const std::function<std::string(int, outcome_counts&, double&)>& run) {
    if (!(name + ' ' + form).contains(filter_)) return;
    outcome_counts counts;
    std::array<double, changes.size()> log_costs{};
    const int repeat_count = std::max(1, static_cast<int>(run_factor_ * run_count) / 5);
    for (int index = 0; index < 5 * repeat_count; ++index) {
      double cost = 1;
      const std::string failure = run(index, counts, cost);
      if (!failure.empty())
        std::fprintf(stderr, "%s, %s, run %d %s\n", name.c_str(), form, index, failure.c_str());
      log_costs.at(index % 5) += std::log(cost) / repeat_count;
    }
    print_row(name + " | " + form, counts);
    std::printf(" %.2f |\n",
                std::exp(*std::max_element(log_costs.begin() + 1, log_costs.end()) - log_costs[0]));
    std::fflush(stdout);
    all_ += counts;
    if (is_unimodal) unimodal_ += counts;
  }

  /// Returns whether the study has passed.
  [[nodiscard]] bool finish() const {
    print_row("Unimodal | all", unimodal_);
    std::puts(" |");
    print_row("All | all", all_);
    std::puts(" |");
    return all_.thrown == 0 && all_.wrong <= all_.get_max_wrong() &&
           50 * unimodal_.warned <= unimodal_.get_run_count();
  }

 private:
  static void print_row(const std::string& heading, const outcome_counts& counts) {
    std::printf("| %s | %d | %d | %d | %d | %d | %.2f |", heading.c_str(), counts.get_run_count(),
                counts.right, counts.warned, counts.thrown, counts.wrong,
                std::sqrt(counts.squared_z_sum / counts.comparison_count));
  }

  double run_factor_;
  std::string filter_;
  outcome_counts all_, unimodal_;
};

double count_calls(const fit_type& fit) {
  return static_cast<double>(fit.record().warmup_log.calls + fit.record().log.calls);
}

fit_type sample_auto(const generated_model& model, const mw::options& options) {
  return mw::sample(model.make_target(model), options);
}

fit_type sample_double(const generated_model& model, const mw::options& options) {
  return mw::sample(model.make_target(mw::test::get_scalar_density(model)), options);
}

/// A model without groups has one, whose effect is multiplied by 0.
template <model_family Family>
fit_type sample_formula(const generated_model& model, const mw::options& options) {
  const auto beta = mw::real("beta", model.x.cols());
  const auto spread = mw::positive("spread");
  const auto tau = mw::positive("tau");
  const auto z = mw::real("z", model.group_count);
  const auto eta = mw::data(model.x) * beta + (model.group_count > 1 ? 1.0 : 0.0) * tau * z[model.group];
  const auto likelihood = [&] {
    if constexpr (Family == model_family::linear) return mw::normal(eta, spread);
    if constexpr (Family == model_family::logistic) return mw::bernoulli_logit(eta);
    if constexpr (Family == model_family::poisson) return mw::poisson_log(eta);
  };
  return mw::sample(mw::model(spread.follows(mw::lognormal(std::log(model.y_unit), 1)),
                              tau.follows(mw::gamma(2, 2 / model.y_unit)), z.follows(mw::normal(0, 1)),
                              mw::data(model.y).follows(likelihood())),
                    options);
}

/// The reference is a long run on the standardised model.
void add_generated(study& table, model_family family,
                   fit_type (*sample_as_formula)(const generated_model&, const mw::options&)) {
  const auto number = static_cast<int>(family);
  const bool is_hierarchical =
      family == model_family::hierarchical_linear || family == model_family::hierarchical_poisson;
  std::map<int, std::vector<reference_summary>> references;
  const auto add_form = [&](const char* form, int run_count, auto sample, int max_group_count) {
    table.add_row(
        std::string(mw::test::model_family_names.at(number)), form, run_count,
        family != model_family::mixture, [&](int index, outcome_counts& counts, double& cost) {
          const int data_seed = (1000 * number) + (10 * max_group_count) + (index / 5 % data_set_count);
          const generated_model standard = mw::test::generate_model(family, data_seed, max_group_count);
          if (!references.contains(data_seed)) {
            const fit_type fit =
                sample_auto(standard, {.ess = 30'000, .seed = 1'000'000 + data_seed, .threads = 1});
            references[data_seed] = mw::test::summarize_reference(get_standardised_draws(standard, fit));
          }
          const int seed = (10'000 * number) + (1000 * form[0]) + index;
          const generated_model model = change_units(standard, changes.at(index % 5), seed);
          const auto run = [&] {
            fit_type fit = sample(model, get_options(seed));
            cost = count_calls(fit);
            return fit;
          };
          return counts.record(
              run, [&](const fit_type& fit) { return get_standardised_draws(model, fit); },
              references[data_seed]);
        });
  };
  add_form("auto", 90, sample_auto, 50);
  // Without a gradient, 50 groups take a million calls in any units.
  add_form("double", is_hierarchical ? 30 : 60, sample_double, is_hierarchical ? 8 : 50);
  if (sample_as_formula != nullptr) add_form("formula", 90, sample_as_formula, 50);
}

/// The unconstrained coordinates are `map` × x. Up to five are mixed, as an intercept and its covariates are.
void add_reference(study& table, const mw::test::reference_model& model, bool is_unimodal = true) {
  const auto add_form = [&](const char* form, auto make_density) {
    table.add_row(model.name, form, 15, is_unimodal, [&](int index, outcome_counts& counts, double& cost) {
      const int seed = (1000 * static_cast<int>(model.dimension)) + index;
      Eigen::MatrixXd map = Eigen::MatrixXd::Identity(model.dimension, model.dimension);
      const Eigen::Index size = std::min<Eigen::Index>(5, model.dimension);
      map.topLeftCorner(size, size) = mw::test::draw_unit_change(size, changes.at(index % 5), seed);
      const auto run = [&] {
        fit_type fit =
            mw::sample(mw::density(make_density(map), mw::real("x", model.dimension)), get_options(seed));
        cost = count_calls(fit);
        return fit;
      };
      const auto get_draws = [&](const fit_type& fit) {
        std::vector<Eigen::MatrixXd> x(model.dimension);
        for (std::size_t k = 0; k < x.size(); ++k) x[k] = fit.draws(fit.quantities().label(k));
        std::vector draws(model.expected.size(), x[0]);
        Eigen::VectorXd point(model.dimension);
        for (Eigen::Index i = 0; i < x[0].size(); ++i) {
          for (Eigen::Index k = 0; k < point.size(); ++k) point[k] = x[k](i);
          const Eigen::VectorXd values = model.constrain(map * point);
          for (Eigen::Index k = 0; k < values.size(); ++k) draws[k](i) = values[k];
        }
        return draws;
      };
      return counts.record(run, get_draws, model.expected);
    });
  };
  add_form("with a gradient", [&](const Eigen::MatrixXd& map) {
    return mw::with_gradient([&](const Eigen::VectorXd& x) {
      Eigen::VectorXd gradient(x.size());
      const double value = model.log_density(map * x, gradient.data());
      return std::pair{value, Eigen::VectorXd(map.transpose() * gradient)};
    });
  });
  if (model.dimension > 10) return;
  add_form("double", [&](const Eigen::MatrixXd& map) {
    return [&](const Eigen::VectorXd& x) { return model.log_density(map * x, nullptr); };
  });
}

void add_references(study& table) {
  namespace models = mw::test::posteriors;
  const auto add = [&](const std::string& name, auto make, bool is_unimodal = true,
                       const char* file = "data.csv") {
    if (const auto directory = mw::test::data_file("posteriors/" + name))
      add_reference(table,
                    mw::test::make_reference_model(*directory, make(mw::test::read_table(*directory / file))),
                    is_unimodal);
  };
  add("eight_schools", [](const auto& data) { return models::eight_schools(data); });
  add("kidiq", [](const auto& data) { return models::kidiq(data); });
  add("ark", [](const auto& data) { return models::ark(data); });
  add("diamonds", [](const auto& data) { return models::diamonds(data); });
  add("wells", [](const auto& data) { return models::wells(data); });
  add("radon", [](const auto& data) { return models::radon(data); });
  add("garch", [](const auto& data) { return models::garch(data); });
  add("gp_poisson", [](const auto& data) { return models::gp_poisson(data); });
  add("kilpisjarvi", [](const auto& data) { return models::kilpisjarvi(data); });
  for (const std::string name : {"earnings", "mesquite", "nes", "sblrc"}) {
    add(
        name, [&](const auto& data) { return models::linear_regression(data, name == "sblrc" ? 10 : 1e100); },
        true, "design.csv");
  }
  // These have minor modes.
  add("arma", [](const auto& data) { return models::arma(data); }, false);
  add("gauss_mix", [](const auto& data) { return models::gauss_mix(data); }, false);
  add("hmm", [](const auto& data) { return models::hmm(data); }, false);
  add("lotka_volterra", [](const auto& data) { return models::lotka_volterra(data, 8); }, false);
}

}  // namespace

int main(int argc, char** argv) {
  study table(argc > 1 ? std::stod(argv[1]) : 1, argc > 2 ? argv[2] : "");
  using enum model_family;
  for (const model_family family : {linear, hierarchical_linear})
    add_generated(table, family, sample_formula<linear>);
  for (const model_family family : {poisson, hierarchical_poisson})
    add_generated(table, family, sample_formula<poisson>);
  add_generated(table, logistic, sample_formula<logistic>);
  for (const model_family family : {robust, negative_binomial, weibull, mixture})
    add_generated(table, family, nullptr);
  add_references(table);
  return table.finish() ? 0 : 1;
}
