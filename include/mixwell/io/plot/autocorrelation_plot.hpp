// Autocorrelation against lag.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include <mixwell/diagnostics/stored/correlogram.hpp>
#include <mixwell/diagnostics/stored/ess.hpp>
#include <mixwell/io/plot/panel.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Of all chains together. If `max_lag` is 0, it goes to three autocorrelation times, and at least to 20.
[[nodiscard]] inline svg autocorrelation_plot(const draws_ref& draws, const plot_frame& frame = {},
                                              Eigen::Index max_lag = 0) {
  namespace drawing = detail::drawing;
  detail::require(draws.size() > 0, "there are no draws to plot");
  const drawing::box area = drawing::box::inside(frame);
  if (max_lag == 0) {
    const double wanted = std::fmax(20, 3 * static_cast<double>(draws.size()) / ess_mean(draws));
    max_lag = static_cast<Eigen::Index>(std::min(wanted, draws.rows() / 2.0));
  }
  const lag_table lags = correlogram(draws, max_lag);
  double least = -0.1;
  for (Eigen::Index lag = 0; lag <= max_lag; ++lag) least = std::min(least, lags.correlation[lag]);
  const drawing::panel panel{area, {-0.03 * max_lag, static_cast<double>(max_lag), true}, {least, 1}};

  std::string body;
  if (std::isnan(lags.correlation[0])) {
    body = panel.remark(lags.reason);
  } else if (max_lag <= area.width / 3) {
    std::string stems;
    for (Eigen::Index lag = 0; lag <= max_lag; ++lag)
      stems += panel.to('M', lag, 0) + 'V' + drawing::px(panel.down(lags.correlation[lag]));
    body = drawing::stroked(stems, drawing::palette[0], std::min(3.0, 0.55 * area.width / (max_lag + 1)));
  } else {
    const Eigen::Index points = std::min(max_lag, static_cast<Eigen::Index>(area.width));
    const std::string curve = panel.line(points + 1, [&](Eigen::Index i) {
      const Eigen::Index lag = i * max_lag / points;
      return std::pair(static_cast<double>(lag), lags.correlation[lag]);
    });
    body =
        drawing::filled(curve + panel.to('L', max_lag, 0) + panel.to('L', 0, 0), drawing::palette[0], 0.3) +
        drawing::stroked(curve, drawing::palette[0], 1.1);
  }
  return drawing::picture(frame, "Autocorrelation",
                          body + panel.level(0) + panel.x_axis("lag") + panel.y_axis("autocorrelation"));
}

}  // namespace mixwell::inline MIXWELL_ABI
