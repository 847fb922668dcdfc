// Columns of numbers, read from text as people save it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <istream>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <Eigen/Core>

#include <mixwell/core/memory.hpp>
#include <mixwell/io/csv/row_reader.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A missing cell is NaN. A column with any other cell that is not a number throws when it is asked for, so
/// columns of text do no harm.
class table {
 public:
  /// `source` names the stream in messages. What cannot be read throws `std::runtime_error`.
  explicit table(std::istream& in, const table_format& format = {}, std::string source = "the input")
      : source_(std::move(source)), decimal_comma_(format.decimal_comma) {
    detail::csv::row_reader reader(in, format, source_);
    const detail::csv::layout& layout = reader.get_layout();
    width_ = layout.names.size();
    profiles_.resize(width_);
    reader.read_rows([&](const std::vector<detail::csv::field>& fields, const detail::csv::place& at) {
      add_row(fields, at, layout.has_row_names ? 1 : 0);
    });
    const detail::csv::place header{source_, layout.header_line};
    if (rows_ == 0) header.fail("there are no rows below the header");
    comments_ = reader.get_comments();
    unfinished_line_ = reader.get_unfinished_line();
    require_no_hash_row();
    require_no_total_row();
    name_columns(layout, header);
  }

  [[nodiscard]] Eigen::Index rows() const { return static_cast<Eigen::Index>(rows_); }
  /// A column that has no name is called as in R: `V1`, `V2`, ...
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool contains(std::string_view name) const { return index_.contains(std::string(name)); }

  /// Whether this column is empty, or has text and no digit.
  [[nodiscard]] bool is_text(std::string_view name) const {
    return contains(name) && profiles_[index_.at(std::string(name))].is_text();
  }

  /// A column, seen in place.
  using column_view = Eigen::Map<const Eigen::VectorXd, Eigen::Unaligned, Eigen::InnerStride<>>;
  [[nodiscard]] column_view view(std::string_view name) const& {
    const auto found = index_.find(std::string(name));
    if (found == index_.end()) {
      std::string known;
      for (std::size_t i = 0; i < names_.size() && i <= 12; ++i)
        known.append(1, ' ').append(i < 12 ? detail::csv::excerpt(names_[i]) : "...");
      detail::refuse(source_, " has no column '", name, "'; it has", known);
    }
    profiles_[found->second].require_numbers(source_, name, decimal_marks_, decimal_comma_);
    return {values_.data() + found->second, rows(), Eigen::InnerStride<>(static_cast<Eigen::Index>(width_))};
  }
  void view(std::string_view name) const&& = delete;

  [[nodiscard]] Eigen::VectorXd operator[](std::string_view name) const { return view(name); }

  /// These columns side by side, as for a regression.
  [[nodiscard]] Eigen::MatrixXd matrix(const std::vector<std::string>& columns) const {
    Eigen::MatrixXd all(rows(), std::ssize(columns));
    for (Eigen::Index j = 0; j < all.cols(); ++j) all.col(j) = view(columns[j]);
    return all;
  }

  [[nodiscard]] const std::string& source() const { return source_; }
  /// The first 1000 comments, without their `#`.
  [[nodiscard]] const std::vector<std::string>& comments() const { return comments_.texts; }
  /// For each comment, the number of rows above it.
  [[nodiscard]] const std::vector<std::size_t>& get_comment_rows() const { return comments_.row_indices; }
  /// The line of the last row, if the text ends in it with no newline; otherwise 0.
  [[nodiscard]] std::size_t unfinished_line() const { return unfinished_line_; }

 private:
  void add_row(const std::vector<detail::csv::field>& fields, const detail::csv::place& at,
               std::size_t first_data_column) {
    if (values_.size() + width_ > values_.capacity()) {
      detail::require_memory(3.0 * sizeof(double) * values_.size(), "the table's numbers", "thin its rows");
    }
    ++rows_;
    total_label_.line = 0;
    for (std::size_t j = 0; j < width_; ++j) {
      const std::string_view text = fields[j].text;
      const detail::csv::cell parsed = detail::csv::parse_cell(text);
      values_.push_back(parsed.value);
      detail::csv::decimal_marks row_name_marks;
      profiles_[j].add_cell(text, parsed, at.line, j < first_data_column ? row_name_marks : decimal_marks_);
      if (parsed.kind != detail::csv::cell_kind::text) continue;
      if (j == 0 && !fields[j].quoted && text.starts_with('#')) hash_label_.record(at.line, text);
      if (is_total_label(text)) total_label_.record(at.line, text);
    }
  }

  static bool is_total_label(std::string_view text) {
    constexpr std::array<std::string_view, 4> labels{"total", "totals", "grand total", "sum"};
    return text.size() < 12 && std::ranges::contains(labels, detail::csv::to_lower_case(text));
  }

  // Among numbers, `#1.5` is no label: the other columns would gain a row that was commented out.
  void require_no_hash_row() const {
    if (hash_label_.line == 0 || !profiles_[0].has_number()) return;
    detail::csv::place{source_, hash_label_.line}.fail(hash_label_.text,
                                                       " starts a row in a column of numbers; delete the "
                                                       "line if it is a comment, or put the field in quotes");
  }

  void require_no_total_row() const {
    for (std::size_t j = 0; j < width_ && total_label_.line > 0 && rows_ > 2; ++j) {
      double sum = 0;
      for (std::size_t i = 0; i + 1 < rows_; ++i)
        sum += std::isnan(values_[(i * width_) + j]) ? 0 : values_[(i * width_) + j];
      // The tolerance allows for a spreadsheet that saves numbers as it displays them.
      if (!(std::abs(values_[((rows_ - 1) * width_) + j] - sum) < 1e-3 * std::abs(sum))) continue;
      detail::csv::place{source_, total_label_.line}.fail("the last row is labelled ", total_label_.text,
                                                          " and holds the sum of column ", j + 1,
                                                          "; delete it, or change the label if it is data");
    }
  }

  void name_columns(const detail::csv::layout& layout, const detail::csv::place& header) {
    // With no header, an empty column keeps its number unless only empty ones follow.
    std::size_t end = width_;
    while (end > 0 && layout.names[end - 1].empty() && profiles_[end - 1].is_empty()) --end;
    for (std::size_t j = layout.has_row_names ? 1 : 0; j < end; ++j) {
      if (layout.header_line > 0 && layout.names[j].empty() && profiles_[j].is_empty()) continue;
      names_.push_back(layout.names[j].empty() ? detail::message("V", names_.size() + 1) : layout.names[j]);
      if (!index_.emplace(names_.back(), j).second)
        header.fail("two columns are called ", detail::csv::excerpt(names_.back()), "; rename one");
    }
  }

  std::string source_;
  bool decimal_comma_;
  std::vector<std::string> names_;
  detail::csv::comment_list comments_;
  std::unordered_map<std::string, std::size_t> index_;
  std::vector<detail::csv::column_profile> profiles_;
  detail::csv::decimal_marks decimal_marks_;
  detail::csv::cell_example hash_label_, total_label_;  // the first such label, and that of the last row
  std::vector<double> values_;                          // row after row
  std::size_t rows_ = 0, width_ = 0, unfinished_line_ = 0;
};

[[nodiscard]] inline table read_table(const std::filesystem::path& path, const table_format& format = {}) {
  const std::string source = path.string();
  if (std::filesystem::is_directory(path)) detail::csv::place{source}.fail("this is a folder, not a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) detail::csv::place{source}.fail(exists(path) ? "cannot be opened" : "there is no such file");
  return table(file, format, source);
}

}  // namespace mixwell::inline MIXWELL_ABI
