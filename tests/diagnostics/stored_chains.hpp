// Chains for the tests of estimators over stored draws: simulated ones, and those with values from R.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string_view>

#include <Eigen/Core>

#include "support/catch.hpp"
#include "support/data.hpp"

namespace mixwell::test {

/// Stationary chains with unit variance and autocorrelation phi^lag.
inline Eigen::MatrixXd ar1(double phi, Eigen::Index length, Eigen::Index chains, std::uint64_t seed) {
  std::mt19937_64 rng(seed);
  std::normal_distribution<double> normal;
  Eigen::MatrixXd x(length, chains);
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    x(i) = i % length == 0 ? normal(rng) : phi * x(i - 1) + std::sqrt(1 - phi * phi) * normal(rng);
  }
  return x;
}

/// Equal to a relative tolerance, or both NaN.
inline bool close(double actual, double expected, double tolerance = 1e-9) {
  UNSCOPED_INFO(Catch::Detail::stringify(actual) << " against " << Catch::Detail::stringify(expected));
  return std::isnan(expected) ? std::isnan(actual)
                              : std::abs(actual - expected) <= tolerance * std::abs(expected);
}

struct reference_row {
  const table* values;
  Eigen::Index index;
  double tolerance;

  [[nodiscard]] double operator[](std::string_view column) const { return values->numbers(column)[index]; }

  void check(std::string_view column, std::initializer_list<double> results) const {
    INFO(column);
    for (const double result : results) {
      CHECK(close(result, (*this)[column], tolerance));
    }
  }

  /// For whatever rests on an ESS. Below 12 draws R's is an accident of its indexing, and ours is NaN.
  void check_ess(std::string_view column, std::initializer_list<double> results) const {
    if ((*this)["draws"] >= 12) {
      check(column, results);
      return;
    }
    for (const double result : results) {
      CHECK(std::isnan(result));
    }
  }
};

/// Calls `visit(draws, reference_row)` for each reference file, if the reference data is there.
template <class Visit>
void for_each_reference(Visit visit) {
  const auto path = data_file("diagnostics/expected.csv");
  if (!path) {
    return;
  }
  const table expected = read_table(*path);
  REQUIRE(expected.rows() > 0);
  Eigen::Index index = 0;
  for (const auto& file : expected.text("file")) {
    INFO(file);
    const reference_row row{
        .values = &expected, .index = index++, .tolerance = file == "large_offset.csv" ? 1e-6 : 1e-9};
    Eigen::MatrixXd draws = read_table(path->parent_path() / file).numbers("x");
    draws.resize(static_cast<Eigen::Index>(row["draws"]), static_cast<Eigen::Index>(row["chains"]));
    visit(draws, row);
  }
}

}  // namespace mixwell::test
