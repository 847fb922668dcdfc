// mixwell's side of the count of calls: `sample`, with default options, on a black box.
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "report.hpp"
#include "support/black_boxes.hpp"

namespace mw = mixwell;

int main(int count, char** arguments) {
  if (count < 3) return std::cerr << "usage: " << arguments[0] << " FOLDER SEEDS [START...]\n", 2;
  const std::filesystem::path folder = arguments[1];
  const auto box = mw::test::black_boxes::named(folder.filename(), mw::test::read_table(folder / "data.csv"));
  std::vector<std::string> labels;
  for (const auto& each : box.bounds) labels.push_back(each.name);
  std::vector<mw::start> starts;
  for (int k = 3; k < count; ++k) starts.push_back({labels.at(k - 3), std::stod(arguments[k])});
  for (int seed = 1; seed <= std::stoi(arguments[2]); ++seed) {
    std::int64_t calls = 0;
    const auto fit = mw::sample(box.target(calls), {.seed = seed, .init = starts});
    bench::report_run(fit, labels, static_cast<double>(calls));
  }
}
