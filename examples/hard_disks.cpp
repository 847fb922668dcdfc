// The pressure of hard disks that cover 30% of their box. The virial series gives PA/NkT = 2.06.
#include "hard_disks.hpp"

#include <iostream>

namespace mw = mixwell;
using hard_disks::box;

int main() {
  const auto target = mw::custom_state(box{}, mw::observable("PA/NkT", &box::pressure));
  std::cout << mw::sampler{target, mw::moves(box::disks, hard_disks::displace)}.run({.seed = 1}).summary();
}
