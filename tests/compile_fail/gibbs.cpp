// expect: this kernel needs a density
// expect: update and enumerate need a density
// expect: a conditional takes an index
// expect: must return one number
#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

void mismatches(mw::basic_generator<mw::lanes<1>>& random) {
  const auto x = mw::real("x", 2);
  auto target = mw::unknowns(x);
  mw::density_view<decltype(target), mw::lanes<1>> view(target, {});
  mw::random_walk{}.bind(view).step(view, random, mw::frozen_phase{});
  mw::enumerate(x).bind(view).step(view, random);
  mw::draw(x, mw::given(x), [](auto a, auto /*b*/, auto /*c*/) { return a; }).bind(view).step(view, random);
  mw::draw_each(x, mw::given(x), [](int /*i*/, auto all) { return all; }).bind(view).step(view, random);
}
