// Random tables, written as spreadsheets, R and pandas write them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <Eigen/Core>

#include <mixwell/io/output.hpp>

namespace mixwell::test {

struct generated_table {
  std::string text;
  std::vector<std::string> names;
  std::vector<bool> is_text;
  Eigen::MatrixXd values;
  bool needs_decimal_comma = false;
};

class table_generator {
 public:
  explicit table_generator(std::uint64_t seed) : rng_(seed) {}

  [[nodiscard]] generated_table generate_table() {
    choose_dialect();
    generate_values();
    if (draw_flag(5)) table_.text = "\xEF\xBB\xBF";
    if (draw_flag(4)) table_.text += "# exported 2024-01-02, by \"A" + line_end_;
    if (writer_ == writer::spreadsheet && table_.names.size() > 1 && draw_flag(3)) {
      std::vector<std::string> padding(table_.names.size());
      padding[0] = "Results of run 3";
      write_line(padding);
      padding[0].clear();
      write_line(padding);
    }
    write_header();
    for (Eigen::Index row = 0; row < table_.values.rows(); ++row) write_row(row);
    if (draw_flag(4)) {
      table_.text.resize(table_.text.size() - line_end_.size());
    } else if (draw_flag(4)) {
      write_line(std::vector<std::string>(table_.names.size()));
    }
    return table_;
  }

 private:
  enum class writer : std::uint8_t { spreadsheet, pandas, r_csv, r_table };

  bool draw_flag(unsigned one_in) { return rng_() % one_in == 0; }

  template <class T>
  T choose(std::initializer_list<T> options) {
    return options.begin()[rng_() % options.size()];
  }

  void choose_dialect() {
    writer_ = choose({writer::spreadsheet, writer::pandas, writer::r_csv, writer::r_table});
    separator_ = writer_ == writer::r_table ? choose({' ', '\t'}) : choose({',', ',', ';', '\t', '|'});
    has_decimal_comma_ = (separator_ == ';' || writer_ == writer::spreadsheet) && draw_flag(2);
    has_row_names_ = writer_ != writer::spreadsheet && !draw_flag(3);
    quotes_all_ = !is_r() && draw_flag(6);
    line_end_ = choose({"\n", "\r\n", "\r"});
  }

  [[nodiscard]] bool is_r() const { return writer_ == writer::r_csv || writer_ == writer::r_table; }

  void generate_values() {
    const auto column_count = static_cast<Eigen::Index>(1 + (rng_() % 5));
    const auto row_count = static_cast<Eigen::Index>(1 + (rng_() % (draw_flag(40) ? 400 : 6)));
    const auto complete_column = static_cast<Eigen::Index>(rng_() % column_count);
    table_.values.resize(row_count, column_count);
    for (Eigen::Index j = 0; j < column_count; ++j) {
      table_.names.push_back(
          choose<std::string>({"x", "mass (kg) ", "a,b", "m[1,2]", "\xCE\xB8", "say \"y\" ", "p;q"}) +
          static_cast<char>('a' + j));
      table_.is_text.push_back(j != complete_column && draw_flag(3));
      for (double& value : table_.values.col(j)) {
        const auto digits = static_cast<double>(rng_() % 4001) - 2000;
        value = choose(
            {digits, digits / 100, digits / 1000, digits * 1e-9, std::numeric_limits<double>::quiet_NaN()});
      }
    }
    // The last row has a number, and one whose mark is no thousands separator.
    table_.values(row_count - 1, complete_column) = 0.25;
    // Only R's quoted name tells `0,25` from two columns.
    table_.needs_decimal_comma = has_decimal_comma_ && column_count == 1 && !has_row_names_ && !is_r();
  }

  [[nodiscard]] std::string quote_text(const std::string& text, bool is_forced) const {
    if (!is_forced && !quotes_all_ &&
        text.find_first_of(std::string("\"\n") + separator_) == std::string::npos)
      return text;
    std::string quoted = "\"";
    for (const char c : text) {
      if (c == '"') quoted += writer_ == writer::r_table ? '\\' : '"';
      quoted += c;
    }
    return quoted + '"';
  }

  [[nodiscard]] std::string format_number(double value) const {
    if (std::isnan(value)) {
      const bool is_only_field = table_.names.size() == 1 && !has_row_names_;
      return is_r() ? "NA" : quote_text("", writer_ == writer::pandas && is_only_field);
    }
    std::string text;
    detail::append_number(text, value);
    if (has_decimal_comma_) std::ranges::replace(text, '.', ',');
    return quote_text(text, false);
  }

  void write_line(const std::vector<std::string>& fields) {
    for (std::size_t j = 0; j < fields.size(); ++j)
      table_.text.append(j > 0 ? 1 : 0, separator_).append(fields[j]);
    table_.text += line_end_;
  }

  void write_header() {
    std::vector<std::string> fields;
    if (has_row_names_ && writer_ != writer::r_table) fields.push_back(quote_text("", is_r()));
    for (const std::string& name : table_.names) fields.push_back(quote_text(name, is_r()));
    write_line(fields);
  }

  void write_row(Eigen::Index row) {
    std::vector<std::string> fields;
    if (has_row_names_) fields.push_back(quote_text(std::to_string(is_r() ? row + 1 : row), is_r()));
    for (Eigen::Index j = 0; j < table_.values.cols(); ++j) {
      const auto label = choose<std::string>({"A", "#2", "#ff0000", "", "", "New York", "a, b; c", "room 12",
                                              "5\" nail", "two\nlines", "2024-01-02"});
      fields.push_back(table_.is_text[j] ? quote_text(label, is_r()) : format_number(table_.values(row, j)));
    }
    write_line(fields);
  }

  std::mt19937_64 rng_;
  generated_table table_;
  writer writer_ = writer::spreadsheet;
  char separator_ = ',';
  std::string line_end_;
  bool has_decimal_comma_ = false, has_row_names_ = false, quotes_all_ = false;
};

}  // namespace mixwell::test
