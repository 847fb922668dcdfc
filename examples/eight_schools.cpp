// Eight schools (Rubin 1981): how much does coaching raise test scores, over all schools and in each?
#include <array>
#include <iostream>

#include <mixwell/io/report.hpp>
#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

int main() {
  const std::array y{28, 8, -3, 7, -1, 1, 18, 12};
  const std::array sigma{15, 10, 16, 11, 9, 11, 10, 18};
  const auto log_density = [&](auto mu, auto tau, const auto& eta) {
    return mw::normal(0, 5).log_density(mu) + mw::cauchy(0, 5).log_density(tau) +
           mw::normal(0, 1).log_density(eta) + mw::normal(mu + tau * eta.array(), sigma).log_density(y);
  };
  const auto target = mw::density(log_density, mw::real("mu"), mw::positive("tau"), mw::real("eta", 8));
  const auto fit = mw::sample(target, {.seed = 1});
  std::cout << fit.summary();
  mw::write_report(fit, "report.html");
}
