// What the option `stop` accepts, and the chains and fits of a run that it or a time limit has ended.
#include <atomic>
#include <chrono>
#include <cmath>
#include <string>
#include <thread>
#include <tuple>

#include <mixwell/mixwell.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

struct uniform_walk {
  static constexpr bool narrow_only = true;

  static auto step(auto& view, auto& random) {
    view.proposal()[0] = view.position()[0] + (4 * (random.uniform() - 0.5));
    return mw::metropolis(view, random);
  }
};

auto make_sampler() {
  return mw::sampler{mw::density([](auto x) { return -x * x / 2; }, mw::real("x")), uniform_walk{},
                     mw::trace{}, mw::history{}};
}

}  // namespace

TEST_CASE("stop follows a flag, and nothing if it is left out") {
  CHECK(!mw::stop_option{}.stop_possible());
  CHECK(!mw::stop_option{}.stop_requested());
  CHECK(!mw::stop_option{nullptr}.stop_possible());

  std::atomic<bool> flag = false;
  const mw::stop_option stop = &flag;
  CHECK((stop.stop_possible() && !stop.stop_requested()));
  flag = true;
  CHECK(stop.stop_requested());
}

#ifdef __cpp_lib_jthread
TEST_CASE("stop follows a std::stop_token") {
  CHECK(!mw::stop_option{std::stop_token{}}.stop_possible());

  std::stop_source source;
  const mw::stop_option stop = source.get_token();
  CHECK((stop.stop_possible() && !stop.stop_requested()));
  source.request_stop();
  CHECK(stop.stop_requested());
}
#endif

TEST_CASE("continued_with keeps the stop request and the time limit") {
  std::atomic<bool> flag = false;
  auto first = make_sampler().start({.warmup = 10, .seed = 1, .stop = &flag});
  auto second = first.continued_with(uniform_walk{}, 0);
  second.draw(10);
  flag = true;
  second.draw(1000);
  CHECK(second.result().record().draws == 10);
  CHECK(second.result().record().stopped);

  flag = false;
  first.set_time_limit(std::chrono::nanoseconds(1));
  while (!first.out_of_time()) std::this_thread::yield();
  second = first.continued_with(uniform_walk{}, 0);
  second.draw(1000);
  CHECK(second.result().record().draws == 0);
  CHECK(second.result().record().timed_out);
}

TEST_CASE("a fit with no draws gives empty matrices, and NaN with a reason") {
  const std::atomic<bool> flag = true;
  auto live = make_sampler().prepare({.warmup = 100, .seed = 1, .stop = &flag});
  const int transition_count = GENERATE(0, 10);
  live.step(transition_count);
  live.draw(100);
  const auto fit = live.result();
  const auto twice = [](auto x) { return 2 * x; };
  for (const mw::chain_estimate& estimate :
       {fit.expectation("x"), fit.expectation(twice, "x"), fit.jackknife(twice, "x"),
        fit.over().expectation("x"), fit.over({.from = 51, .every = 2}).expectation(twice, "x"),
        fit.over().jackknife(twice, "x")}) {
    CHECK(std::isnan(estimate.value));
    CHECK(std::isnan(estimate.mcse));
    CHECK_THAT(std::string(estimate.reason), mentions("no draws"));
  }
  CHECK(fit.draws("x").rows() == 0);
  CHECK(fit.over().draws("x").rows() == 0);
  CHECK(fit.over().size() == 0);
  CHECK(std::isnan(fit.acceptance_rate()));
  CHECK(fit.get<mw::history>().log_density().rows() == (transition_count == 0 ? 0 : 11));
  CHECK_THAT(fit.warnings().at(0), mentions("warm-up"));
  CHECK_THROWS_WITH(fit.over({.from = 5, .to = 2}), mentions("5 to 2"));
}

TEST_CASE("summarizing a fit does not write to its results, which other threads may be copying") {
  const auto fit = make_sampler().run({.warmup = 10, .draws = 1000, .seed = 1});
  const auto copy_trace = [&] { return mw::trace::result(fit.get<mw::trace>()).size(); };
  const auto expected_count = mw::test::allocations_in(copy_trace).count;
  CHECK(fit.row(0).ess_bulk > 100);
  CHECK(mw::test::allocations_in(copy_trace).count == expected_count);

  // For the thread sanitizer.
  const auto unsummarized = make_sampler().run({.warmup = 10, .draws = 1000, .seed = 1});
  std::thread summarizing([&] { std::ignore = unsummarized.summary(); });
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the copy is the read under test
  const mw::trace::result copy = unsummarized.get<mw::trace>();
  summarizing.join();
  CHECK(copy.draws("x") == fit.draws("x"));
}
