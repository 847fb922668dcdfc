// expect: nuts, hmc and mala need a gradient
#include <mixwell/kernel/nuts.hpp>
#include <mixwell/run/sampler.hpp>
#include <mixwell/target.hpp>

namespace mw = mixwell;

void on_doubles() {
  mw::sampler sampler{mw::density([](double x) { return -x * x; }, mw::real("x")), mw::nuts{}};
}
