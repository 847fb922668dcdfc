#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <set>
#include <vector>

#include <mixwell/random/generator.hpp>

#include "support/catch.hpp"
#include "support/harness.hpp"

namespace mw = mixwell;

namespace {

using pack = mw::lanes<8>;
using pack_generator = mw::basic_generator<pack>;

struct law {
  const char* name;
  std::function<pack(pack_generator&)> draw;
  std::function<double(double)> cdf;
  double low, high;  // each leaves out 1e-5
};

const std::array laws{
    law{"uniform", [](auto& random) { return random.uniform(); }, [](double x) { return x; }, 1e-5, 1 - 1e-5},
    law{"normal", [](auto& random) { return random.normal(); }, mw::test::normal_cdf, -4.264890794,
        4.264890794},
    law{"step", [](auto& random) { return random.normal_steps(1)[0]; }, mw::test::normal_cdf, -4.264890794,
        4.264890794},
    law{"exponential", [](auto& random) { return random.exponential(); },
        [](double x) { return -std::expm1(-x); }, 1.000005e-5, 11.51292546}};

/// Feeds a law chosen words in place of random ones.
template <class Law>
std::array<double, 2> from_words(std::uint64_t first, std::uint64_t second) {
  auto next = [&, calls = 0]() mutable {
    return mw::detail::words<pack>::filled(calls++ == 0 ? first : second);
  };
  std::array<pack, Law::rows> made{};
  Law::draw(next, made.data(), 1);
  return {made[0].lane(0), made[Law::rows / 2].lane(0)};
}

}  // namespace

TEST_CASE("the generators give their published first outputs") {
  std::uint64_t counter = 1234567;
  CHECK(mw::detail::split_mix(counter) == 6457827717110365317U);
  using word = mw::detail::words<pack>;
  mw::detail::xoshiro<pack> bits{{word::filled(1), word::filled(2), word::filled(3), word::filled(4)}};
  for (const std::uint64_t expected :
       {41943041ULL, 58720359ULL, 3588806011781223ULL, 3591011842654386ULL, 9228616714210784205ULL}) {
    CHECK(std::bit_cast<std::uint64_t>(bits().as_number().lane(5)) == expected);
  }
}

