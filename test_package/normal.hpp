// The job that each way of getting mixwell must do: sample normal(10, 1), and find its mean.
#pragma once

#include <cmath>
#include <iostream>

#include <mixwell/mixwell.hpp>

inline auto normal_target() {
  return mixwell::density([](auto x) { return -(x - 10) * (x - 10) / 2; }, mixwell::real("x"));
}

/// Prints the summary, and returns the program's exit status.
int judge(const auto& fit) {
  const auto summary = fit.summary();
  std::cout << summary;
  const auto& x = summary["x"];
  return x.ess_bulk > 500 && std::abs(x.mean - 10) < 5 * x.mcse_mean ? 0 : 1;
}
