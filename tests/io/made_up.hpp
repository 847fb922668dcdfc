// Draws that come from no sampler, as text and as fits.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <mixwell/io/csv.hpp>

namespace mixwell::test {

[[nodiscard]] inline auto draws_in(const std::string& text, const table_format& format = {}) {
  std::istringstream in(text);
  return read_draws(in, format);
}

/// A tidy table of `x[1]`, `x[2]`, ...: standard normal AR(1) chains, with Stan's statistics. A draw is
/// divergent where `x[1]` is below -2.5.
[[nodiscard]] inline std::string autoregressive_table(int chains, int draws, int quantities,
                                                      double phi = 0.5) {
  std::mt19937_64 rng(1);
  std::normal_distribution<double> normal;
  std::string text = ".chain,lp__,accept_stat__,divergent__";
  for (int j = 1; j <= quantities; ++j) text += ",x[" + std::to_string(j) + ']';
  for (int chain = 1; chain <= chains; ++chain) {
    std::vector<double> x(quantities);
    for (int draw = 0; draw < draws; ++draw) {
      double lp = 0;
      for (double& each : x) {
        each = draw == 0 ? normal(rng) : (phi * each) + (std::sqrt(1 - (phi * phi)) * normal(rng));
        lp -= each * each / 2;
      }
      text += '\n' + std::to_string(chain);
      // Eight digits, as CmdStan writes.
      const auto add = [&](double value) {
        detail::append_number(text += ',', value, std::chars_format::general, 8);
      };
      for (const double fact : {lp, std::exp(lp / (4 * quantities)), x[0] < -2.5 ? 1.0 : 0.0}) add(fact);
      for (const double each : x) add(each);
    }
  }
  return text + '\n';
}

}  // namespace mixwell::test
