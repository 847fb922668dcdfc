// Sizes beyond the limit are refused at their declaration, before anything is allocated for them.
#include <cstdint>
#include <string>

#include <mixwell/core/names.hpp>
#include <mixwell/target/cholesky_factor.hpp>
#include <mixwell/target/integer.hpp>
#include <mixwell/target/ordered.hpp>
#include <mixwell/target/parameter.hpp>
#include <mixwell/target/periodic.hpp>
#include <mixwell/target/simplex.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;

TEST_CASE("every kind of parameter refuses a size beyond the limit") {
  const std::int64_t size = GENERATE(as<std::int64_t>(), 100'000'001, 10'000'000'000, INT64_MAX);
  const auto names_size = mentions("x: the size " + std::to_string(size));
  const auto names_limit = mentions("exceeds the limit of 100000000 scalars");
  CHECK_THROWS_WITH(mw::real("x", size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::real("x", size, 1), names_size && names_limit);
  CHECK_THROWS_WITH(mw::positive("x", size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::bounded("x", 0, 1, size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::above("x", 0, size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::below("x", 0, size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::ordered("x", size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::positive_ordered("x", size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::simplex("x", size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::cholesky_covariance("x", size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::cholesky_correlation("x", size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::integer("x", 0, 5, size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::binary("x", size), names_size && names_limit);
  CHECK_THROWS_WITH(mw::periodic("x", 0, 1, size), names_size && names_limit);
}

TEST_CASE("the limit applies to the product of the sizes, even if it overflows") {
  CHECK(mw::real("x", 100'000'000).size() == 100'000'000);
  CHECK(mw::real("x", 10'000, 10'000).size() == 100'000'000);
  CHECK_THROWS_WITH(mw::real("x", 10'000, 10'001), mentions("10000 x 10001 exceeds the limit"));
  CHECK_THROWS_WITH(mw::cholesky_correlation("x", 10'001), mentions("10001 x 10001 exceeds the limit"));
  constexpr std::size_t root_of_overflow = std::size_t{1} << 32;
  CHECK_THROWS_WITH(mw::real("x", root_of_overflow, root_of_overflow), mentions("exceeds the limit"));
  // Derived quantities and integrands are declared this way.
  CHECK_THROWS_WITH(mw::names().add({"d", {root_of_overflow, root_of_overflow}}),
                    mentions("exceeds the limit"));
}

TEST_CASE("the limit applies to the sum over all variables") {
  mw::names all;
  all.add({"a", {60'000'000}});
  CHECK_THROWS_WITH(all.add({"b", {60'000'000}}),
                    mentions("b: the size 60000000, with the 60000000 scalars declared before it, exceeds"));
  all.add({"b", {40'000'000}});
  CHECK(all.size() == 100'000'000);
}

TEST_CASE("an array's labels may not repeat any earlier name with its stem") {
  mw::names all;
  for (const char* name : {"b[2]", "c[1]", "b[7]", "b[1,1]"}) all.add({name});
  CHECK_THROWS_WITH(all.add({"b", {3}}), mentions("'b[2]' is used twice"));
  all.add({"b", {1}});
  CHECK(all.find_scalar("b[1]") == 4);
}
