// Which columns of a table are quantities, statistics or indices, and which rows make up each chain.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/diagnostics/draw_rows.hpp>
#include <mixwell/io/csv/stan_settings.hpp>
#include <mixwell/io/table.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::csv {

using row_list = std::vector<Eigen::Index>;

class draw_columns {
 public:
  std::vector<std::string> quantities, statistics, text;
  bool stan = false;
  stan_settings settings;

  explicit draw_columns(const table& file) : file_(&file) {
    std::map<std::string, std::string_view> by_lower_case;
    for (const std::string& name : file.names()) {
      const std::string lower = to_lower_case(name);
      if (lower == name || !file.contains(lower)) by_lower_case.try_emplace(lower, name);
    }
    const std::string_view chain_name = find_indices(by_lower_case);
    stan = by_lower_case.contains("lp__") && chain_name != ".chain";
    require_markov_chains(file, stan);
    if (stan || (chain_name.empty() && find_setting(file, "method") == "sample"))
      settings = stan_settings(file);
    for (const std::string& name : file.names()) {
      if (std::ranges::find(indices_, name) != indices_.end()) continue;
      if (file.is_text(name)) {
        text.push_back(name);
      } else if (!name.ends_with("__")) {
        quantities.push_back(name);
      } else if (!settings.is_placeholder(name)) {
        statistics.push_back(name);
      }
    }
    if (quantities.empty())
      place{file.source()}.fail("every column is an index or a statistic, so there are no draws");
  }

  /// In the order of the chains' numbers, each in the order of its iterations.
  [[nodiscard]] std::vector<row_list> chains() const {
    std::map<double, row_list> by_number;
    const Eigen::VectorXd numbers = index(indices_[0]);
    for (Eigen::Index row = settings.warmup_rows; row < file_->rows(); ++row) {
      by_number[numbers.size() > 0 ? numbers[row] : 1].push_back(row);
      if (by_number.size() > limits::chains)
        place{file_->source()}.fail("there may be ", limits::chains, " chains at most");
    }
    const std::string_view order_name = indices_[file_->contains(indices_[1]) ? 1 : 2];
    const Eigen::VectorXd order = index(order_name);
    const auto time = [&](Eigen::Index row) {
      return order.size() > 0 ? order[row] : static_cast<double>(row);
    };
    std::vector<row_list> all;
    for (auto& [number, rows] : by_number) {
      if (!std::ranges::is_sorted(rows, {}, time)) std::ranges::sort(rows, {}, time);
      if (const auto twice = std::ranges::adjacent_find(rows, {}, time); twice != rows.end()) {
        place{file_->source()}.fail("two rows of chain ", number, " have ", order_name, " = ", time(*twice));
      }
      all.push_back(std::move(rows));
    }
    return all;
  }

  /// One chain of these columns.
  [[nodiscard]] draw_rows pack(const std::vector<std::string>& columns, const row_list& rows) const {
    std::vector<table::column_view> views;
    views.reserve(columns.size());
    for (const std::string& name : columns) views.push_back(file_->view(name));
    draw_rows packed(views.size(), 1);
    packed.reserve(rows.size());
    for (const Eigen::Index row : rows) {
      double* to = packed.append();
      for (const table::column_view& column : views) *to++ = column[row];
    }
    return packed;
  }

 private:
  using index_names =
      std::array<std::string_view, 3>;  // the chain, the draw in it, and a second choice for that
  // Those of R's posterior, of CmdStanPy, and of ArviZ and most others.
  static constexpr std::array<index_names, 3> index_schemes{
      {{".chain", ".iteration", ".draw"}, {"chain__", "iter__", "draw__"}, {"chain", "iteration", "draw"}}};

  /// Sets `indices_` to the columns of the first scheme that the file has, in any letter case, and returns
  /// that scheme's name for the chain. After Stan's `lp__`, `chain` and `draw` are names of the model.
  std::string_view find_indices(const std::map<std::string, std::string_view>& by_lower_case) {
    for (const index_names& scheme : index_schemes) {
      if (scheme[0] == "chain" && !file_->names().empty() && to_lower_case(file_->names()[0]) == "lp__")
        break;
      for (std::size_t i = 0; i < scheme.size(); ++i) {
        const auto found = by_lower_case.find(std::string(scheme[i]));
        if (found != by_lower_case.end()) indices_[i] = found->second;
      }
      if (indices_ != index_names{}) return scheme[0];
    }
    return {};
  }

  /// Empty if there is no such column.
  [[nodiscard]] Eigen::VectorXd index(std::string_view name) const {
    if (!file_->contains(name)) return {};
    Eigen::VectorXd values = (*file_)[name];
    for (Eigen::Index row = 0; row < values.size(); ++row) {
      if (values[row] == std::floor(values[row])) continue;
      place{file_->source()}.fail("row ", row + 1, " has ", name, " = ", values[row],
                                  ", not a whole number; if that column is a quantity, rename it");
    }
    return values;
  }

  const table* file_;
  index_names indices_{};
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::csv
