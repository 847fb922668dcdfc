// The lifetime of a radioactive source, from the counts in each minute of decay.csv.
#include <iostream>

#include <mixwell/io/csv.hpp>
#include <mixwell/io/report.hpp>
#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

int main() {
  const auto data = mw::read_table("decay.csv");
  const Eigen::VectorXd minute = data["minute"];
  const Eigen::VectorXd count = data["count"];

  const auto log_density = [&](auto rate, auto lifetime, auto background) {
    auto lp = mw::exponential(0.01).log_density(rate) + mw::lognormal(2, 1).log_density(lifetime) +
              mw::exponential(0.1).log_density(background);
    for (Eigen::Index i = 0; i < count.size(); ++i)
      lp += mw::poisson(rate * exp(-minute[i] / lifetime) + background).log_density(count[i]);
    return lp;
  };
  const auto target =
      mw::density(log_density, mw::positive("rate"), mw::positive("lifetime"), mw::positive("background"));

  const auto fit = mw::sample(target, {.seed = 1});
  std::cout << fit.summary();

  const auto half_life = [](double lifetime) { return lifetime * mw::log(2); };
  std::cout << "\nHalf-life: " << fit.expectation(half_life, "lifetime") << '\n';
  const Eigen::MatrixXd lifetimes = fit.draws("lifetime");  // a row per draw, a column per chain
  const auto interval = mw::highest_density_interval(lifetimes, 0.9);
  std::cout << "90% of the lifetime's posterior: " << interval.low << " to " << interval.high << '\n';

  mw::write_csv(fit, "decay-draws.csv");
  mw::write_report(fit, "decay.html");
}
