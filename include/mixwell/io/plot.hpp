// Plots as SVG, of any matrix of draws or of a fit's quantity or statistic. See docs/files-and-plots.md.
#pragma once

#include <string>

#include <mixwell/io/plot/autocorrelation_plot.hpp>
#include <mixwell/io/plot/histogram_plot.hpp>
#include <mixwell/io/plot/pairs_plot.hpp>
#include <mixwell/io/plot/rank_plot.hpp>
#include <mixwell/io/plot/trace_plot.hpp>
#include <mixwell/io/run_view.hpp>

namespace mixwell::inline MIXWELL_ABI {

[[nodiscard]] inline svg trace_plot(const run_view& run, const std::string& label) {
  return trace_plot(run.draws(label), {label}, run.first(), run.step());
}

[[nodiscard]] inline svg histogram_plot(const run_view& run, const std::string& label,
                                        const histogram_extras& extras = {}) {
  return histogram_plot(run.draws(label), {label}, extras);
}

[[nodiscard]] inline svg autocorrelation_plot(const run_view& run, const std::string& label) {
  return autocorrelation_plot(run.draws(label), {label});
}

[[nodiscard]] inline svg rank_plot(const run_view& run, const std::string& label) {
  return rank_plot(run.draws(label), {label});
}

}  // namespace mixwell::inline MIXWELL_ABI
