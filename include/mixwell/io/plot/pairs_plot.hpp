// Each quantity against each other, with the divergent transitions marked.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include <mixwell/io/plot/histogram_plot.hpp>
#include <mixwell/io/run_view.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail::drawing {

/// At most `most` of the indices below `count`, evenly spaced.
[[nodiscard]] inline std::vector<Eigen::Index> evenly(Eigen::Index count, Eigen::Index most) {
  std::vector<Eigen::Index> chosen(std::min(count, most));
  for (Eigen::Index i = 0; i < std::ssize(chosen); ++i) chosen[i] = i * count / std::ssize(chosen);
  return chosen;
}

/// One path has one opacity however its dots overlap, so crowding shows only across several.
[[nodiscard]] inline std::string dots(const panel& at, const Eigen::MatrixXd& x, const Eigen::MatrixXd& y,
                                      const std::vector<Eigen::Index>& chosen, const char* colour,
                                      double size, const char* style) {
  std::vector<std::string> layers(std::min<std::size_t>(8, chosen.size()));
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Eigen::Index k = chosen[i];
    const bool inside =
        x(k) >= at.x.low() && x(k) <= at.x.high() && y(k) >= at.y.low() && y(k) <= at.y.high();
    if (inside) layers[i % layers.size()] += at.to('M', x(k), y(k)) + "h0";
  }
  std::string all = message("<g stroke-linecap='round' ", style, '>');
  for (const std::string& layer : layers) all += stroked(layer, colour, size);
  return all + "</g>";
}

/// The range of a histogram, widened to the draws that are `marked`.
[[nodiscard]] inline axis holding(const histogram_bins& bins, const Eigen::MatrixXd& draws,
                                  const std::vector<Eigen::Index>& marked) {
  double low = bins.edge(0);
  double high = bins.edge(bins.size());
  for (const Eigen::Index i : marked) {
    if (!std::isfinite(draws(i))) continue;
    low = std::min(low, draws(i));
    high = std::max(high, draws(i));
  }
  return axis(low, high).padded();
}

}  // namespace detail::drawing

/// Histograms on the diagonal, and below it up to 2000 draws and 500 divergences. `cell` is in pixels.
[[nodiscard]] inline svg pairs_plot(const run_view& run, const std::vector<std::string>& labels,
                                    int cell = 160) {
  namespace drawing = detail::drawing;
  const int count = static_cast<int>(labels.size());
  detail::require(count >= 2 && count <= 12, "pairs_plot: name from 2 to 12 quantities, got ", labels.size());
  detail::require(cell >= 60 && cell <= 800, "pairs_plot: a cell must be from 60 to 800 pixels, got ", cell);
  const plot_frame frame{{}, 66 + (count * cell), 42 + (count * cell)};

  const Eigen::MatrixXd diverging =
      run.has_statistic("diverging") ? run.statistic("diverging") : Eigen::MatrixXd();
  std::vector<Eigen::Index> divergent;
  for (Eigen::Index i = 0; i < diverging.size(); ++i) {
    if (diverging(i) > 0) divergent.push_back(i);
  }
  std::vector<Eigen::Index> marked = drawing::evenly(std::ssize(divergent), 500);
  for (Eigen::Index& each : marked) each = divergent[each];

  std::vector<Eigen::MatrixXd> draws;
  std::vector<drawing::axis> axes;
  std::string body;
  for (int row = 0; row < count; ++row) {
    draws.push_back(run.draws(labels[row]));
    const histogram_bins bins = drawing::binned(draws[row], Eigen::MatrixXd());
    axes.push_back(drawing::holding(bins, draws[row], marked));
    const std::vector<Eigen::Index> plain = drawing::evenly(draws[row].size(), 2000);
    for (int column = 0; column <= row; ++column) {
      const drawing::panel panel{
          {56.0 + (column * cell), 16.0 + (row * cell), cell - 12.0, cell - 12.0}, axes[column], axes[row]};
      const drawing::box& area = panel.area;
      body += drawing::filled(
          detail::message('M', area.left, ' ', area.top, 'h', area.width, 'v', area.height, 'H', area.left),
          "#f4f6f8", 1);
      if (column < row) {
        body += drawing::dots(panel, draws[column], draws[row], plain, drawing::palette[0], 2.4,
                              "stroke-opacity='.3'");
        body +=
            drawing::dots(panel, draws[column], draws[row], marked, drawing::alarm, 4, "class='divergent'");
      } else {
        const std::vector<double> heights = bins.density();
        const double left = panel.across(bins.edge(0));
        const drawing::box span{left, area.top, panel.across(bins.edge(bins.size())) - left, area.height};
        body += drawing::histogram_bars(
            {span, panel.x, {0, std::max(1e-299, 1.2 * *std::ranges::max_element(heights))}}, heights);
        body += drawing::text_at(area.left + 4, area.top + 12, labels[row], "start", cell / 7);
      }
      if (column == 0 && row > 0) body += panel.y_axis(labels[row]);
      if (row == count - 1) body += panel.x_axis(labels[column]);
    }
  }
  if (!divergent.empty()) {
    const std::string some = marked.size() < divergent.size() ? detail::message(marked.size(), " of ") : "";
    body += drawing::stroked(detail::message('M', 62 + cell, " 24h0"), drawing::alarm, 5,
                             "stroke-linecap='round'");
    body += drawing::text_at(70 + cell, 28, detail::message(some, divergent.size(), " divergent"), "start");
  }
  return drawing::picture(frame, "Pairs", body);
}

}  // namespace mixwell::inline MIXWELL_ABI
