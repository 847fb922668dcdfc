// mixwell's side of the race for effective samples per second, on one thread.
#include <ctime>
#include <filesystem>
#include <iostream>
#include <string>

#include <mixwell/mixwell.hpp>

#include "report.hpp"
#include "support/posteriors.hpp"

namespace mw = mixwell;

namespace models {

using mw::test::posteriors::eight_schools, mw::test::posteriors::kidiq;

/// In the variance, as densities.py has it. The shared model takes a square root, as Stan's does.
auto garch(const mw::test::posteriors::data_table auto& series) {
  const auto rest = [](auto /*mu*/, auto /*alpha0*/, auto alpha1, auto share) {
    return share * (1 - alpha1);
  };
  return mw::density(
      [y = series.numbers("y"), rest](auto mu, auto alpha0, auto alpha1, auto share) {
        const auto beta1 = rest(mu, alpha0, alpha1, share);
        decltype(mu) variance = 0.25;
        decltype(mu) sum = 0;
        for (const double each : y) {
          const auto squared = mw::square(each - mu);
          sum += mw::log(variance) + (squared / variance);
          variance = alpha0 + (alpha1 * squared) + (beta1 * variance);
        }
        return mw::log(1 - alpha1) - (sum / 2);
      },
      mw::real("mu"), mw::positive("alpha0"), mw::bounded("alpha1", 0, 1),
      mw::bounded("share", 0, 1).hidden(), mw::derived("beta1", rest));
}

}  // namespace models

int main(int count, char** arguments) {
  if (count != 5) return std::cerr << "usage: " << arguments[0] << " FOLDER SEEDS ESS SAMPLER\n", 2;
  const std::filesystem::path folder = arguments[1];
  const auto data = mw::test::read_table(folder / "data.csv");
  const auto labels = mw::test::read_table(folder / "reference.csv").text("name");
  for (int seed = 1; seed <= std::stoi(arguments[2]); ++seed) {
    const mw::options options{.ess = std::stod(arguments[3]), .seed = seed, .threads = 1};
    const std::clock_t begin = std::clock();
    const auto target = models::MIXWELL_MODEL(data);
    const auto fit = std::string(arguments[4]) == "ensemble"
                         ? mw::sampler{target, mw::ensemble{}}.run(options)
                         : mw::sample(target, options);
    bench::report_run(fit, labels, static_cast<double>(std::clock() - begin) / CLOCKS_PER_SEC);
  }
}
