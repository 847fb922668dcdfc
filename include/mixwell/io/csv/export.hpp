// Writes draws as Stan CSV and as one tidy table.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#include <mixwell/core/memory.hpp>
#include <mixwell/io/csv/column_names.hpp>
#include <mixwell/io/draw_statistics.hpp>
#include <mixwell/io/output.hpp>
#include <mixwell/io/run_view.hpp>
#include <mixwell/io/sample_stats.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail::csv {

/// Appends the run's quantities to `columns`.
inline void add_quantities(const run_view& run, std::vector<Eigen::MatrixXd>& columns) {
  const run_record& record = run.record();
  require(record.draws > 0, "there are no draws to write");
  require_memory(
      static_cast<double>(record.draws) * record.shape.chains * run.quantities().size() * sizeof(double),
      "the draws to write", "choose some with run_view::only or over");
  for (std::size_t i = 0; i < run.quantities().size(); ++i) columns.push_back(run.draws(i));
}

/// `lead(text, draw)` starts each row.
void write_rows(std::ostream& out, const std::vector<Eigen::MatrixXd>& columns, Eigen::Index chain,
                const auto& lead) {
  std::string text;
  for (Eigen::Index draw = 0; draw < columns[0].rows() && out; ++draw) {
    lead(text, draw);
    for (const Eigen::MatrixXd& column : columns) {
      // Readers that expect a count do not take 1e+05.
      const double value = column(draw, chain);
      std::abs(value) < 1e15 && value == std::floor(value)
          ? append_number(text, value, std::chars_format::fixed)
          : append_number(text, value);
      text += ',';
    }
    text.back() = '\n';
    if (text.size() < 1 << 16 && draw + 1 < columns[0].rows()) continue;
    out << text;
    text.clear();
  }
}

/// Reads every draw, and returns what writes them, so that a failure to read touches no file.
[[nodiscard]] inline auto tidy_writer(const run_view& run, bool with_statistics) {
  std::vector<Eigen::MatrixXd> columns;
  add_quantities(run, columns);
  name_register taken;
  std::string header = taken.claim(".chain") + ',';
  header += taken.claim(".iteration") + ',';
  header += taken.claim(".draw");
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::string name(trimmed(on_one_line(run.quantities().label(i))));
    if (name.empty() || name.ends_with("__")) name += 'q';
    header += ',' + header_cell(taken.claim(name));
  }
  for (const std::string& name : with_statistics ? run.statistics() : std::vector<std::string>()) {
    header += ',' + header_cell(respelled(name, statistic_names, stan_statistic_names));
    columns.push_back(run.statistic(name));
  }
  return [&run, columns = std::move(columns), header](std::ostream& out) {
    out << header << '\n';
    for (Eigen::Index chain = 0; chain < columns[0].cols(); ++chain) {
      write_rows(out, columns, chain, [&](std::string& text, Eigen::Index draw) {
        const std::array<std::int64_t, 3> indices{chain + 1, run.first() + (draw * run.step()),
                                                  (chain * columns[0].rows()) + draw + 1};
        for (const std::int64_t count : indices) text.append(std::to_string(count)).push_back(',');
      });
    }
  };
}

}  // namespace detail::csv

/// One table for R's posterior and pandas: `.chain`, `.iteration`, `.draw`, the quantities, and then the
/// statistics under Stan's names.
inline void write_csv(const run_view& run, std::ostream& out, bool with_statistics = true) {
  detail::csv::tidy_writer(run, with_statistics)(out);
}

inline void write_csv(const run_view& run, const std::filesystem::path& path) {
  detail::require(run.has_draws(),
                  "there are no draws to write: name trace{} among the sampler's diagnostics");
  detail::write_to(path, detail::csv::tidy_writer(run, true));
}

/// Writes `stem_1.csv`, `stem_2.csv`, ..., a file per chain, and returns their paths. Stan's readers want all
/// seven statistics: those that the run lacks are zero, and the file lists them as `placeholders`.
inline std::vector<std::filesystem::path> write_stan_csv(const run_view& run, std::filesystem::path stem) {
  const run_record& record = run.record();
  std::vector<Eigen::MatrixXd> columns;
  std::string header;
  std::string placeholders;
  for (const std::string_view name : detail::statistic_names) {
    const std::string_view stan =
        detail::respelled(name, detail::statistic_names, detail::stan_statistic_names);
    header.append(stan).push_back(',');
    const bool given = run.has_statistic(name);
    if (!given) placeholders.append(" ").append(stan);
    Eigen::MatrixXd& values = columns.emplace_back(
        given ? run.statistic(name) : Eigen::MatrixXd(record.draws, record.shape.chains));
    for (Eigen::Index i = 0; i < values.size(); ++i) {
      if (!given || std::isnan(values(i))) values(i) = 0;
    }
  }
  detail::csv::add_quantities(run, columns);
  std::string unit_metric;
  for (const std::string& name : detail::csv::stan_columns(run.quantities())) {
    header += name + ',';
    unit_metric += unit_metric.empty() ? "1" : ", 1";
  }
  header.pop_back();

  // CmdStanPy refuses a run with no warm-up.
  if (record.warmup == 0) placeholders += " num_warmup";
  const bool gradients = run.has_statistic("n_steps");
  const double deepest = *std::max_element(columns[3].data(), columns[3].data() + columns[3].size());
  if (stem.extension() == ".csv") stem.replace_extension();
  std::vector<std::filesystem::path> paths;
  for (Eigen::Index chain = 0; chain < columns[0].cols(); ++chain) {
    paths.push_back(stem);
    paths.back() += detail::message('_', chain + 1, ".csv");
    detail::write_to(paths.back(), [&](std::ostream& out) {
      out << detail::message(
          "# model = mixwell\n# method = sample\n# num_samples = ", record.draws * record.thin,
          "\n# num_warmup = ", std::max<std::int64_t>(1, record.warmup),
          "\n# save_warmup = 0\n# thin = ", record.thin,
          gradients ? "\n# algorithm = hmc\n# engine = nuts" : "\n# algorithm = rwm\n# engine = none",
          "\n# metric = diag_e\n# max_depth = ", std::max(10.0, deepest), "\n# id = ", chain + 1,
          "\n# seed = ", record.seed, placeholders.empty() ? "" : "\n# placeholders =", placeholders, '\n',
          header, "\n# Adaptation terminated\n# Step size = ", columns[2](0, chain),
          "\n# Diagonal elements of inverse mass matrix:\n# ", unit_metric, '\n');
      detail::csv::write_rows(out, columns, chain, [](std::string& /*text*/, Eigen::Index /*draw*/) {});
      out << "# \n#  Elapsed Time: 0.000 seconds (Warm-up)\n#                0.000 seconds (Sampling)\n"
             "#                0.000 seconds (Total)\n# \n";
    });
  }
  return paths;
}

}  // namespace mixwell::inline MIXWELL_ABI
