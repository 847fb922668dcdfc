// Times rivals side by side, and prints tables of their ratios.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

namespace mixwell::bench {

struct rival {
  std::string name;
  double units;  ///< of work in one call, such as chain steps
  std::function<void()> run;
};

/// Each rival's nanoseconds of wall time per unit: the median of five rounds, in which the rivals take turns
/// so that a change in the machine's speed touches all alike.
inline std::map<std::string, double> race(const std::vector<rival>& rivals, double least_seconds = 0.01) {
  struct collector : benchmark::BenchmarkReporter {
    std::vector<double> times;
    bool ReportContext(const Context& /*context*/) override { return true; }
    void ReportRuns(const std::vector<Run>& runs) override { times.push_back(runs[0].GetAdjustedRealTime()); }
  } collected;
  benchmark::ClearRegisteredBenchmarks();
  for (const rival& each : rivals) {
    const auto time = [&each](benchmark::State& state) {
      while (state.KeepRunning()) each.run();
    };
    benchmark::RegisterBenchmark(each.name.c_str(), time)->MinTime(least_seconds)->UseRealTime();
  }
  constexpr std::size_t rounds = 5;
  for (std::size_t round = 0; round < rounds; ++round) benchmark::RunSpecifiedBenchmarks(&collected, "all");
  std::map<std::string, double> medians;
  for (std::size_t i = 0; i < rivals.size(); ++i) {
    std::vector<double> times(rounds);
    for (std::size_t round = 0; round < rounds; ++round)
      times[round] = collected.times[(round * rivals.size()) + i];
    std::ranges::sort(times);
    medians[rivals[i].name] = times[rounds / 2] / rivals[i].units;
  }
  return medians;
}

/// A Markdown table, printed a row at a time.
class table {
 public:
  table(const std::string& title, const std::vector<std::string>& columns) {
    std::cout << "\n| " << title;
    for (const std::string& column : columns) std::cout << " | " << column;
    std::cout << " |\n|---";
    for (std::size_t i = 0; i < columns.size(); ++i) std::cout << "|--:";
    std::cout << "|\n";
  }

  void add(const std::string& label, const std::vector<double>& values) {
    print(label, values);
    rows_.push_back(values);
  }

  void add_geometric_means() const {
    std::vector<double> means(rows_[0].size(), 1);
    for (const auto& row : rows_) {
      for (std::size_t i = 0; i < row.size(); ++i)
        means[i] *= std::pow(row[i], 1 / static_cast<double>(rows_.size()));
    }
    print("geometric mean", means);
  }

 private:
  static void print(const std::string& label, const std::vector<double>& values) {
    std::cout << "| " << label << std::fixed;
    for (const double value : values)
      std::cout << " | " << std::setprecision(value < 10 ? 2 : static_cast<int>(value < 100)) << value;
    std::cout << " |\n" << std::flush;
  }

  std::vector<std::vector<double>> rows_;
};

}  // namespace mixwell::bench
