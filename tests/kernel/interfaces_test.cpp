// Toy kernels, each using a part of the kernel interface that a plain step cannot express.
#include <cmath>
#include <cstdint>
#include <utility>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/gaussians.hpp"

namespace mw = mixwell;

namespace {

/// Draws `b` exactly from its conditional, and walks the rest on the unconstrained scale.
struct block_kernel {
  static auto step(auto& view, auto& random) {
    const auto values = view.edit_values();
    values[1] = (2 * values[0]) + random.normal();
    view.use(mw::scale::unconstrained);
    for (std::size_t i = 0; i < view.dimension(); ++i)
      view.proposal()[i] = view.position()[i] + ((i == 1 ? 0 : 0.7) * random.normal());
    return mw::metropolis(view, random);
  }
};

/// A slice sampler on (-20, 20) whose lanes start their next update without waiting. Updates take more ticks
/// where the slice is narrow, so counting ticks in place of transitions would bias the draws.
struct unwaiting_kernel {
  struct mover {
    template <class View>
    void advance(View& view, mw::generator_for<View>& random, std::int64_t count, auto /*phase*/,
                 auto emit) const {
      using number = typename View::number;
      view.use(mw::scale::declared);
      number left = select(view.live(), count, 0);
      number level = 0;
      number low = 0;
      number high = 0;
      for (auto fresh = view.live(); any(left > 0);) {
        level = select(fresh, view.log_density() - random.exponential(), level);
        low = select(fresh, -20, low);
        high = select(fresh, 20, high);
        const number tried = view.proposal()[0] = low + ((high - low) * random.uniform());
        fresh = view.evaluate(left > 0) > level;
        low = select(tried < view.position()[0], tried, low);
        high = select(tried > view.position()[0], tried, high);
        view.accept(fresh);
        left -= fresh;
        emit(fresh, mw::transition<number>{});
      }
    }
  };

  [[nodiscard]] static mover bind(const auto& /*view*/) { return {}; }
};

/// Gives each chain a second, hot slot to swap with.
struct swapping_kernel {
  static constexpr double heat = 0.02;

  static std::size_t slots(std::size_t chains) { return 2 * chains; }
  static std::int64_t exchange_interval() { return 2; }

  template <class T>
  struct mover {
    T size;

    auto step(auto& view, auto& random) const {
      view.use(mw::scale::declared);
      view.proposal()[0] = view.position()[0] + (size * random.normal());
      return mw::metropolis(view, random);
    }
  };

  template <class View>
  [[nodiscard]] mover<typename View::number> bind(View& view) const {
    const auto hot = View::number::indices() >= view.place().reported();
    view.set_inverse_temperature(select(hot, heat, 1));
    return {select(hot, 20, 2)};
  }

  static void exchange(auto& population) {
    const auto log_likelihood = [&](std::size_t slot) {
      return population.view(slot).log_likelihood().lane(population.lane(slot));
    };
    for (std::size_t cold = 0; cold < population.chains(); ++cold) {
      const std::size_t hot = population.chains() + cold;
      if (mw::accepts((1 - heat) * (log_likelihood(hot) - log_likelihood(cold)), population.random())) {
        population.swap_states(cold, hot);
      }
    }
  }
};

/// Metropolis on the integers, for a Poisson distribution with mean 3.
struct counting_kernel {
  static bool step(auto& view, mw::generator& random) {
    int& n = view.state();
    const int next = random.uniform() < 0.5 ? n - 1 : n + 1;
    const bool accepted = mw::accepts(next > n ? std::log(3.0 / next) : std::log(n / 3.0), random);
    if (accepted) n = next;
    return accepted;
  }
};

/// Sets the state to its count of exchanges. It has no `serialize`.
struct exchange_counter {
  int exchange_count = 0;

  static std::int64_t exchange_interval() { return 2; }
  static void step(auto& /*view*/, auto& /*random*/) {}
  void exchange(auto& population) { population.view(0).state() = ++exchange_count; }
};

void check_mean(const Eigen::MatrixXd& draws, double expected) {
  CHECK(mw::ess_mean(draws) > 2000);
  CHECK(std::abs(draws.mean() - expected) < 5 * mw::mcse_mean(draws));
}

}  // namespace

