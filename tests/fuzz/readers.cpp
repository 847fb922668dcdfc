// Feeds any bytes to the readers, and what they accept to the export and the report.
// Run it with `./dev fuzz readers tests/io/seeds`.
#include <cstddef>
#include <cstdint>
#include <string>

#include "io/any_text.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mixwell::table_format format{.decimal_comma = size % 7 == 0};
  if (size % 5 == 0) format.header = size % 2 == 0;
  mixwell::test::check_any_text(std::string(data, data + size), format);
  return 0;
}
