// Every kernel, stopped again and again and continued from its store, gives the bits of an unbroken run.
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <sys/resource.h>
#include <utility>

#include <mixwell/io.hpp>
#include <mixwell/mixwell.hpp>

#include "store/files.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace mw = mixwell;

namespace {

/// One width compiles in a third of the time of all.
template <class Kernel>
struct narrow : Kernel {
  static constexpr bool narrow_only = true;
};

/// Time limits start too short for a single step and grow, so the stops fall all over warm-up and the draws.
template <class Kernel>
auto check_resume(const auto& target, Kernel kernel, std::int64_t draws = 3000) {
  const mw::test::scratch_directory in;
  const auto run = [&](const char* name, const mw::options& given) {
    return mw::sampler{target, narrow<Kernel>{kernel}, mw::store{in / name, {.draws_per_chunk = 100}},
                       mw::trace{}}
        .run(given);
  };
  mw::options given{.chains = 11, .draws = draws, .thin = 3, .seed = 1};
  const auto whole = run("whole", given);
  given.time_limit = std::chrono::microseconds(20);
  std::array<int, 2> stops{};
  for (std::int64_t before = 0;;) {
    const mw::run_record record = run("parts", given).record();
    if (!record.timed_out) break;
    const std::int64_t done = record.warmup + record.draws;
    if (done > before) ++stops[record.warming_up ? 0 : 1];
    if (done - std::exchange(before, done) < (record.warming_up ? whole.record().warmup : draws) / 10)
      *given.time_limit *= 1.2;
  }
  CHECK((stops[0] > 0 && stops[1] > 0));
  const auto parts = mw::load(in / "parts");
  CHECK(parts.get<mw::store>().segments().size() == 1);
  for (std::size_t i = 0; i < parts.quantities().size(); ++i)
    CHECK((parts.get<mw::store>().draws(i) == whole.template get<mw::trace>().draws(i)));
  for (const char* group : {"posterior", "sample_stats"})
    CHECK((mw::test::files_in(in / "whole" / group) == mw::test::files_in(in / "parts" / group)));
  CHECK(mw::detail::message(parts.summary()) == mw::detail::message(whole.summary()));
  return whole.template get<mw::trace>();
}

const auto awkward = mw::test::awkward_target();

}  // namespace

TEST_CASE("random_walk, which a store does not change") {
  const auto alone = mw::sampler{awkward, narrow<mw::random_walk>{}}.run(
      {.chains = 11, .draws = 3000, .thin = 3, .seed = 1});
  CHECK((check_resume(awkward, mw::random_walk{}).draws("d") == alone.draws("d")));
}
TEST_CASE("nuts") { check_resume(awkward, mw::nuts{}); }
TEST_CASE("hmc") { check_resume(awkward, mw::hmc{}); }
TEST_CASE("mala") { check_resume(awkward, mw::mala{}); }
TEST_CASE("independence") { check_resume(awkward, mw::independence{}); }

TEST_CASE("slice, elliptical_slice and metropolis_hastings, nested") {
  const auto target = mw::density([](const auto& x) { return -x.squaredNorm(); }, mw::real("x", 2));
  const auto step = [](const auto& x, auto& random) { return std::array{x[0] + random.normal(), x[1]}; };
  const mw::elliptical_slice ellipse{
      {.mean = Eigen::Vector2d(0, 0), .covariance = Eigen::Matrix2d::Identity()}};
  check_resume(
      target, mw::in_turn{mw::slice{}, mw::at_random{ellipse, mw::metropolis_hastings{mw::symmetric{step}}}});
}

TEST_CASE("gibbs, with and without a density") {
  const auto a = mw::real("a");
  const auto b = mw::real("b");
  const auto draw_b = mw::draw(b, mw::given(a), [](auto at) { return mw::normal(2 * at, 1); });
  check_resume(awkward, mw::gibbs{mw::update({"d", a}), mw::update_each({"c", "a"}), draw_b});
  const auto draw_a = mw::draw(a, mw::given(b), [](auto at) { return mw::normal(0.4 * at, 0.447); });
  check_resume(mw::unknowns(a, b), mw::gibbs{draw_a, draw_b});
}

TEST_CASE("a noisy density whose estimate is often zero") {
  const auto estimate = [](double x, mw::generator& random) {
    return x < 2 || random.uniform() < 0.5 ? -mw::square(x - 5) : -mw::infinity;
  };
  check_resume(mw::noisy_density(estimate, mw::real("x")), mw::random_walk{});
}

TEST_CASE("moves on a custom state") {
  using lattice = std::array<int, 16>;
  const auto energy = [](const lattice& s) {
    double sum = 0;
    for (std::size_t i = 0; i < s.size(); ++i) sum -= s[i] * s[(i + 1) % s.size()];
    return sum;
  };
  const auto flip = [](lattice& s, auto& attempt) {
    const unsigned i = attempt.site(16);
    if (attempt.accepts(2 * s[i] * (s[(i + 1) % 16] + s[(i + 15) % 16]))) s[i] = -s[i];
  };
  lattice up{};
  up.fill(1);
  check_resume(mw::custom_state(up, mw::inverse_temperature(0.5), mw::total_energy(energy)),
               mw::moves(16, flip));
}

TEST_CASE("memory is flat with 1000 parameters") {
  const mw::test::scratch_directory in;
  const auto target = mw::density([](const auto& x) { return -x.squaredNorm(); }, mw::real("x", 1000));
  const auto peak_after = [&](std::int64_t draws) {
    const narrow<mw::random_walk> walk{mw::random_walk{{.scale = 0.05, .adapt = false}}};
    static_cast<void>(
        mw::sampler{target, walk, mw::store{in / "a"}}.run({.warmup = 20'000, .draws = draws, .seed = 1}));
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    WARN(draws << " draws: at most " << usage.ru_maxrss / 1024 << " MB");
    return usage.ru_maxrss;
  };
  const auto early = peak_after(2000);
  CHECK(peak_after(20'000) < 1.5 * early);
}
