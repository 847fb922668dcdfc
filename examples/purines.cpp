// The share of purines among the bases of a sequence: the prior by rejection and by importance sampling, and
// the posterior by Metropolis with a window of the user's own.
#include <cmath>
#include <iostream>

#include <mixwell/mixwell.hpp>

#include "answers.hpp"

namespace mw = mixwell;

int main() {
  answers exact;
  const auto share = mw::bounded("theta", 0, 1);
  // It falls from 10/3 to zero at 0.3, close to the truth, and so splits the posterior in two.
  const auto jumpy = [](auto t) { return log(max(10. / 3 - 100 * t / 9, (100 * t - 30) / 49)); };

  const auto draw_prior = [&](const char* name, auto log_prior, double bound, double mean) {
    const auto prior = mw::density(log_prior, share);
    const mw::direct_options options{.seed = 1, .histograms = {{"theta", {0, 1, 10}}}};
    const auto accepted = mw::rejection_sample(prior, mw::uniform(0, 1), std::log(bound), options);
    const auto weighted = mw::importance_sample(prior, mw::uniform(0, 1), options);
    std::cout << name << ", by rejection: " << accepted << '\n' << name << ", by importance: " << weighted;
    exact.compare("Mean by rejection", accepted.mean(), accepted.mcse(), mean);
    exact.compare("Mean by importance", weighted.mean(), weighted.mcse(), mean);
    std::cout << '\n';
  };
  draw_prior("Uniform prior", [](auto /*theta*/) { return 0.0; }, 1, 0.5);
  draw_prior("Jumpy prior", jumpy, 10. / 3, 0.433333);

  const auto log_likelihood = [](auto theta) { return 20 * log(theta) + 50 * log(1 - theta); };
  const auto target = mw::density(jumpy, log_likelihood, share);

  const mw::symmetric window{[](auto theta, auto& random) { return theta + 0.2 * random.uniform() - 0.1; }};
  const mw::sampler sampler{target, mw::metropolis_hastings{window}, mw::ess{}, mw::histogram{0, 0.5, 25}};
  const auto fit = sampler.run({.warmup = 10'000, .draws = 50'000, .seed = 1});
  std::cout << "Posterior: " << fit.summary() << '\n' << fit.get<mw::histogram>()["theta"];
  exact.compare("Mean", fit.expectation("theta"), 0.247963);
  return exact.exit_status();
}
