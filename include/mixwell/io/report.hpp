// One self-contained page with a fit's warnings, summary and plots. See docs/files-and-plots.md.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mixwell/io/plot.hpp>
#include <mixwell/io/report/overview.hpp>
#include <mixwell/io/report/style.hpp>
#include <mixwell/io/report/summary_table.hpp>
#include <mixwell/io/sample_stats.hpp>

namespace mixwell::inline MIXWELL_ABI {

struct report_options {
  std::string title = "MCMC report";
  std::vector<std::string> pairs = {};  ///< up to 6 labels; by default the 5 that most need a look
};

namespace detail::page {

// These keep the page under 5 MB, whatever the run.
inline constexpr std::size_t most_plotted = 20;
inline constexpr std::size_t most_rows = 2000;
inline constexpr std::size_t most_remarks = 20;
inline constexpr std::size_t most_paired = 6;

[[nodiscard]] inline std::string remarks(const std::vector<std::string>& all, const char* kind,
                                         const char* heading) {
  std::string html;
  for (std::size_t i = 0; i < std::min(all.size(), most_remarks); ++i)
    html += message("<p class=", kind, "><b>", heading, ".</b> ", drawing::escaped(all[i], 2000), "</p>\n");
  return all.size() > most_remarks
             ? message(html, "<p class=", kind, ">And ", all.size() - most_remarks, " more.</p>\n")
             : html;
}

[[nodiscard]] inline std::string heading(const run_view& run, const summary& table,
                                         const std::string& title) {
  std::string facts = describe_run(run);
  for (const char c : run.record().found.method) facts += c == '\n' ? "; " : std::string(1, c);
  return message(
      opening, "<title>", drawing::escaped(title, 200), "</title></head><body>\n<h1>",
      drawing::escaped(title, 200), "</h1>\n<p class=aside>", drawing::escaped(facts, 2000), "</p>\n",
      table.warnings().empty()
          ? "<p class=sound><b>No warnings.</b> The chains agree, and have enough effective draws.</p>\n"
          : "",
      remarks(table.warnings(), "warning", "Warning"), remarks(table.notes(), "note", "Note"));
}

[[nodiscard]] inline std::string tables(const summary& table, std::span<const std::size_t> plotted,
                                        double least_ess) {
  const std::vector<std::size_t> rows = most_doubtful(table, table.size(), most_rows);
  const std::string all = summary_table(table, rows, plotted, least_ess);
  if (table.size() <= 2 * most_plotted) return "<h2>Summary</h2>\n" + all;
  return message("<h2>Summary</h2>\n", overview(table, "ESS", judged_ess, least_ess, -1),
                 overview(
                     table, "R-hat", [](const statistics& row) { return row.rhat; }, rhat_limit, 1),
                 "<p class=aside>The ", most_plotted, " of ", table.size(),
                 " quantities with the highest R-hat or the least ESS:</p>\n",
                 summary_table(table, most_doubtful(table, table.size(), most_plotted), plotted, least_ess),
                 "<details><summary>", rows.size() < table.size() ? "The most doubtful " : "All ",
                 rows.size(), " quantities</summary>", all, "</details>\n");
}

[[nodiscard]] inline std::string four_plots(const run_view& run, const Eigen::MatrixXd& draws,
                                            const std::string& label) {
  constexpr int height = 170;
  return trace_plot(draws, {label, 390, height}, run.first(), run.step()).text +
         histogram_plot(draws, {label, 250, height}).text +
         autocorrelation_plot(draws, {label, 220, height}).text + rank_plot(draws, {label, 200, height}).text;
}

[[nodiscard]] inline std::string figures(const run_view& run, const summary& table,
                                         std::span<const std::size_t> plotted) {
  std::string html = "<h2>Chains</h2>\n<p class=aside>";
  if (plotted.size() < run.quantities().size())
    html += message("The ", plotted.size(), " quantities that most need a look. ");
  html +=
      "Trace, histogram, autocorrelation and ranks. Chains that have mixed overlap in the trace, and their "
      "ranks are level.</p>\n";
  for (const std::size_t i : plotted) {
    const statistics& row = table.begin()[i];
    const row_text text{row};
    html += message("<figure id=q", i, "><h3>", drawing::escaped(table.label(i)), "<span>mean ",
                    text.estimate(row.mean), " &plusmn; ", text.estimate(row.mcse_mean), "</span><span>ESS ",
                    row_text::ess(judged_ess(row)), "</span><span>R-hat ", text.rhat(), "</span></h3>\n",
                    four_plots(run, run.draws(i), table.label(i)), "</figure>\n");
  }
  if (run.has_statistic("lp"))
    html += "<figure><h3>Log density</h3>\n" + four_plots(run, run.statistic("lp"), "lp") + "</figure>\n";
  return html;
}

/// Scalars come before the elements of arrays: it is mostly a scale parameter that explains divergences.
[[nodiscard]] inline std::vector<std::string> default_pairs(const summary& table, std::size_t count) {
  constexpr std::size_t wanted = 5;
  std::vector<std::string> labels;
  const auto offer = [&](std::size_t i) {
    const std::string label = table.label(i);
    if (labels.size() < wanted && !table.begin()[i].constant &&
        std::ranges::find(labels, label) == labels.end())
      labels.push_back(label);
  };
  for (const std::size_t i : most_doubtful(table, count, 2)) offer(i);
  for (std::size_t i = 0; i < count && labels.size() < wanted; ++i) {
    if (!table.label(i).ends_with(']')) offer(i);
  }
  for (const std::size_t i : most_doubtful(table, count, wanted)) offer(i);
  return labels;
}

}  // namespace detail::page

/// The page as text. A fit that kept no draws gets no plots, and one with no statistics no marked
/// divergences.
[[nodiscard]] inline std::string report_html(const run_view& run, const report_options& given = {}) {
  namespace page = detail::page;
  detail::require(given.pairs.size() != 1 && given.pairs.size() <= page::most_paired,
                  "report: pairs takes from 2 to ", page::most_paired, " labels, got ", given.pairs.size());
  const summary table = run.summary();
  const std::size_t count = run.has_draws() ? run.quantities().size() : 0;
  const std::vector<std::size_t> plotted = page::most_doubtful(table, count, page::most_plotted);
  std::string html =
      page::heading(run, table, given.title) + page::tables(table, plotted, run.record().least_ess);
  if (run.has_draws()) html += page::figures(run, table, plotted);
  const std::vector<std::string> pairs =
      given.pairs.empty() ? page::default_pairs(table, count) : given.pairs;
  if (pairs.size() > 1) {
    html += "<h2>Pairs</h2>\n";
    if (run.record().found.divergences > 0 && !run.has_statistic("diverging"))
      html +=
          "<p class=aside>To see where the divergences were, name sample_stats{} among the "
          "diagnostics.</p>\n";
    html += "<figure>" + pairs_plot(run, pairs).text + "</figure>\n";
  }
  return html + "</body></html>\n";
}

inline void write_report(const run_view& run, const std::filesystem::path& path,
                         const report_options& given = {}) {
  const std::string html = report_html(run, given);
  detail::write_to(path, [&](std::ostream& out) { out << html; });
}

}  // namespace mixwell::inline MIXWELL_ABI
