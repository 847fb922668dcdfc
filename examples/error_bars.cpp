// Plain Metropolis on a normal, and three ways to an honest error bar (after Radford Neal's FBM tutorial).
#include <cstdio>
#include <iostream>

#include <mixwell/mixwell.hpp>

#include "answers.hpp"

namespace mw = mixwell;

int main() {
  const auto x = mw::real("x");
  const mw::sampler sampler{mw::energy(pow(x - 10, 2) / 2), mw::random_walk{{.scale = 1, .adapt = false}},
                            mw::trace{}, mw::history{}};
  auto chain = sampler.start({.chains = 1, .warmup = 0, .seed = 1, .init = {{"x", 0}}});
  chain.draw(1000);
  const auto fit = chain.result();

  const auto& history = fit.get<mw::history>();
  std::puts("iteration      x  energy  proposed change");
  for (const int i : {1, 2, 5, 10, 20, 50, 1000})
    std::printf("%9d %6.2f %7.2f %16.2f\n", i, history.state("x")(i), history.energy()(i),
                history.energy_change()(i));
  std::printf("acceptance %.3f\n\n", fit.acceptance_rate());

  const auto settled = fit.over({.from = 51});
  const mw::lag_table lags = mw::correlogram(settled.draws("x"), 15);
  std::puts("lag  autocorrelation  cumulative");
  for (int lag = 1; lag <= 15; ++lag)
    std::printf("%3d %16.3f %11.2f\n", lag, lags.correlation[lag], lags.cumulative[lag]);

  const mw::statistics thinned = mw::summarize(fit.over(mw::iterations::parse("51:%15")).draws("x"));
  std::printf("\nstandard error of the mean\n  if the draws were independent  %.3f\n", lags.mcse[0]);
  std::printf("  from the autocorrelations      %.3f\n", lags.mcse[15]);
  std::printf("  from 19 batches of 50          %.3f\n",
              mw::batch_error(settled.draws("x"), {50, mw::batching::plain}).mcse);
  std::printf("  of every 15th draw             %.3f\n", thinned.mcse_mean);
  std::cout << "\nE sin x = " << settled.expectation(sin(x)) << '\n';

  // The same run goes on, with a kernel that tunes its own step.
  auto tuned = chain.continued_with(mw::random_walk{});
  tuned.draw(9000);
  const auto longer = tuned.result().over({.from = 51});
  answers exact;
  exact.compare("E x after 10,000 draws", longer.expectation("x"), 10);
  exact.compare("E sin x after 10,000 draws", longer.expectation(sin(x)), -0.329965);
  return exact.exit_status();
}
