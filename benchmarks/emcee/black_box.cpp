// Lets emcee call the very functions that calls.cpp samples, through Python's ctypes.
#include <cstddef>
#include <filesystem>

#include "support/black_boxes.hpp"

namespace test = mixwell::test;

extern "C" {

/// It lasts as long as the process.
const test::black_box* open_black_box(const char* path) {
  const std::filesystem::path folder = path;
  return new test::black_box(
      test::black_boxes::named(folder.filename(), test::read_table(folder / "data.csv")));
}

void call_black_box(const test::black_box* box, const double* points, std::size_t count, double* results) {
  for (std::size_t n = 0; n < count; ++n) results[n] = box->log_density(points + (n * box->bounds.size()));
}
}
