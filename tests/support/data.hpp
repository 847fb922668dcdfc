// Reference data, which lives outside the repository in the folder that MIXWELL_DATA names.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <Eigen/Core>

namespace mixwell::test {

/// The path of a reference file. If there is none, says so and has CTest list the test as skipped,
/// unless it fails: the caller just returns.
[[nodiscard]] std::optional<std::filesystem::path> data_file(const std::filesystem::path& name);

/// Whether any call of `data_file` has come back empty.
[[nodiscard]] bool data_was_missing();

/// Columns of text, by name. An unknown name throws.
class table {
 public:
  [[nodiscard]] Eigen::Index rows() const;
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::vector<std::string> text(std::string_view column) const;

  /// The column as numbers, with R's NA as NaN.
  [[nodiscard]] Eigen::VectorXd numbers(std::string_view column) const;

 private:
  friend table read_table(const std::filesystem::path& path);

  std::vector<std::string> names_;
  std::vector<std::vector<std::string>> rows_;
};

/// Reads a CSV file that has a header line and no quoting.
[[nodiscard]] table read_table(const std::filesystem::path& path);

}  // namespace mixwell::test
