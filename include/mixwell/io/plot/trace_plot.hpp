// Draws against time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/io/plot/chains.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail::drawing {

/// Cuts chains into even stretches, and keeps the range of the finite draws in each.
struct stretches {
  Eigen::Index rows, points, left_out = 0;
  std::vector<double> lows, highs;

  stretches(Eigen::Index length, Eigen::Index count)
      : rows(length), points(count), lows(count, HUGE_VAL), highs(count, -HUGE_VAL) {}

  [[nodiscard]] Eigen::Index begin(Eigen::Index point) const { return point * rows / points; }
  [[nodiscard]] double middle(Eigen::Index point) const {
    return (begin(point) + begin(point + 1) - 1) / 2.0;
  }

  /// Returns the chain's mean in each stretch.
  std::vector<double> add(const draws_ref& draws, Eigen::Index chain) {
    std::vector<double> means(points);
    for (Eigen::Index point = 0; point < points; ++point) {
      double count = 0;
      for (Eigen::Index i = begin(point), end = begin(point + 1); i < end; ++i) {
        const double value = draws(i, chain);
        left_out += std::isfinite(value) ? 0 : 1;
        if (!std::isfinite(value)) continue;
        lows[point] = std::min(lows[point], value);
        highs[point] = std::max(highs[point], value);
        means[point] += value;
        ++count;
      }
      means[point] /= count;
    }
    return means;
  }
};

}  // namespace detail::drawing

/// A line for each chain, whose rows are iterations `first`, `first + step`, ... Chains too long for the
/// width are cut into stretches: the lines are their means, and a band spans all draws, so no excursion is
/// lost.
[[nodiscard]] inline svg trace_plot(const draws_ref& draws, const plot_frame& frame = {},
                                    std::int64_t first = 1, std::int64_t step = 1) {
  namespace drawing = detail::drawing;
  const std::vector<Eigen::Index> shown = drawing::shown_chains(draws);
  const drawing::box area = drawing::box::inside(frame);
  const Eigen::Index rows = draws.rows();
  const auto time = [&](double row) {
    return static_cast<double>(first) + (row * static_cast<double>(step));
  };
  const drawing::panel panel{
      area, {first == 1 ? 0 : time(0), time(rows - 1), true}, drawing::axis::spanning(draws).padded()};
  const bool each_draw = rows <= std::max(1000.0, 3 * area.width);
  const Eigen::Index points = each_draw ? rows : static_cast<Eigen::Index>(area.width / 2);

  drawing::stretches cut(rows, points);
  const auto middle = [&](Eigen::Index point) { return time(cut.middle(point)); };
  std::vector<std::string> lines(shown.size());
  for (Eigen::Index chain = 0; chain < draws.cols(); ++chain) {
    const std::vector<double> means = cut.add(draws, chain);
    if (const auto place = std::ranges::find(shown, chain); place != shown.end()) {
      lines[place - shown.begin()] =
          panel.line(points, [&](Eigen::Index i) { return std::pair(middle(i), means[i]); });
    }
  }

  std::string body;
  std::string remark = drawing::chains_left_out(draws);
  const auto add_remark = [&](const std::string& more) { remark += (remark.empty() ? "" : "; ") + more; };
  if (!each_draw || !remark.empty()) {
    std::string band;
    for (Eigen::Index i = 0; i < points; ++i) {
      if (cut.lows[i] <= cut.highs[i])
        band += panel.to('M', middle(i), cut.lows[i]) + 'V' + drawing::px(panel.down(cut.highs[i]));
    }
    body += drawing::stroked(band, "#dfe3e8", (area.width / points) + 0.6);
  }
  if (!each_draw) add_remark(detail::message("means of ", (rows + (points / 2)) / points, ", and range"));
  if (cut.left_out > 0) add_remark(detail::message(cut.left_out, " not finite"));
  const double width = rows <= 200 ? 1.2 : 0.7;
  for (std::size_t i = 0; i < lines.size(); ++i)
    body += drawing::stroked(
        lines[i], drawing::palette[i], width,
        lines.size() > 1 ? "stroke-linecap='round' opacity='.75'" : "stroke-linecap='round'");
  return drawing::picture(
      frame, "Trace", body + panel.x_axis("iteration") + panel.y_axis(frame.label) + panel.remark(remark));
}

}  // namespace mixwell::inline MIXWELL_ABI
