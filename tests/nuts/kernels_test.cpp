// The three gradient kernels, through the sampler.
#include <string>
#include <type_traits>

#include <mixwell/mixwell.hpp>

#include "nuts/says.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"
#include "support/resume.hpp"

namespace mw = mixwell;
using mw::test::says;

namespace {

using mw::detail::narrow;

auto nuts(const mw::nuts::settings& given = {}) {
  return mw::sampler{mw::test::awkward_target(), mw::nuts{given}};
}
auto hmc(const mw::hmc::settings& given = {}) {
  return mw::sampler{mw::test::awkward_target(), narrow<mw::hmc>{mw::hmc{given}}};
}

}  // namespace

TEST_CASE("nuts keeps its target, tuned or with rough steps") {
  CHECK(mw::test::is_invariant(nuts(), mw::test::awkward_law(), 3));
  CHECK(mw::test::is_invariant(nuts({.step_size = 0.6, .adapt = false}), mw::test::awkward_law(), 5, {8}));
  CHECK(mw::test::is_invariant(nuts({.metric = mw::metric_form::low_rank}), mw::test::awkward_law(), 3, {8}));
  CHECK(mw::test::follows(nuts().run({.ess = 4000, .seed = 1}), mw::test::awkward_law()));
}

TEST_CASE("hmc keeps its target, tuned or with rough steps") {
  CHECK(mw::test::is_invariant(hmc(), mw::test::awkward_law(), 5));
  CHECK(mw::test::is_invariant(hmc({.step_size = 0.6, .steps = 3, .adapt = false}), mw::test::awkward_law(),
                               10, {8}));
  CHECK(mw::test::follows(hmc().run({.ess = 4000, .seed = 1}), mw::test::awkward_law()));
}

TEST_CASE("mala keeps its target, at one gradient a step") {
  const mw::sampler sampler{mw::test::awkward_target(), narrow<mw::mala>()};
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law(), 20, {11}));
  const auto fit = sampler.run({.draws = 500, .seed = 1});
  CHECK(fit.record().log.evaluations == 500);
  CHECK(fit.dynamics().idle_share == 0);
}

TEST_CASE("gradient kernels move Gibbs blocks, and their findings reach the fit") {
  const mw::gibbs blocks{mw::update({"c", "a"}, mw::nuts{}), mw::update({"b", "d"}, mw::hmc{})};
  const mw::sampler sampler{mw::test::awkward_target(),
                            narrow<std::remove_const_t<decltype(blocks)>>{blocks}};
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law(), 5, {11}));
  const auto fit = sampler.run({.ess = 3000, .seed = 1});
  CHECK(mw::test::follows(fit, mw::test::awkward_law()));
  CHECK(fit.dynamics().kernel == "nuts");
  CHECK_THAT(mw::detail::message(fit.summary()), mentions("hmc with a"));
}

TEST_CASE("gradient kernels give the same bits after a resume, and on any number of threads") {
  CHECK(mw::test::resumes_exactly(nuts(), {1, 11}, std::nullopt));
  CHECK(mw::test::resumes_exactly(hmc(), {3}, std::nullopt));
  CHECK(mw::test::resumes_exactly(hmc(), {11}, 300));
  const auto draws = [](int threads) {
    return nuts().run({.chains = 41, .draws = 200, .seed = 1, .threads = threads}).draws("a");
  };
  CHECK(draws(1) == draws(3));
}

TEST_CASE("a transition allocates nothing") {
  auto live = nuts().start({.seed = 1});
  CHECK(mw::test::allocations_in([&] { live.step(500); }).count == 0);
}

TEST_CASE("tuning passes from a fit to another run, of any gradient kernel") {
  const mw::hamiltonian_tuning tuning = nuts().run({.draws = 10, .seed = 1}).tuning();
  CHECK(tuning.metric.form() == mw::metric_form::dense);
  const auto again = hmc({.tuning = tuning}).run({.ess = 3000, .seed = 2});
  CHECK(mw::test::follows(again, mw::test::awkward_law()));
  CHECK(again.tuning().step_size == tuning.step_size);
  CHECK(mw::inverse_metric(again.tuning()) == mw::inverse_metric(tuning));
  CHECK(nuts({.tuning = tuning}).run({.warmup = 0, .draws = 10, .seed = 1}).tuning().duration ==
        Approx(tuning.duration));
}

TEST_CASE("every setting of a gradient kernel does something") {
  const mw::options run{.warmup = 300, .draws = 300, .seed = 1};
  for (const auto form : {mw::metric_form::diagonal, mw::metric_form::dense})
    CHECK(nuts({.metric = form}).run(run).tuning().metric.form() == form);
  CHECK(nuts({.target_acceptance = 0.995}).run(run).dynamics().mean_accept_stat > 0.99);
  CHECK(hmc({.steps = 7}).run(run).record().log.evaluations == 7 * 300);

  const Eigen::MatrixXd column = Eigen::Vector4d(1, 4, 9, 16);
  const Eigen::MatrixXd full = Eigen::MatrixXd::Identity(4, 4) + Eigen::MatrixXd::Ones(4, 4);
  const auto used = [&](const Eigen::MatrixXd& given) {
    return mw::inverse_metric(
        nuts({.step_size = 0.1, .inverse_metric = given, .adapt = false}).run(run).tuning());
  };
  CHECK(used(column).diagonal() == column);
  CHECK(used(full).isApprox(full));

  const auto shallow = nuts({.step_size = 0.05, .max_depth = 2, .adapt = false}).run(run);
  CHECK(shallow.dynamics().mean_tree_depth == Approx(2).margin(0.05));
  CHECK(says(shallow.warnings(), "maximum tree depth"));
  const auto wild = nuts({.step_size = 1.5, .adapt = false}).run(run);
  CHECK(wild.dynamics().divergences > 100);
  CHECK(says(wild.warnings(), "diverged"));
}

TEST_CASE("bad settings of a gradient kernel are refused by name") {
  CHECK_THROWS_WITH(nuts({.max_depth = 0}), "nuts: max_depth must be at least 1, got 0");
  CHECK_THROWS_WITH(nuts({.step_size = -1}), mentions("nuts: step_size must be positive"));
  CHECK_THROWS_WITH(nuts({.target_acceptance = 1}), mentions("target_acceptance must be between"));
  CHECK_THROWS_WITH(nuts({.adapt = false}), mentions("give a step_size"));
  CHECK_THROWS_WITH(hmc({.steps = 0}), mentions("hmc: steps must be at least 1"));
  CHECK_THROWS_WITH(hmc({.tuning = mw::hamiltonian_tuning{}}), mentions("incomplete or damaged"));
  CHECK_THROWS_WITH(nuts({.inverse_metric = Eigen::MatrixXd::Ones(4, 4)}), mentions("not positive definite"));
  CHECK_THROWS_WITH(nuts({.inverse_metric = Eigen::MatrixXd::Zero(4, 1)}), mentions("must be positive"));
  CHECK_THROWS_WITH(nuts({.inverse_metric = Eigen::MatrixXd::Ones(3, 1)}).run(),
                    mentions("is for 3 coordinates, but there are 4"));
}
