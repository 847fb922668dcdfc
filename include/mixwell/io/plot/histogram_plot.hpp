// A histogram on the scale of a density, with the true one over it if that is known.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/io/plot/binning.hpp>
#include <mixwell/io/plot/panel.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// What a histogram may show beyond the draws.
struct histogram_extras {
  Eigen::MatrixXd weights = {};                ///< one for each draw, on any scale
  std::function<double(double)> density = {};  ///< normalised, and not its logarithm
};

namespace detail::drawing {

[[nodiscard]] inline std::string histogram_bars(const panel& at, const std::vector<double>& heights) {
  const std::string outline =
      at.bars(heights.size(), [&](std::size_t i) { return std::isnan(heights[i]) ? 0 : heights[i]; });
  return filled(outline, palette[0], 0.3) + stroked(outline, palette[0], 0.9);
}

}  // namespace detail::drawing

/// Of bins that are filled already, as by the diagnostic `histogram` or by importance sampling.
[[nodiscard]] inline svg histogram_plot(const histogram_bins& bins, const plot_frame& frame = {},
                                        const std::function<double(double)>& density = {}) {
  namespace drawing = detail::drawing;
  const drawing::box area = drawing::box::inside(frame);
  const drawing::axis x(bins.edge(0), bins.edge(bins.size()));
  const std::vector<double> heights = bins.density();
  const double tallest = bins.total() > 0 ? *std::ranges::max_element(heights) : 1;
  const auto points = static_cast<std::ptrdiff_t>(density ? area.width : 0);
  const auto place = [&](std::ptrdiff_t i) { return std::lerp(x.low(), x.high(), (i + 0.5) / points); };
  std::vector<double> curve(points);
  double top = tallest;
  for (std::ptrdiff_t i = 0; i < points; ++i) {
    curve[i] = density(place(i));
    // A pole of the density must not flatten the bars.
    top = std::max(top, std::min(curve[i], 2 * tallest));
  }
  const drawing::panel panel{area, x, {0, top > 0 ? 1.05 * top : 1}};
  std::string body = drawing::histogram_bars(panel, heights);
  if (density) {
    body +=
        drawing::stroked(panel.line(points, [&](std::ptrdiff_t i) { return std::pair(place(i), curve[i]); }),
                         drawing::palette[5], 1.6);
  }
  const double outside = (bins.underflow() + bins.overflow() + bins.undefined()) / bins.total();
  body += panel.remark(outside >= 5e-4 ? drawing::brief(100 * outside, outside < 0.1 ? 2 : 3) + "% not shown"
                                       : "");
  return drawing::picture(frame, "Histogram", body + panel.x_axis(frame.label) + panel.y_axis("density"));
}

/// Of all chains together.
[[nodiscard]] inline svg histogram_plot(const draws_ref& draws, const plot_frame& frame = {},
                                        const histogram_extras& extras = {}) {
  return histogram_plot(detail::drawing::binned(draws, extras.weights), frame, extras.density);
}

}  // namespace mixwell::inline MIXWELL_ABI
