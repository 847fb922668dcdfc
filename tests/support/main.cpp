// Runs the test cases, and tells CTest whether they passed, failed or lacked their reference data.
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cstdlib>

#include "support/data.hpp"

// Weak, since a study with its own main may still need a template that this file instantiates.
[[gnu::weak]] int main(int argc, char** argv) {
  constexpr int skipped = 4;  // SKIP_RETURN_CODE in CMakeLists.txt, and the one that Catch2 3 registers
  if (Catch::Session{}.run(argc, argv) != 0) {
    return EXIT_FAILURE;  // Catch2 2 returns the number of failures, which might be that of a skip
  }
  return mixwell::test::data_was_missing() ? skipped : EXIT_SUCCESS;
}
