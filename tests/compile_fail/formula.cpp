#include <mixwell/formula.hpp>

namespace mw = mixwell;

int main() {
  const auto x = mw::real("x");
  const auto v = mw::real("v", 2);

  // expect: so it cannot decide an if: use select
  if (x > 0) return 1;

  // expect: is not a power in C++: write pow(x, 2)
  (void)((x - 10) ^ 2);

  // expect: an index must be data
  (void)mw::energy(at(v, x));

  // expect: a matrix of data can only multiply a vector
  (void)mw::energy(mw::data(Eigen::Matrix2d::Ones()) + v);

  // expect: could be prior or likelihood
  (void)mw::model((mw::data(1) - x).follows(mw::normal(0, 1)));

  // expect: must have auto arguments
  (void)mw::each([](double value) { return value; }, x);
}
