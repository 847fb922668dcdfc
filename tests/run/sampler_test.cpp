// Options, threads, live chains, and densities that misbehave. All share two sampler types.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <functional>
#include <mutex>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/gaussians.hpp"

namespace mw = mixwell;

namespace {

/// Any function of one bounded double.
auto line(std::function<double(double)> f, const mw::random_walk::settings& walk = {},
          double low = -mw::infinity, double high = mw::infinity) {
  return mw::sampler{mw::density(std::move(f), mw::bounded("x", low, high)), mw::random_walk{walk}};
}

double bell(double x) { return -x * x / 2; }

auto lanes_target(double centre = 0, std::function<void()> hook = [] {}, int size = 3) {
  return mw::density(
      [centre, hook = std::move(hook)](auto s, const auto& z, const auto& v) {
        hook();
        if (v[0] > centre + 4) return decltype(s)(mw::not_a_number);
        return -s - (z.squaredNorm() / 2) - ((v.array() - centre).square().sum() * 2);
      },
      mw::positive("s"), mw::real<2>("z").hidden(), mw::real("v", size));
}

auto lanes_sampler(const mw::random_walk::settings& walk = {}, const std::function<void()>& hook = [] {}) {
  return mw::sampler{lanes_target(0, hook), mw::random_walk{walk}, mw::trace{}, mw::moments{}};
}

bool same(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  return a.rows() == b.rows() && a.cols() == b.cols() && (a.array() == b.array()).all();
}

std::string warnings_of(const auto& fit) {
  std::string all;
  for (const std::string& warning : fit.warnings()) all += warning + '\n';
  return all;
}

void check_moments(const auto& fit, double mean, double variance) {
  const Eigen::MatrixXd x = fit.draws("x");
  const Eigen::MatrixXd squares = (x.array() - mean).square();
  CHECK(mw::ess_bulk(x) > 1000);
  CHECK(std::abs(x.mean() - mean) < 5 * mw::mcse_mean(x));
  CHECK(std::abs(squares.mean() - variance) < 5 * mw::mcse_mean(squares));
}

/// Notes which threads call it, slowly enough that threads pay.
struct thread_log {
  std::mutex mutex;
  std::set<std::thread::id> seen;

  void operator()() {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    const std::lock_guard lock(mutex);
    seen.insert(std::this_thread::get_id());
  }
};

}  // namespace

TEST_CASE("the draws are the same bits for any number of threads, and idle lanes reach no statistic") {
  const int chains = GENERATE(1, 3, 8, 9, 33, 64);
  const auto run = [&](int threads) {
    return lanes_sampler().run({.chains = chains, .draws = 3000, .seed = 1, .threads = threads});
  };
  const auto fit = run(1);
  const Eigen::MatrixXd v = fit.draws("v[3]");
  REQUIRE((v.rows() == 3000 && v.cols() == chains));
  CHECK(std::set(v.row(2999).begin(), v.row(2999).end()).size() == static_cast<std::size_t>(chains));
  const auto& moments = fit.get<mw::moments>();
  CHECK(moments.count() == v.size());
  CHECK(moments.mean()[3] == Approx(v.mean()).margin(1e-12));
  CHECK(moments.sd()[3] == Approx(fit.summary()["v[3]"].sd).epsilon(1e-12));
  for (const int threads : {2, 5}) {
    const auto other = run(threads);
    CHECK(same(other.draws("v[3]"), v));
    CHECK(same(other.get<mw::moments>().variance(), moments.variance()));
  }
}

TEST_CASE("a function of doubles gets threads only when asked, and the same bits with them") {
  thread_log log;
  const auto sampler = line([&](double x) { return log(), bell(x); });
  const Eigen::MatrixXd alone = sampler.run({.chains = 7, .warmup = 20, .draws = 20, .seed = 1}).draws("x");
  CHECK(log.seen.size() == 1);
  CHECK(
      same(sampler.run({.chains = 7, .warmup = 20, .draws = 20, .seed = 1, .threads = 3}).draws("x"), alone));
  // The tail probes of warm-up may start two workers of their own, while those of the chains wait.
  CHECK((log.seen.size() >= 3 && log.seen.size() <= 5));

  // Two packs, whose calls go to more than two threads.
  mw::options wider{.chains = 13, .warmup = 20, .draws = 20, .seed = 1};
  const Eigen::MatrixXd two_packs = sampler.run(wider).draws("x");
  log.seen.clear();
  wider.threads = 3;
  CHECK(same(sampler.run(wider).draws("x"), two_packs));
  CHECK(log.seen.size() == 3);
}

