// `sample` on functions of doubles: right answers in few calls, and no wrong answer without a warning.
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/resume.hpp"
#include "support/shapes.hpp"

namespace mw = mixwell;
namespace shapes = mixwell::test::shapes;
using mw::test::black_box;

namespace {

/// Every seed must be right or warn, and most must neither warn nor take more than `most_calls`.
void check_posterior(const std::string& name, std::int64_t most_calls,
                     const std::vector<mw::start>& init = {}) {
  const auto folder = mw::test::data_file("posteriors/" + name);
  if (!folder) return;
  const black_box box = mw::test::black_boxes::named(name, mw::test::read_table(*folder / "data.csv"));
  const auto reference = mw::test::read_table(*folder / "reference.csv");
  constexpr int seeds = 9;
  int frugal = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    CAPTURE(name, seed);
    std::int64_t calls = 0;
    // The limit only ends a run that cannot converge, which warns, before its cap of a million draws.
    const auto fit =
        mw::sample(box.target(calls), {.seed = seed, .init = init, .time_limit = std::chrono::seconds(10)});
    CHECK(static_cast<std::uint64_t>(calls) == fit.record().warmup_log.calls + fit.record().log.calls);
    if (!fit.warnings().empty()) continue;
    frugal += calls <= most_calls ? 1 : 0;
    for (Eigen::Index k = 0; k < reference.rows(); ++k) {
      const mw::statistics row = fit.summary()[box.bounds[k].name];
      CHECK(std::abs(row.mean - reference.numbers("mean")[k]) <
            5 * std::hypot(row.mcse_mean, reference.numbers("mcse_mean")[k]));
    }
  }
  CHECK(frugal > seeds / 2);

  // Errors of quantiles are themselves too rough at the default ESS.
  std::int64_t calls = 0;
  const auto fit = mw::sample(box.target(calls), {.ess = 10'000, .seed = 1, .init = init});
  for (Eigen::Index k = 0; k < reference.rows(); ++k)
    CHECK(mw::test::matches_reference(fit.draws(box.bounds[k].name), reference, reference.text("name")[k]));
}

auto run(const black_box& box, const mw::options& given = {.seed = 1}) {
  std::int64_t calls = 0;
  return mw::sample(box.target(calls), given);
}

}  // namespace

TEST_CASE("sample matches three reference posteriors in few calls of a black box") {
  check_posterior("kidiq", 4500);
  check_posterior("garch", 9000);
  check_posterior("lotka_volterra", 15'000);
}

TEST_CASE("sample leaves a start that leads up the wrong peak of the predator-prey model") {
  check_posterior("lotka_volterra", 15'000,
                  {{"alpha", 1},
                   {"beta", 0.05},
                   {"gamma", 1},
                   {"delta", 0.05},
                   {"hares", 30},
                   {"lynxes", 4},
                   {"hare_noise", 0.5},
                   {"lynx_noise", 0.5}});
}

TEST_CASE("sample follows black boxes of awkward shapes") {
  for (const auto& [name, box, law] :
       {shapes::ellipsoid("far and thin", 5, 1e5, 1e12, 1e4), shapes::gumbel(6), shapes::funnel(5, 1),
        shapes::exponential(5, true), shapes::exponential(2, false), shapes::two_modes(3, 16, 0.3, 1),
        shapes::halo(5)}) {
    CAPTURE(name);
    const auto fit = run(box, {.ess = 5000, .seed = 1});
    std::vector<Eigen::MatrixXd> draws;
    for (const auto& each : box.bounds) draws.push_back(fit.draws(each.name));
    CHECK(mw::test::follows_law(draws, law, 1000));
  }
}

TEST_CASE("sample tells of several peaks, and warns of a flat density") {
  const auto two = run(shapes::two_modes(3, 16, 0.3, 1).box);
  CHECK_THAT(two.notes().at(0), mentions("2 different places"));
  const black_box flat{[](const double* x) { return -x[0] * x[0]; }, {{"x"}, {"free"}}};
  CHECK(!run(flat, {.draws = 1000, .seed = 1}).warnings().empty());
}

TEST_CASE("sample warns of a thin curved ridge, whose ends it would miss") {
  for (int seed = 1; seed <= 10; ++seed)
    CHECK(!run(shapes::banana(2, 10).box, {.draws = 2000, .seed = seed}).warnings().empty());
}

TEST_CASE("a survey ends within a fixed warm-up, and can be saved at any point") {
  const auto [name, box, law] = shapes::gumbel(3);
  for (const int warmup : {1, 100, 250, 1000}) {
    const auto fit = run(box, {.warmup = warmup, .draws = 2000, .seed = 1});
    CHECK(fit.record().warmup == warmup);
    if (warmup >= 250) CHECK(fit.acceptance_rate("student_t") > 0.6);
  }
  std::int64_t calls = 0;
  const auto target = box.target(calls);
  CHECK(mw::test::resumes_exactly(mw::sampler{target, mw::default_kernel(target)}, {1, 11}, std::nullopt));
}

// The mean of p / q under q is 1 only if the draws follow the density q.
TEST_CASE("a mixture's draws have the density that it states") {
  const Eigen::MatrixXd lower = (Eigen::MatrixXd(2, 2) << 1, 0, 1.5, 0.5).finished();
  const mw::detail::skewed_student whole{Eigen::Vector2d(0, 1), {Eigen::Vector2d(1, 1), lower}, 7};
  const mw::detail::skewed_student bent{
      Eigen::Vector2d(2, -1), {Eigen::Vector2d(0.5, 2), {}}, 7, Eigen::Vector2d(0.6, -0.2)};
  const mw::detail::student_mixture<> mixture({{whole, 2}, {bent, 1}}, whole);
  using number = mw::lanes<mw::narrow_width>;
  mw::basic_generator<number> random(1, 0);
  for (const double sd : {1.0, 10.0}) {
    constexpr int batches = 200'000;
    mw::detail::heap_array<number> x(6);
    number sum = 0;
    number squares = 0;
    for (int n = 0; n < batches; ++n) {
      mixture.draw(random, x.data(), &x[2]);
      // The mixture leaves out a factor of pi in two dimensions.
      const number ratio =
          exp(-(square(x[0]) + square(x[1])) / (2 * sd * sd) - mixture.log_density(x.data(), &x[2])) /
          (2 * sd * sd);
      sum += ratio;
      squares += square(ratio);
    }
    const double count = batches * number::width;
    const double error = std::sqrt(((mw::detail::sum_of_lanes(squares) / count) - 1) / count);
    CHECK(error < 0.02);
    CHECK(std::abs((mw::detail::sum_of_lanes(sum) / count) - 1) < 4.5 * error);
  }
}
