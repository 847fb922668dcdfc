// expect: a sampler's first argument is a target
// expect: this kernel cannot move this target
// expect: a sampler takes only diagnostics
// expect: a diagnostic can be named only once
// expect: never a float or int
// expect: must take one auto for each declared parameter
// expect: must take one argument for each declared parameter
// expect: It picks the kernel
// expect: a log density must return one number
// expect: the draws were not kept
// expect: this diagnostic was not named
#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

void mismatches(const mw::fit<mw::moments>& fit) {
  const auto f = [](auto x) { return -x * x; };
  const auto target = mw::density(f, mw::real("x"));
  mw::sampler no_target{f, mw::random_walk{}};
  mw::sampler no_reals{mw::custom_state(0, mw::observable("n", [](int n) { return n; })), mw::random_walk{}};
  mw::sampler two_kernels{target, mw::random_walk{}, mw::random_walk{}};
  mw::sampler twice{target, mw::random_walk{}, mw::moments{}, mw::moments{}};
  mw::density([](float x) { return -x * x; }, mw::real("x"));
  mw::density(f, mw::real("x"), mw::real("y"));
  mw::density([](double x) { return x; }, mw::real("x"), mw::real("y"));
  mw::sample(target, mw::random_walk{});
  const auto terms = mw::density([](const auto& x) { return (-x.cwiseAbs2()).eval(); }, mw::real("x", 3));
  mw::importance_sample(terms, mw::normal(0, 1));
  fit.draws("x");
  fit.get<mw::trace>();
}
