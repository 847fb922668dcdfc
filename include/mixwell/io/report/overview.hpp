// The ESS and R-hat of every quantity at a glance, for a table too long to read.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>

#include <mixwell/io/plot/panel.hpp>
#include <mixwell/run/summary.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::page {

/// A dot for each row, or for the worst of several neighbours. `worse` is 1 if high values are, or else -1.
[[nodiscard]] inline svg overview(const summary& table, const std::string& label,
                                  double (*measure)(const statistics&), double limit, double worse) {
  constexpr std::size_t most_dots = 2000;
  const std::size_t dots = std::min(most_dots, table.size());
  Eigen::VectorXd values(dots + 1);
  values[dots] = limit;
  for (std::size_t i = 0; i < dots; ++i) {
    double worst = undefined;
    for (std::size_t row = i * table.size() / dots; row < (i + 1) * table.size() / dots; ++row)
      worst = std::fmax(worst, worse * measure(table.begin()[row]));
    values[i] = worse * worst;
  }
  const plot_frame frame{label, 535, 180};
  const drawing::panel panel{
      drawing::box::inside(frame), {0, table.size() + 1.0, true}, drawing::axis::spanning(values).padded()};
  std::string fine;
  std::string doubtful;
  for (std::size_t i = 0; i < dots; ++i) {
    if (std::isnan(values[i])) continue;
    (worse * values[i] >= worse * limit ? doubtful : fine) +=
        panel.to('M', 1.0 + (1.0 * i * table.size() / dots), values[i]) + "h0";
  }
  return drawing::picture(
      frame, "Overview",
      drawing::stroked(fine, drawing::palette[0], 2.5, "stroke-linecap='round' opacity='.6'") +
          drawing::stroked(doubtful, drawing::alarm, 4, "stroke-linecap='round'") + panel.level(limit) +
          panel.x_axis("row of the summary") + panel.y_axis(label));
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::page
