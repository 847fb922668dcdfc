// Compares the examples' estimates with answers that are known, which makes each example a test.
#pragma once

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <string_view>

#include <mixwell/diagnostics/estimate.hpp>

class answers {
 public:
  /// An honest error bar misses by 4.5 standard errors about 7 times in a million.
  void compare(std::string_view what, const mixwell::chain_estimate& found, double known) {
    const bool agrees = std::abs(found.value - known) < 4.5 * found.mcse;
    std::cout << what << ": " << found << (agrees ? ", against " : ", WHICH MISSES ") << known << '\n';
    all_agree_ = all_agree_ && agrees;
  }
  /// For independent draws.
  void compare(std::string_view what, double value, double mcse, double known) {
    compare(what, {.value = value, .mcse = mcse, .reason = {}}, known);
  }

  [[nodiscard]] int exit_status() const { return all_agree_ ? EXIT_SUCCESS : EXIT_FAILURE; }

 private:
  bool all_agree_ = true;
};