TEST_CASE("variates follow their laws, out to one in 100,000") {
  for (const law& each : laws) {
    CAPTURE(each.name);
    pack_generator random(1);
    Eigen::VectorXd uniforms(400'000);
    for (Eigen::Index i = 0; i < uniforms.size(); i += 8) each.draw(random).store(&uniforms[i]);
    CHECK(mw::test::uniformity(uniforms.unaryExpr(each.cdf)) > 1e-6);
    std::array<pack, 2> tails{};
    for (int i = 0; i < 5'000'000; ++i) {
      const pack x = each.draw(random);
      tails = {tails[0] + (x < each.low), tails[1] + (x > each.high)};
    }
    for (const pack& tail : tails) {
      double count = 0;
      for (std::size_t lane = 0; lane < pack::width; ++lane) count += tail.lane(lane);
      CHECK(std::abs(count - 400) < 5 * 20);
    }
  }
}

TEST_CASE("variates are their formulas of the words, to the furthest tail") {
  std::mt19937_64 bits(1);
  for (int trial = 0; trial < 6400; ++trial) {
    const std::uint64_t first = trial == 0 ? ~0ULL : bits() >> (trial % 64);
    const std::uint64_t second = bits();
    const double u = (static_cast<double>(first >> 12) + 0.5) * 0x1p-52;
    const double radius = std::sqrt(-2 * std::log(u));
    const double angle = 2 * std::numbers::pi * ((static_cast<double>(second >> 12) * 0x1p-52) - 0.5);
    const auto [x, y] = from_words<mw::detail::normal_law>(first, second);
    REQUIRE(std::hypot(x - (radius * std::cos(angle)), y - (radius * std::sin(angle))) < 3e-15 * radius);
    REQUIRE(from_words<mw::detail::exponential_law>(first, 0)[0] ==
            Approx(-std::log(u)).epsilon(1e-15).scale(0));
    const auto [a, b] = from_words<mw::detail::rough_normal_law>(first, second);
    const double rough_u = static_cast<double>((first >> 33) | 1) * 0x1p-31;
    REQUIRE(((a * a) + (b * b)) / 2 == Approx(-std::log(rough_u)).epsilon(2e-6).margin(2e-7));
    // One bit flips a step and changes nothing else.
    constexpr std::uint64_t sign = std::uint64_t{1} << 32;
    REQUIRE(from_words<mw::detail::rough_normal_law>(first, second ^ sign) == std::array{-a, b});
    REQUIRE(from_words<mw::detail::rough_normal_law>(first ^ sign, second) == std::array{a, -b});
  }
}

TEST_CASE("no variate is correlated with another lane's or an earlier one, nor are their squares") {
  for (const law& each : laws) {
    CAPTURE(each.name);
    pack_generator random(2);
    constexpr Eigen::Index count = 20'000;
    Eigen::ArrayXXd x(40, count);  // five variates in a row of each lane
    for (Eigen::Index i = 0; i < x.size(); i += 8) each.draw(random).store(x.data() + i);
    x = x.unaryExpr(each.cdf) - 0.5;
    for (const Eigen::ArrayXXd& score :
         {Eigen::ArrayXXd(x * std::sqrt(12)), Eigen::ArrayXXd((x.square() - (1. / 12)) * std::sqrt(180))}) {
      double worst = 0;
      for (Eigen::Index i = 0; i < x.rows(); ++i) {
        for (Eigen::Index j = 0; j < i; ++j)
          worst = std::max(worst, std::abs((score.row(i) * score.row(j)).sum()));
      }
      CHECK(worst / std::sqrt(count) < 6);
    }
  }
}

TEST_CASE("neighbouring seeds and chains give unrelated streams, from the first number") {
  Eigen::VectorXd firsts(10'000);
  for (Eigen::Index i = 0; i < firsts.size(); ++i) firsts[i] = mw::generator(i % 100, i / 100).uniform();
  CHECK(mw::test::uniformity(firsts) > 1e-6);
  CHECK(std::set(firsts.begin(), firsts.end()).size() == 10'000);
}

TEST_CASE("a chain's numbers do not depend on its pack") {
  pack_generator narrow(3, mw::wide_width - 8);
  mw::basic_generator<mw::lanes<mw::wide_width>> wide(3);
  for (int i = 0; i < 100; ++i) {
    REQUIRE(narrow.normal().lane(3) == wide.normal().lane(mw::wide_width - 5));
    REQUIRE(narrow.normal_steps(50)[49].lane(3) == wide.normal_steps(50)[49].lane(mw::wide_width - 5));
  }
}

TEST_CASE("steps are the same whether they are borrowed or visited, in runs of any length") {
  pack_generator borrowing(6);
  pack_generator visiting(6);
  for (std::size_t count = 0; count < 80; ++count) {
    const auto steps = borrowing.normal_steps(count);
    std::size_t visits = 0;
    visiting.each_normal_step(count, [&](std::size_t i, const pack& step) {
      REQUIRE(i == visits++);
      REQUIRE(all(step == steps[i]));
    });
    REQUIRE(visits == count);
  }
}

TEST_CASE("the generator serves the standard distributions") {
  STATIC_REQUIRE(std::uniform_random_bit_generator<mw::generator>);
  STATIC_REQUIRE_FALSE(std::uniform_random_bit_generator<pack_generator>);
  mw::generator random(4);
  std::weibull_distribution<> weibull(2);
  const auto probability = [&] { return std::exp(-mw::square(weibull(random))); };
  CHECK(mw::test::uniformity(Eigen::VectorXd::NullaryExpr(20'000, probability)) > 1e-6);
}

TEST_CASE("a branch on a random number has its true odds in every lane, and reuses no number") {
  pack_generator random(5);
  constexpr int calls = 20'000;
  pack taken = 0;
  std::set<double> seen;
  for (int call = 0; call < calls; ++call) {
    random.each_pass(pack::mask(true), [&](const auto& surviving) {
      const bool rare = random.uniform() < 0.3;
      // The longer branch runs past the end of a block.
      std::vector<pack> drawn(rare && call % 50 == 0 ? 70 : 1);
      for (pack& each : drawn) each = random.normal();
      taken += select(surviving, rare ? 1 : 0, 0);
      if (!is_set(surviving, 7)) return;
      for (const pack& each : drawn) REQUIRE(seen.insert(each.lane(7)).second);
    });
  }
  CHECK(all(abs(taken - (0.3 * calls)) < 5 * std::sqrt(0.21 * calls)));
}

TEST_CASE("a saved generator goes on from the middle of a block") {
  mw::generator original(6);
  for (int i = 0; i < 300; ++i) original.normal();
  mw::archive saving;
  saving(original);
  const auto bytes = std::move(saving).bytes();
  mw::generator loaded(7);
  mw::archive{bytes}(loaded);
  for (int i = 0; i < 600; ++i)
    REQUIRE(loaded.normal() + loaded.uniform() == original.normal() + original.uniform());
}
