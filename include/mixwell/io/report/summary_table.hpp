// The summary in HTML, and which of its rows most need a look.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/io/plot/markup.hpp>
#include <mixwell/run/summary.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::page {

/// The first `most` of the rows below `count`, by doubt, and then put back in their order. Rows that could
/// not be judged come first, then those with a high R-hat, then those with the least ESS, and constants last.
[[nodiscard]] inline std::vector<std::size_t> most_doubtful(const summary& table, std::size_t count,
                                                            std::size_t most) {
  std::vector<std::pair<double, std::size_t>> order;
  for (std::size_t i = 0; i < count; ++i) {
    const statistics& row = table.begin()[i];
    double trust = row.rhat >= rhat_limit ? -row.rhat : judged_ess(row);
    if (std::isnan(trust)) trust = row.constant ? HUGE_VAL : -HUGE_VAL;
    order.emplace_back(trust, i);
  }
  std::ranges::sort(order);
  std::vector<bool> chosen(count);
  for (std::size_t i = 0; i < std::min(most, count); ++i) chosen[order[i].second] = true;
  std::vector<std::size_t> rows;
  for (std::size_t i = 0; i < count; ++i) {
    if (chosen[i]) rows.push_back(i);
  }
  return rows;
}

/// A row's numbers as text, each to the digit that its Monte Carlo error allows.
struct row_text {
  const statistics& row;

  [[nodiscard]] std::string estimate(double value) const { return signed_text(rounded(value, row)); }
  [[nodiscard]] static std::string ess(double value) { return signed_text(rounded(value, 10)); }
  [[nodiscard]] std::string rhat() const { return signed_text(rounded(row.rhat, 0.05)); }

 private:
  [[nodiscard]] static std::string signed_text(const std::string& text) {
    return text.starts_with('-') ? "&minus;" + text.substr(1) : text;
  }
};

/// The rows that are `plotted` link to their figures.
[[nodiscard]] inline std::string summary_table(const summary& table, std::span<const std::size_t> rows,
                                               std::span<const std::size_t> plotted, double least_ess) {
  std::string html =
      "<div class=scroll><table><thead><tr><th>Quantity<th>Mean<th>SD<th>MCSE<th>5%<th>Median<th>95%"
      "<th>Bulk ESS<th>Tail ESS<th>R-hat</thead><tbody>\n";
  const auto cell = [&](const std::string& text, bool bad = false) {
    html += (bad ? "<td class=bad>" : "<td>") + text;
  };
  for (const std::size_t i : rows) {
    const statistics& row = table.begin()[i];
    const row_text text{row};
    const std::string name = drawing::escaped(table.label(i));
    html += "<tr>";
    cell(std::ranges::find(plotted, i) != plotted.end() ? message("<a href='#q", i, "'>", name, "</a>")
                                                        : name);
    for (const double value : {row.mean, row.sd, row.mcse_mean, row.q05, row.q50, row.q95})
      cell(text.estimate(value));
    cell(row_text::ess(row.ess_bulk), row.ess_bulk < least_ess);
    cell(row_text::ess(row.ess_tail),
         row.ess_tail < least_ess && judged_ess(row) < least_ess && !row.discrete);
    cell(text.rhat(), row.rhat >= rhat_limit);
    html += '\n';
  }
  return html + "</tbody></table></div>\n";
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::page
