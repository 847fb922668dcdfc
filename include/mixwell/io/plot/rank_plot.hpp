// Where each chain's draws rank among those of all (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021).
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

#include <mixwell/diagnostics/stored/sorted_draws.hpp>
#include <mixwell/io/plot/chains.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail::drawing {

/// A row per bin of ranks and a column per chain, each 1 on average. Tied draws are spread over the ranks
/// that they share: their mean rank would pile a discrete quantity into a few bins. The draws must be finite.
[[nodiscard]] inline Eigen::MatrixXd rank_shares(const draws_ref& draws, Eigen::Index bins) {
  const chains_view view(draws);
  sorted_draws sorted;
  sorted.sort(view);
  Eigen::MatrixXd shares(bins, draws.cols());
  std::vector<double> before(view.count());
  for (Eigen::Index bin = 0; bin < bins; ++bin) {
    const double rank = static_cast<double>(view.size()) * (bin + 1) / bins;
    const double cut = sorted.neighbours(std::min(static_cast<std::size_t>(rank), view.size() - 1)).first;
    std::vector<double> below(view.count());
    std::vector<double> tied(view.count());
    for (std::size_t c = 0; c < view.count(); ++c) {
      below[c] =
          std::count_if(view.chain(c), view.chain(c) + view.length(), [=](double x) { return x < cut; });
      tied[c] = std::count(view.chain(c), view.chain(c) + view.length(), cut);
    }
    const double taken = (rank - std::accumulate(below.begin(), below.end(), 0.0)) /
                         std::accumulate(tied.begin(), tied.end(), 0.0);
    for (std::size_t c = 0; c < view.count(); ++c) {
      const double so_far = below[c] + (taken * tied[c]);
      shares(bin, c) = (so_far - before[c]) * bins / view.length();
      before[c] = so_far;
    }
  }
  return shares;
}

}  // namespace detail::drawing

/// A histogram for each chain, which is level if the chains agree. One chain is shown as its four quarters.
[[nodiscard]] inline svg rank_plot(const draws_ref& draws, const plot_frame& frame = {}) {
  namespace drawing = detail::drawing;
  constexpr Eigen::Index bins = 20;
  const bool quarters = draws.cols() == 1 && draws.rows() >= 4;
  const draws_ref parts =
      quarters ? draws_ref(Eigen::Map<const Eigen::MatrixXd>(draws.data(), draws.rows() / 4, 4)) : draws;
  const std::vector<Eigen::Index> shown = drawing::shown_chains(parts);
  const drawing::box area = drawing::box::inside(frame, 40);
  const drawing::panel whole{area, {0, 100}, {0, 1}};
  std::string body =
      whole.x_axis("rank, %") +
      drawing::text_at(11, area.top + (area.height / 2), quarters ? "quarter" : "chain", "middle", 60, true);
  if (!detail::chains_view(parts).usable())
    return drawing::picture(frame, "Ranks", body + whole.remark(detail::not_finite));

  const Eigen::MatrixXd shares = drawing::rank_shares(parts, bins);
  const double tallest = std::max(1.5, *std::max_element(shares.data(), shares.data() + shares.size()));
  const double pitch = area.height / shown.size();
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const drawing::panel row{
        {area.left, area.top + (i * pitch) + 1, area.width, pitch - 1}, whole.x, {0, tallest}};
    body += drawing::filled(row.bars(bins, [&](std::size_t bin) { return shares(bin, shown[i]); }),
                            drawing::palette[i], 0.7);
    body += row.level(1) + drawing::text_at(area.left - 5, row.area.bottom() - (pitch / 3) + 4,
                                            std::to_string(shown[i] + 1), "end");
  }
  return drawing::picture(frame, "Ranks", body + whole.remark(drawing::chains_left_out(parts)));
}

}  // namespace mixwell::inline MIXWELL_ABI
