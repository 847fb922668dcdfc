// Messages and refusals.
#include <locale>
#include <ostream>
#include <stdexcept>

#include <mixwell/core/error.hpp>

#include "support/catch.hpp"

namespace {

using mixwell::detail::message;
using mixwell::detail::require;

struct print_counter {
  int* count;

  friend std::ostream& operator<<(std::ostream& out, print_counter counter) {
    return out << ++*counter.count;
  }
};

struct decimal_comma : std::numpunct<char> {
  [[nodiscard]] char do_decimal_point() const override { return ','; }
};

}  // namespace

TEST_CASE("a refusal is an invalid_argument that names the cause") {
  CHECK_THROWS_AS(require(false, "no"), std::invalid_argument);
  CHECK_THROWS_WITH(require(false, "scale must be positive, got ", -0.5),
                    mentions("scale") && mentions("-0.5"));
}

TEST_CASE("a met requirement builds no message") {
  int prints = 0;
  require(true, print_counter{&prints});
  CHECK(prints == 0);
  CHECK_THROWS_WITH(require(false, print_counter{&prints}), "1");
}

TEST_CASE("messages ignore the global locale") {
  const auto previous = std::locale::global(std::locale(std::locale::classic(), new decimal_comma));
  const auto text = message("got ", 2.5);
  std::locale::global(previous);
  CHECK(text == "got 2.5");
}
