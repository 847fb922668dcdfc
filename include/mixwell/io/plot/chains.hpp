// Which chains a plot draws one by one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/io/plot/panel.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::drawing {

/// As many as there are colours. Of more, those evenly spaced by their means, so a stray one is among them.
[[nodiscard]] inline std::vector<Eigen::Index> shown_chains(const draws_ref& draws) {
  require(draws.size() > 0, "there are no draws to plot");
  std::vector<std::pair<double, Eigen::Index>> by_mean;
  for (Eigen::Index chain = 0; chain < draws.cols(); ++chain) {
    double sum = 0;
    for (Eigen::Index i = 0; i < draws.rows() && draws.cols() > std::ssize(palette); ++i)
      sum += draws(i, chain);
    by_mean.emplace_back(std::isnan(sum) ? HUGE_VAL : sum, chain);
  }
  std::ranges::sort(by_mean);
  std::vector<Eigen::Index> shown(std::min(palette.size(), by_mean.size()));
  for (std::size_t i = 1; i <= shown.size(); ++i)
    shown[i - 1] =
        by_mean[(i - 1) * (by_mean.size() - 1) / std::max<std::size_t>(1, shown.size() - 1)].second;
  return shown;
}

[[nodiscard]] inline std::string chains_left_out(const draws_ref& draws) {
  return draws.cols() > std::ssize(palette) ? message(palette.size(), " of ", draws.cols(), " chains") : "";
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::drawing
