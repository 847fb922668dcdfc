// The harness must catch kernels that are a little wrong.
#include "support/harness.hpp"

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

enum class fault { none, no_hastings_term, shared_noise, too_warm, no_movement, no_tail };

/// A walk that drifts to the right, and so needs its Hastings term. One type plants every fault.
struct planted_walk {
  fault planted;

  template <class View>
  auto step(View& view, mw::generator_for<View>& random) const {
    using number = typename View::number;
    constexpr double drift = 0.2;
    number log_hastings = 0;
    for (std::size_t i = 0; i < view.dimension(); ++i) {
      number z = random.normal();
      if (planted == fault::shared_noise) z = z.lane(0);
      view.proposal()[i] = view.position()[i] + (planted == fault::no_movement ? 0 : 0.7 * (z + drift));
      if (planted != fault::no_hastings_term) log_hastings -= 2 * drift * (z + drift);
    }
    // These sample the density to the power 0.9, which widens a normal by 5%, and cut off 1% of a tail.
    if (planted == fault::too_warm) log_hastings -= 0.1 * (view.evaluate() - view.log_density());
    if (planted == fault::no_tail) log_hastings += select(view.proposal()[2] > 2.77, -mw::infinity, 0);
    return mw::metropolis(view, random, log_hastings);
  }
};

auto planted(fault kind) { return mw::sampler{mw::test::awkward_target(), planted_walk{kind}}; }

}  // namespace

TEST_CASE("the harness passes a right kernel") {
  CHECK(mw::test::is_invariant(planted(fault::none), mw::test::awkward_law()));
  CHECK(mw::test::follows(planted(fault::none).run({.draws = 20'000, .thin = 50, .seed = 1}),
                          mw::test::awkward_law()));
}

TEST_CASE("the harness catches planted faults") {
  const auto law = mw::test::awkward_law();
  const fault kind = GENERATE(fault::no_hastings_term, fault::too_warm, fault::no_tail);
  CAPTURE(kind);
  CHECK_THAT(mw::test::is_invariant(planted(kind), law, 20, {8}).failure, mentions("is wrong"));
  const auto fit = planted(kind).run({.draws = 20'000, .thin = 50, .seed = 1, .init = {{"c", 1}}});
  CHECK_FALSE(mw::test::follows(fit, law));
  // Only the walk that runs away gives itself up: the others look fine.
  CHECK(fit.warnings().empty() == (kind != fault::no_hastings_term));
}

TEST_CASE("the harness catches chains that share noise, or stand still") {
  const auto law = mw::test::awkward_law();
  CHECK_THAT(mw::test::is_invariant(planted(fault::shared_noise), law, 20, {8}).failure,
             mentions("independence"));
  CHECK_THAT(mw::test::is_invariant(planted(fault::no_movement), law, 20, {8}).failure,
             mentions("hardly moves"));
}
