// expect: a proposal needs its density
// expect: independence needs distributions with both
// expect: a proposal's draw takes one argument for each parameter
// expect: would be wrong on a noisy density
// expect: a noisy density takes one argument for each parameter
// expect: cannot be a part of another
#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

struct only_draws {
  double draw(mw::generator& random) const { return random.normal(); }
};

struct exchanging {
  static int exchange_interval() { return 1; }
};

void mismatches() {
  const auto target = mw::density([](double x) { return -x * x; }, mw::real("x"));
  const auto step = [](auto x, auto& random) { return x + random.normal(); };
  mw::sampler no_density{target, mw::metropolis_hastings{step}};
  mw::independence no_weights{only_draws{}};
  mw::sampler no_generator{target, mw::metropolis_hastings{mw::symmetric{[](auto x) { return x; }}}};
  mw::sampler(mw::noisy_density(step, mw::real("x")), mw::slice{}).prepare();
  mw::noisy_density([](double x) { return x; }, mw::real("x"));
  mw::in_turn inner{exchanging{}};
}
