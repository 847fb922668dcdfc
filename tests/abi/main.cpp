// Units built for different instruction sets each run their own code, and each get the right answer.
#include <cmath>
#include <cstdlib>
#include <iostream>

#include "abi/unit.hpp"

namespace {

bool is_right(const unit_outcome& found) {
  std::cout << found.register_width << " doubles a register: mean " << found.mean << " +- "
            << found.standard_error << ", sd " << found.sd << '\n';
  // The sd of a normal sample is known better than its mean.
  const double allowed = 5 * found.standard_error;
  return allowed < 0.3 && std::abs(found.mean - 3) < allowed && std::abs(found.sd - 2) < allowed;
}

}  // namespace

int main() {
  const unit_outcome narrow = narrow_unit();
  const unit_outcome wide = wide_unit();
  const bool apart = narrow.register_width == 2 && wide.register_width > 2;
  return is_right(narrow) && is_right(wide) && apart ? EXIT_SUCCESS : EXIT_FAILURE;
}