TEST_CASE("an exception from the density reaches the caller, from any thread") {
  const auto caller = std::this_thread::get_id();
  const auto trouble = [&] {
    std::this_thread::sleep_for(std::chrono::microseconds(20));
    if (std::this_thread::get_id() != caller) throw std::domain_error("from a worker");
  };
  CHECK_THROWS_WITH(lanes_sampler({}, trouble).run({.chains = 24, .threads = 3}), "from a worker");
  CHECK_THROWS_WITH(line([&](double x) { return trouble(), bell(x); }).run({.threads = 2}), "from a worker");

  // The chains that were ahead when it happened cannot be mistaken for a whole draw.
  std::atomic<int> calls = 0;
  auto live = lanes_sampler({}, [&] {
                if (++calls == 1500) throw std::domain_error("once");
              }).start({.chains = 24, .warmup = 0, .seed = 1, .threads = 1});
  CHECK_THROWS_WITH(live.draw(1000), "once");
  CHECK_THROWS_WITH(live.result(), mentions("interrupted"));
  CHECK_THROWS_WITH(live.step(), mentions("interrupted"));
}

TEST_CASE("every option does something") {
  const auto sampler = line(bell);
  const Eigen::MatrixXd plain = sampler.run({.warmup = 300, .draws = 250, .seed = 1}).draws("x");
  CHECK(plain.cols() == 8);
  CHECK(same(sampler.run({.warmup = 300, .draws = 100, .seed = 1}).draws("x"), plain.topRows(100)));
  CHECK(same(sampler.run({.warmup = 300, .draws = 62, .thin = 4, .seed = 1}).draws("x"),
             plain(Eigen::seqN(3, 62, 4), Eigen::seqN(0, 8))));
  CHECK_FALSE(same(sampler.run({.warmup = 301, .draws = 250, .seed = 1}).draws("x"), plain));
  CHECK_FALSE(same(sampler.run({.warmup = 300, .draws = 250, .seed = 2}).draws("x"), plain));

  const auto fresh = sampler.run({.draws = 10});
  CHECK(fresh.seed() != sampler.run({.draws = 10}).seed());
  CHECK(same(sampler.run({.draws = 10, .seed = fresh.seed()}).draws("x"), fresh.draws("x")));

  for (const double ess : {1000, 20'000}) {
    const auto row = sampler.run({.ess = ess, .seed = 1}).summary()["x"];
    CHECK((std::min(row.ess_bulk, row.ess_tail) >= ess && row.ess_bulk < 4 * ess && row.rhat < 1.01));
  }

  std::vector<mw::progress> heard;
  static_cast<void>(
      sampler.run({.draws = 10, .progress = [&](const mw::progress& now) { heard.push_back(now); }}));
  CHECK((heard.front().warming_up && heard.back().done == 10 && heard.back().total == 10));
}

TEST_CASE("a run that leaves out chains is the run with eight") {
  const auto sampler = lanes_sampler();
  const auto usual =
      sampler.run({.warmup = 200, .draws = 50, .thin = 3, .ess = 7, .seed = 5, .init = {{"s", 2}}});
  const auto named = sampler.run(
      {.chains = 8, .warmup = 200, .draws = 50, .thin = 3, .ess = 7, .seed = 5, .init = {{"s", 2}}});
  CHECK(same(usual.draws("s"), named.draws("s")));
  CHECK(usual.record().least_ess == 7);
  CHECK(sampler.run({2, 10, 20}).draws("s").size() == 2 * 20);
}

TEST_CASE("starts are given by name, for all chains or for each") {
  const auto first = line(bell, {.scale = 1e-9}).run({.warmup = 0, .draws = 1, .init = {{"x", 200}}});
  CHECK((first.draws("x").array() - 200).abs().maxCoeff() < 1e-7);

  const auto live = lanes_sampler().prepare(
      {.chains = 2, .init = {{"s", mw::per_chain({0.5, 7})}, {"v", {1, 2, 3}}, {"z[2]", -1}}});
  CHECK(same(live.state("s"), Eigen::MatrixXd{{0.5, 7}}));
  CHECK(same(live.state("v"), Eigen::MatrixXd{{1, 1}, {2, 2}, {3, 3}}));
  CHECK(same(live.state("z[2]"), Eigen::MatrixXd{{-1, -1}}));
  CHECK(live.state("z[1]")(0) != live.state("z[1]")(1));
  const Eigen::MatrixXd columns{{1, 2}, {3, 4}, {5, 6}};
  CHECK(same(lanes_sampler().prepare({.chains = 2, .init = {{"v", mw::per_chain(columns)}}}).state("v"),
             columns));
}

TEST_CASE("bad options are refused before the density is called") {
  const auto sampler = lanes_sampler({}, [] { FAIL("called"); });
  CHECK_THROWS_WITH(sampler.run({.chains = 0}), "chains must be at least 1, got 0");
  CHECK_THROWS_WITH(sampler.run({.chains = 1'000'000'000}), mentions("chains must be at most"));
  CHECK_THROWS_WITH(sampler.run({.warmup = -1}), "warmup must be at least 0, got -1");
  CHECK_THROWS_WITH(sampler.run({.draws = -5}), "draws must be at least 1, got -5");
  CHECK_THROWS_WITH(sampler.run({.draws = 1e13}), mentions("draws need") && mentions("memory"));
  CHECK_THROWS_WITH(sampler.run({.thin = 0}), mentions("thin"));
  CHECK_THROWS_WITH(sampler.run({.ess = mw::not_a_number}), mentions("ess"));
  CHECK_THROWS_WITH(sampler.run({.threads = 0}), mentions("threads"));
  CHECK_THROWS_WITH(sampler.run({.init = {{"v", {1, 2}}}}), mentions("start of v has 2 values, but v has 3"));
  CHECK_THROWS_WITH(sampler.run({.init = {{"s", mw::per_chain({1, 2})}}}),
                    mentions("2 chains, but there are 8"));
  CHECK_THROWS_WITH(sampler.run({.init = {{"w", 1}}}), mentions("unknown name 'w'"));
  CHECK_THROWS_WITH(sampler.run({.init = {{"v", {1, 2, 3}}, {"v[2]", 1}}}), mentions("v[2] is given twice"));
  CHECK_THROWS_WITH(sampler.run({.init = {{"s", 0}}}),
                    mentions("chain 1 cannot start at s = 0: it must be positive"));
}

TEST_CASE("a start that cannot be left is an error that names chain, parameter and value") {
  const auto exponential = line([](double x) { return x < 0 ? -mw::infinity : -x; });
  CHECK_THROWS_WITH(exponential.run({.chains = 2, .init = {{"x", mw::per_chain({1, -1})}}}),
                    mentions("-inf in chain 2 at x = -1"));
  CHECK_THROWS_WITH(line([](double x) { return -std::log(x) / 2; }).run({.init = {{"x", 0}}}),
                    mentions("+inf in chain 1 at x = 0"));
  CHECK_THROWS_WITH(line(bell, {}, 2, 5).run({.init = {{"x", 5}}}),
                    mentions("x = 5: it must be strictly between 2 and 5"));
  CHECK_THROWS_WITH(lanes_sampler().run({.init = {{"z[1]", mw::infinity}}}), mentions("z[1] = inf"));
  CHECK_THROWS_WITH(line([](double) { return mw::not_a_number; }).run(),
                    mentions("NaN in chain 1") && mentions("random starts"));
  check_moments(
      line([](double x) { return x < 500 ? -mw::infinity : 500 - x; }).run({.ess = 4000, .seed = 1}), 501, 1);
}

TEST_CASE("bounds bring their Jacobians, and fixed steps stay on the declared scale") {
  const auto flat = [](double) { return 0.0; };
  check_moments(line(flat, {}, 2, 5).run({.ess = 9000, .seed = 1}), 3.5, 0.75);
  check_moments(line([](double x) { return -x; }, {}, 0).run({.ess = 9000, .seed = 1}), 1, 1);
  check_moments(line([](double x) { return x; }, {}, -mw::infinity, 3).run({.ess = 9000, .seed = 1}), 2, 1);
  check_moments(line(bell, {}, -1e20, 1e20).run({.ess = 9000, .seed = 1}), 0, 1);
  const auto fixed = line(flat, {.scale = 1, .steps = mw::uniform_steps, .adapt = false}, 2, 5)
                         .run({.draws = 20'000, .seed = 1});
  CHECK(fixed.acceptance_rate() == Approx(5. / 6).margin(0.01));
  const auto window =
      line([](double x) { return x > 0 && x < 1 ? 0 : -mw::infinity; }, {.scale = 10, .adapt = false})
          .run({.ess = 4000, .seed = 1});
  check_moments(window, 0.5, 1. / 12);
  CHECK(window.warnings().empty());
}

TEST_CASE("mass that lies too close to a bound for doubles is reported") {
  const auto beta = [](double shape) {
    return line([=](double x) { return (shape - 1) * std::log(x * (1 - x)); }, {}, 0, 1).run({.seed = 1});
  };
  CHECK_THAT(warnings_of(beta(0.05)), mentions("closer to x = 1 than a double"));
  CHECK(beta(0.5).warnings().empty());
}

TEST_CASE("NaN and +inf are rejected, counted and shown") {
  const double fault = GENERATE(mw::not_a_number, mw::infinity);
  const auto fit = line([=](double x) { return x > 2 ? fault : bell(x); }).run({.seed = 1});
  CHECK(fit.draws("x").maxCoeff() <= 2);
  CHECK(fit.record().log.faults > 100);
  CHECK_THAT(warnings_of(fit), mentions("NaN or +inf") && mentions("at x = "));
}

TEST_CASE("hopeless targets end, with a diagnosis") {
  const auto flat = line([](double) { return 0.0; }).run({.chains = 2, .draws = 1000, .seed = 1});
  CHECK_THAT(warnings_of(flat), mentions("improper"));
  const auto point = line([](double x) {
                       return x == 1 ? 0 : -mw::infinity;
                     }).run({.chains = 2, .seed = 1, .init = {{"x", 1}}});
  CHECK_THAT(warnings_of(point), mentions("No quantity changed") && mentions("cap"));
  const auto modes =
      line([](double x) {
        return bell(std::abs(x) - 100);
      }).run({.chains = 2, .draws = 5000, .seed = 1, .init = {{"x", mw::per_chain({-100, 100})}}});
  CHECK_THAT(warnings_of(modes), mentions("disagree on x"));
  const auto spike =
      line([](double x) {
        return x == 7 ? 1e9 : bell(x);
      }).run({.chains = 3, .draws = 5000, .seed = 1, .init = {{"x", mw::per_chain({0, 7, 0})}}});
  CHECK_THAT(warnings_of(spike), mentions("Chain 2 is stuck"));
  CHECK_THAT(warnings_of(line(bell).run({.draws = 3, .seed = 1})), mentions("too few draws"));
  CHECK_THAT(warnings_of(line(bell).run({.draws = 50, .seed = 1})), mentions("Too few effective draws"));
}

TEST_CASE("chains in a mode of negligible mass are moved, and those in a mode that may count are not") {
  const auto run = [](double depth, const std::vector<double>& starts) {
    return line([=](double x) { return bell(std::abs(x) - 1000) - (x < 0 ? depth : 0); },
                {.scale = 2, .adapt = false})
        .run({.chains = 3, .draws = 5000, .seed = 1, .init = {{"x", mw::per_chain(starts)}}});
  };
  const auto rescued = run(300, {1000, -1000, 1000});
  check_moments(rescued, 1000, 1);
  CHECK_THAT(rescued.notes().at(0), mentions("negligible mass 1 time"));
  CHECK_THAT(warnings_of(run(10, {1000, -1000, 1000})), mentions("disagree"));
  check_moments(run(300, {1000, -1000, -1000}), 1000, 1);
}

TEST_CASE("chains far from a pole at a bound are not taken for stranded") {
  const auto fit = line([](double x) { return (-0.99 * std::log(x)) - x; }, {}, 0).run({.seed = 1});
  for (const std::string& note : fit.notes()) CHECK_THAT(note, !mentions("negligible mass"));
  // One part in 1700 of this gamma lies below the smallest double.
  for (const std::string& warning : fit.warnings()) CHECK_THAT(warning, mentions("than a double can show"));
}

TEST_CASE("warm-up favours no direction, so random starts reveal a mode on either side") {
  const auto sampler = line([](double x) { return -0.5 * mw::square(std::abs(x) - 10); });
  int right = 0;
  for (std::uint64_t seed = 0; seed < 50; ++seed)
    right += static_cast<int>((sampler.start({.warmup = 200, .seed = seed}).state().array() > 0).count());
  CHECK(std::abs(right - 200) < 45);  // 4.5 standard deviations of 400 fair coins
}

TEST_CASE("automatic warm-up outlasts a slow approach") {
  const auto fit =
      line(bell, {.scale = 1, .adapt = false}).run({.draws = 4000, .seed = 1, .init = {{"x", 3000}}});
  CHECK(fit.record().warmup > 7000);
  check_moments(fit, 0, 1);
}

TEST_CASE("a run that is saved anywhere, loaded and continued gives the same bits") {
  const mw::options options{.chains = GENERATE(1, 9), .seed = 1};
  const auto sampler = lanes_sampler();
  auto whole = sampler.start(options);
  const std::int64_t warmup = whole.result().record().warmup;
  whole.draw(1000);
  auto pieces = sampler.prepare(options);
  const auto reload = [&] {
    const auto saved = pieces.save();
    pieces = sampler.prepare({.chains = options.chains});
    pieces.load(saved);
  };
  for (std::int64_t done = 0; done + 333 < warmup; done += 333, reload()) pieces.step(333);
  pieces.draw(333);
  reload();
  pieces.draw(667);
  CHECK(same(pieces.result().draws("s"), whole.result().draws("s")));
  CHECK(same(pieces.result().get<mw::moments>().mean(), whole.result().get<mw::moments>().mean()));

  const auto saved = sampler.prepare(options).save();
  auto target = sampler.prepare(options);
  for (std::size_t cut = 0; cut < saved.size(); cut += 37)
    REQUIRE_THROWS_WITH(target.load(std::span(saved).first(cut)), mentions("cut short"));
  CHECK_THROWS(sampler.prepare({.chains = 5}).load(saved));
}

TEST_CASE("live chains are values, and take new states and targets") {
  auto live = lanes_sampler().start({.chains = 3, .seed = 1});
  live.draw(10);
  const auto early = live.result();
  auto copy = live;
  copy.set_state({{"s", 50}});
  copy.draw(10);
  auto twin = live;
  live.draw(10);
  twin.draw(10);
  CHECK(same(twin.result().draws("s"), live.result().draws("s")));
  CHECK(copy.result().draws("s")(10, 0) > 5);
  CHECK(same(copy.result().draws("s").topRows(10), early.draws("s")));
  CHECK_THROWS_WITH(early.draws("z[1]"), mentions("unknown name"));

  const Eigen::MatrixXd before = live.state();
  Eigen::MatrixXd bad = before;
  bad(0, 2) = -1;
  CHECK_THROWS_WITH(live.set_state(bad), mentions("chain 3") && mentions("s = -1"));
  CHECK_THROWS_WITH(live.set_state(before.transpose()), mentions("6 x 3"));
  CHECK_THROWS_WITH(live.set_target(lanes_target(-50)), mentions("NaN in chain 1"));
  CHECK_THROWS_WITH(live.set_target(lanes_target(0, [] {}, 4)), mentions("same names and sizes"));
  CHECK(same(live.state(), before));

  // With the old density still cached, every step towards the new centre would look worse.
  live.set_target(lanes_target(30));
  live.step(2000);
  CHECK((live.state("v").array() - 30).abs().maxCoeff() < 3);
}

TEST_CASE("a step costs one call and no allocation") {
  int calls = 0;
  auto live = lanes_sampler({.scale = 0.3, .adapt = false}, [&] { ++calls; }).start({.seed = 1});
  calls = 0;
  CHECK(mw::test::allocations_in([&] { live.step(5000); }).count == 0);
  // The test of purity adds two calls at each power of two.
  CHECK(calls >= 5000);
  CHECK(calls <= 5000 + (2 * 13));
}

TEST_CASE("with moments alone memory is flat, draws must be given, and the fit says it is unchecked") {
  const auto target = mw::density([](const auto& x) { return -x.squaredNorm() / 2; }, mw::real("x", 1000));
  const mw::sampler sampler{target, mw::random_walk{}, mw::moments{}};
  const auto bytes = [&](int length) {
    return mw::test::allocations_in(
               [&] { static_cast<void>(sampler.run({.warmup = length, .draws = length, .seed = 1})); })
        .bytes;
  };
  CHECK(bytes(20'000) < 2 * bytes(200));
  CHECK_THROWS_WITH(sampler.run(), mentions("draws must be given"));
  CHECK_THAT(warnings_of(sampler.run({.warmup = 0, .draws = 50})), mentions("not checked"));
  STATIC_REQUIRE(mw::diagnostic<mw::moments>);
  STATIC_REQUIRE_FALSE(mw::diagnostic<mw::random_walk>);
}

TEST_CASE("the summary prints every row with the digits it deserves, and its warnings below") {
  std::ostringstream out;
  out << std::hex
      << line([](double x) { return bell((x - 1e6) * 1e3); }).run({.draws = 40, .seed = 17}).summary();
  CHECK_THAT(out.str(), mentions("8 chains of 40 draws") && mentions("seed 17") &&
                            mentions("vector width 1") && mentions("ess_tail") && mentions("999999.99") &&
                            mentions("\nWarning: "));
  CHECK(lanes_sampler().run({.draws = 1}).record().vector_width == mw::register_width);
}