TEST_CASE("a kernel on a block sees a fresh density after an exact draw") {
  const mw::sampler sampler{mw::test::awkward_target(), block_kernel{}};
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law()));
  CHECK(mw::test::follows(sampler.run({.draws = 10'000, .thin = 10, .seed = 1}), mw::test::awkward_law()));
}

TEST_CASE("lanes that do not wait each give their quota of unbiased draws") {
  const auto gaussian = mw::test::standard_gaussian(1);
  const mw::sampler sampler{gaussian.target(), unwaiting_kernel{}, mw::moments{}, mw::trace{}};
  CHECK(mw::test::is_invariant(sampler, gaussian.law(), 2));
  const auto fit = sampler.run({.chains = 11, .draws = 20'001, .thin = 3, .seed = 1});
  CHECK(mw::test::follows(fit, gaussian.law(), 100'000));
  CHECK(fit.draws("x[1]").rows() == 20'001);
  CHECK(fit.get<mw::moments>().count() == 11 * 20'001);
  CHECK(fit.get<mw::moments>().mean()[0] == Approx(fit.draws("x[1]").mean()).margin(1e-12));
  CHECK(fit.acceptance_rate() == 1);
}

TEST_CASE("swaps between slots carry chains from mode to mode, on any number of threads") {
  const auto target = mw::density(
      [](auto x) { return mw::log_sum_exp(-mw::square(x + 10) / 2, std::log(3) - (mw::square(x - 10) / 2)); },
      mw::real("x"));
  const mw::sampler sampler{target, swapping_kernel{}};
  const auto run = [&](int threads) {
    return sampler.run({.chains = 6, .draws = 30'000, .seed = 1, .threads = threads, .init = {{"x", -10}}})
        .draws("x");
  };
  const Eigen::MatrixXd x = run(1);
  CHECK(x.cols() == 6);
  check_mean((x.array() > 0).cast<double>(), 0.75);
  check_mean((x.array().abs() - 10).square(), 1);
  CHECK((run(2).array() == x.array()).all());
}

TEST_CASE("loading restores what exchange has changed in a kernel with no serialize") {
  const auto target = mw::custom_state(0, mw::observable{"n", [](int n) { return n; }});
  const mw::sampler sampler{target, exchange_counter{}};
  auto saved = sampler.prepare({.chains = 1, .warmup = 0, .seed = 1});
  saved.step(10);
  auto loaded = sampler.prepare({.chains = 1, .warmup = 0, .seed = 1});
  loaded.load(saved.save());
  loaded.draw(10);
  CHECK(loaded.result().draws("n")(9, 0) == 10);
}

TEST_CASE("an integer state is warmed up, observed, stopped, changed and saved like any other") {
  const auto target = mw::custom_state(3000, mw::observable("n", [](int n) { return n; }),
                                       mw::observable("none", [](int n) { return n == 0; }),
                                       mw::observable("one", [](int /*n*/) { return 1; }));
  const mw::sampler sampler{target, counting_kernel{}};
  const auto fit = sampler.run({.ess = 5000, .seed = 1});
  CHECK(fit.warnings().empty());
  CHECK_THAT(fit.notes().at(0), mentions("Constant") && mentions("one"));
  check_mean(fit.draws("n"), 3);
  check_mean((fit.draws("n").array() - 3).square(), 3);
  check_mean(fit.draws("none"), std::exp(-3));

  auto live = sampler.start({.chains = 2, .warmup = 0, .seed = 1});
  live.set_state(std::vector{50, 90});
  auto loaded = sampler.prepare({.chains = 2, .warmup = 0});
  loaded.load(live.save());
  live.step(5);
  loaded.step(5);
  CHECK(live.state() == loaded.state());
  CHECK(std::abs(live.state()[1] - 90) <= 5);

  STATIC_REQUIRE(mw::kernel_for<counting_kernel, std::remove_const_t<decltype(target)>>);
  STATIC_REQUIRE_FALSE(mw::kernel_for<mw::random_walk, std::remove_const_t<decltype(target)>>);
}
