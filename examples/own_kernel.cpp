// A kernel of one's own: a jump between two mirrored modes, which a random walk would never cross.
#include <iostream>

#include <mixwell/mixwell.hpp>

#include "answers.hpp"

namespace mw = mixwell;

struct mirror {
  static constexpr const char* name = "mirror";

  auto step(auto& view, auto& random) const {
    view.proposal()[0] = -view.position()[0];
    return mw::metropolis(view, random);
  }
};

int main() {
  // Modes at -20 and 20, with weights 1 and 3.
  const auto target = mw::density(
      [](auto x) { return mw::log_sum_exp(-square(x + 20) / 2, mw::log(3) - square(x - 20) / 2); },
      mw::real("x"));

  const mw::sampler sampler{target, mw::at_random{{9, 1}, mw::random_walk{}, mirror{}}};
  const auto fit = sampler.run({.draws = 10'000, .seed = 1});
  std::cout << fit.summary();

  answers exact;
  exact.compare("Mean", fit.expectation("x"), 10);
  return exact.exit_status();
}
