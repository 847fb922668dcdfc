// Every kernel under every wrapper, with every operation on live chains. tests/gibbs has a subset.
#include <cmath>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/live_chain_checks.hpp"

namespace mw = mixwell;

namespace {

template <class Kernel>
void check_every_wrapper(const Kernel& unrestricted) {
  using mw::test::check_live_chain_operations;
  const auto kernel = mw::test::restrict_width(unrestricted);
  SECTION("in_turn") {
    mw::test::check_in_turn_is_transparent(kernel);
    check_live_chain_operations(mw::in_turn{kernel});
  }
  SECTION("at_random and repeated") {
    check_live_chain_operations(mw::at_random{kernel, mw::repeated{2, kernel}});
  }
  SECTION("gibbs") { check_live_chain_operations(mw::gibbs{mw::update("x", kernel)}); }
  SECTION("tempering") { check_live_chain_operations(mw::tempering{kernel, {.rungs = 3}}); }
}

}  // namespace

TEST_CASE("random_walk") { check_every_wrapper(mw::random_walk{}); }
TEST_CASE("slice") { check_every_wrapper(mw::slice{}); }
TEST_CASE("elliptical_slice") { check_every_wrapper(mw::elliptical_slice{{.sd = 2}}); }
TEST_CASE("independence, fitted") { check_every_wrapper(mw::independence{}); }
TEST_CASE("independence, given") { check_every_wrapper(mw::independence{mw::normal(1, 1.5)}); }
TEST_CASE("metropolis_hastings") {
  const mw::symmetric proposal([](auto x, auto& random) { return x + random.normal(); });
  check_every_wrapper(mw::metropolis_hastings(proposal));
}
TEST_CASE("hmc") { check_every_wrapper(mw::hmc{}); }
TEST_CASE("nuts") { check_every_wrapper(mw::nuts{}); }
TEST_CASE("mala") { check_every_wrapper(mw::mala{}); }
TEST_CASE("gibbs") { check_every_wrapper(mw::gibbs{}); }
TEST_CASE("a user's kernel with a state") { check_every_wrapper(mw::test::counting_walk{}); }

TEST_CASE("the joint moves of gibbs") {
  const auto make_target = [](double highest) {
    return mw::density([](auto z, auto x) { return mw::normal(12 * z, 1).log_density(x); },
                       mw::integer("z", 0, highest), mw::real("x"));
  };
  const auto check_wrapper = [&](const auto& wrapper) {
    const mw::sampler sampler{make_target(1), wrapper};
    CHECK(mw::test::resumes_exactly(sampler, {3}, 600));
    auto live = sampler.start({.seed = 1});
    live.set_target(make_target(2));
    live.step(50);
    live.draw(1000);
    const mw::chain_estimate mean = live.result().expectation("z");
    CHECK(mean.ess > 500);
    CHECK(std::abs(mean.value - 1) < 5 * mean.mcse);
  };
  const auto kernel = mw::test::restrict_width(mw::gibbs{});
  SECTION("at_random and repeated") { check_wrapper(mw::at_random{kernel, mw::repeated{3, kernel}}); }
  SECTION("gibbs") { check_wrapper(mw::gibbs{mw::update({"x", "z"}, kernel)}); }
  SECTION("tempering") { check_wrapper(mw::tempering{kernel, {.rungs = 3, .hottest = 0.5}}); }
}
