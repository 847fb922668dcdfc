// Kernels made of other kernels.
#include <array>
#include <cmath>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/harness.hpp"
#include "support/resume.hpp"

namespace mw = mixwell;

namespace {

/// Appends its digit to a number, and counts its steps.
struct journal {
  double last_digits = 0;
  std::array<double, 3> steps{};
};

struct write_digit {
  int digit;
  bool accepts = true;

  [[nodiscard]] std::string name() const { return digit == 0 ? "zero" : "digit"; }

  template <class View>
  bool step(View& view, mw::generator& /*random*/) const {
    view.state().last_digits = std::fmod((10 * view.state().last_digits) + digit, 1e6);
    ++view.state().steps[digit];
    return accepts;
  }
};

auto journal_target() {
  return mw::custom_state(journal{},
                          mw::observable{"digits", [](const journal& j) { return j.last_digits; }});
}

auto nested_walks() {
  const mw::random_walk short_steps{{.scale = 0.1, .adapt = false}};
  return mw::sampler{mw::test::awkward_target(),
                     mw::in_turn{short_steps, mw::at_random{{1, 3},
                                                            mw::repeated{3, mw::random_walk{}},
                                                            mw::random_walk{{.scale = 1e3}}}}};
}

using mixed_digits = mw::at_random<write_digit, write_digit, write_digit>;

static_assert(mw::in_turn<mw::random_walk, mw::repeated<mw::random_walk>>::thread_safe);
static_assert(!mw::in_turn<mw::random_walk, mw::repeated<write_digit>>::thread_safe);
static_assert(!mw::kernel_for<mw::in_turn<write_digit, mw::random_walk>, decltype(journal_target())>);

}  // namespace

TEST_CASE("in_turn and repeated take their steps in order, and report each part") {
  const mw::in_turn kernel{write_digit{0}, mw::repeated{3, write_digit{1, false}}, write_digit{2},
                           write_digit{1}};
  auto live = mw::sampler{journal_target(), kernel}.start({.chains = 2, .warmup = 5, .seed = 1});
  live.draw(10);
  CHECK(live.state()[1].last_digits == 11121);
  CHECK(live.state()[1].steps == std::array<double, 3>{15, 60, 15});
  const auto fit = live.result();
  CHECK(fit.acceptance_rate() == 0.75);
  CHECK(fit.acceptance_rate("zero") == 1);
  CHECK(fit.acceptance_rate("repeated/digit") == 0);
  CHECK(fit.acceptance_rate("digit 2") == 1);
  CHECK_THROWS_WITH(fit.acceptance_rate("slice"), mentions("slice") && mentions("repeated/digit"));
  CHECK_THAT(mw::detail::message(fit.summary()), mentions("zero 1.00, repeated 0.00"));
}

TEST_CASE("at_random chooses by its weights, and never a part of weight zero") {
  const auto steps_of = [](const mixed_digits& kernel) {
    auto live = mw::sampler{journal_target(), kernel}.start({.chains = 1, .warmup = 100, .seed = 1});
    live.step(39'900);
    return live.state()[0].steps;
  };
  const auto weighted = steps_of(mw::at_random{{3, 1, 0}, write_digit{0}, write_digit{1}, write_digit{2}});
  CHECK(std::abs(weighted[0] - 30'000) < 5 * std::sqrt(40'000 * 0.75 * 0.25));
  CHECK(weighted[2] == 0);
  for (const double steps : steps_of(mw::at_random{write_digit{0}, write_digit{1}, write_digit{2}}))
    CHECK(std::abs(steps - (40'000. / 3)) < 5 * std::sqrt(40'000 * 2. / 9));
}

TEST_CASE("combinators refuse bad weights and counts") {
  const auto mix = [](const std::vector<double>& weights) {
    return mw::at_random{weights, write_digit{0}, write_digit{1}};
  };
  CHECK_THROWS_WITH(mix({1, -1}), mentions("at_random: weight 2") && mentions("-1"));
  CHECK_THROWS_WITH(mix({mw::not_a_number, 1}), mentions("at_random: weight 1"));
  CHECK_THROWS_WITH(mix({0, 0}), mentions("at_random: the weights are all zero"));
  CHECK_THROWS_WITH(mix({1, 1, 1}), mentions("3 weights for 2 kernels"));
  CHECK_THROWS_WITH(mw::repeated(0, write_digit{0}), mentions("repeated: the count"));
}

TEST_CASE("nested kernels keep the law, and each part tunes itself") {
  CHECK(mw::test::is_invariant(nested_walks(), mw::test::awkward_law()));
  const auto fit = nested_walks().run({.draws = 10'000, .thin = 10, .seed = 1});
  CHECK(mw::test::follows(fit, mw::test::awkward_law()));
  CHECK(fit.acceptance_rate("random_walk") > 0.7);
  CHECK(fit.acceptance_rate("at_random/repeated/random_walk") == Approx(0.285).margin(0.08));
  CHECK(fit.acceptance_rate("at_random/random_walk") == Approx(0.285).margin(0.08));
}

TEST_CASE("nested kernels continue to the same bits") { CHECK(mw::test::resumes_exactly(nested_walks())); }
