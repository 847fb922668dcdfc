// Random numbers for lanes that do not wait.
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include <mixwell/random/generator.hpp>

#include "support/catch.hpp"
#include "support/harness.hpp"

namespace mw = mixwell;

namespace {

/// What `chain` gets in 4000 turns, when each lane of its pack sits out a round at random.
template <std::size_t Width>
std::vector<double> numbers_of(std::size_t chain, double chance_of_a_turn) {
  using number = mw::lanes<Width>;
  const std::size_t lane = chain % Width;
  mw::basic_generator<number> random(7, chain - lane);
  std::vector<double> got;
  std::array<number, 19> normals{};
  while (got.size() < 4000 * (2 + normals.size())) {
    const auto drawing = random.uniform() < chance_of_a_turn;
    const double kept = normals[0].lane(lane);
    const number uniform = random.by_lane().uniform(drawing);
    const number exponential = random.by_lane().exponential(drawing);
    random.by_lane().fill_normal(drawing, normals);
    if (is_set(drawing, lane)) {
      got.push_back(uniform.lane(lane));
      got.push_back(std::exp(-exponential.lane(lane)));
      for (const number& normal : normals) got.push_back(mw::test::normal_cdf(normal.lane(lane)));
    } else if (normals[0].lane(lane) != kept) {
      FAIL("a lane that did not draw was overwritten");
    }
  }
  return got;
}

Eigen::ArrayXd as_array(const std::vector<double>& values) {
  return Eigen::ArrayXd::Map(values.data(), std::ssize(values));
}

}  // namespace

TEST_CASE("a lane's own numbers depend on neither its neighbours nor its pauses") {
  const auto unbroken = numbers_of<mw::narrow_width>(13, 1);
  CHECK(numbers_of<mw::narrow_width>(13, 0.3) == unbroken);
  // The compiler may fuse a multiplication and an addition at one width and not at another.
  CHECK((as_array(numbers_of<1>(13, 0.5)) - as_array(unbroken)).abs().maxCoeff() < 1e-14);
  CHECK((as_array(numbers_of<mw::wide_width>(13, 0.5)) - as_array(unbroken)).abs().maxCoeff() < 1e-14);
}

TEST_CASE("a lane's own numbers follow their laws, and are unrelated") {
  const Eigen::ArrayXd ours = as_array(numbers_of<mw::narrow_width>(2, 0.5));
  const Eigen::ArrayXd theirs = as_array(numbers_of<mw::narrow_width>(3, 0.5));
  for (Eigen::Index kind = 0; kind < 21; ++kind)
    CHECK(mw::test::uniformity(ours.reshaped(21, 4000).row(kind).transpose()) > 1e-6);
  const Eigen::Index count = ours.size() - 1;
  const double limit = 5 * std::sqrt(count) / 12;
  CHECK(std::abs(((ours - 0.5) * (theirs - 0.5)).sum()) < limit);
  CHECK(std::abs(((ours.head(count) - 0.5) * (ours.tail(count) - 0.5)).sum()) < limit);
}
