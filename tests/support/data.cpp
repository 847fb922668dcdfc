// Finds and reads the reference data.
#include "support/data.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <limits>
#include <sstream>

#include <mixwell/core/error.hpp>

namespace mixwell::test {
namespace {

bool any_file_missing = false;

std::vector<std::string> split_fields(const std::string& line) {
  std::vector<std::string> fields;
  std::istringstream stream(line);
  for (std::string field; std::getline(stream, field, ',');) {
    fields.push_back(field);
  }
  return fields;
}

double to_number(const std::string& field) {
  return field == "NA" ? std::numeric_limits<double>::quiet_NaN() : std::stod(field);
}

}  // namespace

std::optional<std::filesystem::path> data_file(const std::filesystem::path& name) {
  const char* folder = std::getenv("MIXWELL_DATA");
  if (folder != nullptr && std::filesystem::exists(folder / name)) {
    return folder / name;
  }
  any_file_missing = true;
  std::cout << "Skipped: set MIXWELL_DATA to the folder that holds " << name << '\n';
  return std::nullopt;
}

bool data_was_missing() { return any_file_missing; }

Eigen::Index table::rows() const { return std::ssize(rows_); }

std::vector<std::string> table::text(std::string_view column) const {
  const auto name = std::ranges::find(names_, column);
  detail::require(name != names_.end(), "the table has no column ", column);
  std::vector<std::string> fields(rows_.size());
  std::ranges::transform(rows_, fields.begin(), [&](const auto& row) { return row[name - names_.begin()]; });
  return fields;
}

Eigen::VectorXd table::numbers(std::string_view column) const {
  Eigen::VectorXd values(rows());
  std::ranges::transform(text(column), values.data(), to_number);
  return values;
}

table read_table(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string line;
  detail::require(!std::getline(file, line).fail(), "cannot read a header line from ", path);
  table result;
  result.names_ = split_fields(line);
  while (std::getline(file, line)) {
    const auto& row = result.rows_.emplace_back(split_fields(line));
    detail::require(row.size() == result.names_.size(), "row ", result.rows(), " of ", path, " has ",
                    row.size(), " fields, not ", result.names_.size());
  }
  return result;
}

}  // namespace mixwell::test
