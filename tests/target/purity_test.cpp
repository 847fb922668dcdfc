// Functions of lanes that are not pure are refused by name, pure ones are not, and every call is counted.
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/diagnostics/expectation.hpp>
#include <mixwell/formula.hpp>
#include <mixwell/integrate/monte_carlo.hpp>
#include <mixwell/kernel/draw.hpp>
#include <mixwell/kernel/metropolis_hastings.hpp>
#include <mixwell/target.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

using pack = mw::lanes<mw::narrow_width>;

constexpr mw::placement five_chains{.slots = 5, .chains = 5};
constexpr auto log_normal_density = [](auto x) { return -x * x / 2; };

/// Returns its argument, plus `amplitude` times a number from a generator that it does not receive.
struct noisy_identity {
  mw::generator* random;
  double amplitude;

  auto operator()(auto x) const { return x + (amplitude * random->normal()); }
};

template <class Target>
auto make_view(const Target& target, const mw::placement& placement = five_chains) {
  typename Target::template view<pack> view(target, placement);
  for (pack& value : view.restart_values()) value = pack::indices() + 1;
  return view;
}

void observe_repeatedly(auto view, int count = 1000) {
  for (int i = 0; i < count; ++i) {
    std::ignore = view.edit_values();
    std::ignore = view.observables();
  }
}

/// What an accumulator observes.
template <class View>
struct observation {
  static constexpr bool together = true;
  View& view;
  std::span<const pack> values;
  pack::mask kept;
};

/// Evaluates the density at the view's state `count` times, with or without its gradient.
template <bool WithGradient = false>
void evaluate_repeatedly(auto&& view, int count = 3) {
  view.use(mw::scale::declared);
  std::ranges::copy(view.position(), view.proposal().begin());
  std::vector<pack> gradient(view.dimension());
  for (int i = 0; i < count; ++i) {
    if constexpr (WithGradient) {
      view.evaluate(view.live(), gradient);
    } else {
      view.evaluate();
    }
  }
}

/// Takes one step of `kernel` on a standard normal, and returns the chains' next random number.
pack take_one_step(const auto& kernel) {
  auto view = make_view(mw::density(log_normal_density, mw::real("x")));
  auto mover = mw::make_mover(kernel, view);
  mw::basic_generator<pack> random(1);
  mw::take_step(mover, view, random, mw::frozen_phase{});
  return random.normal();
}

auto reports_impurity_of(const std::string& name) { return mentions(name + " is not pure"); }

}  // namespace

TEST_CASE("a derived quantity that draws from a captured generator is refused") {
  mw::generator random(1);
  const auto observe = [&](auto body) {
    observe_repeatedly(
        make_view(mw::density(log_normal_density, mw::real("mu"), mw::derived("y_rep", body))));
  };
  const auto expected = reports_impurity_of("the derived quantity 'y_rep'");
  CHECK_THROWS_WITH(observe(noisy_identity{&random, 1}), expected && mentions("mixwell::scalar"));
  CHECK_THROWS_WITH(observe(noisy_identity{&random, 1e-6}), expected);
  // Two calls agree half of the time.
  CHECK_THROWS_WITH(observe([&](auto mu) { return mu * (random.uniform() < 0.5 ? 0 : 1); }), expected);
  CHECK_NOTHROW(observe(noisy_identity{&random, 0}));
  CHECK_NOTHROW(observe(mw::scalar(noisy_identity{&random, 1})));
}

TEST_CASE("NaN, infinity, branches and call counters are not taken for impurity") {
  int call_count = 0;
  const auto body = [&](auto mu) {
    ++call_count;
    return std::tuple{sqrt(2 - mu), 1 / (mu - 1), 1e308 + mu, mu > 3 ? mu : -mu};
  };
  const auto target = mw::density(log_normal_density, mw::real("mu"), mw::derived("values", 4, body));
  CHECK_NOTHROW(observe_repeatedly(make_view(target), 1000));
  // Two passes for each of 1000 observations, and for two further calls at each of 10 powers of two.
  CHECK(call_count == 2 * (1000 + (2 * 10)));
}

TEST_CASE("an impure function of the draws is refused") {
  mw::generator random(1);
  mw::names layout;
  layout.add({"mu"});
  const auto evaluate = [](const auto& function) {
    typename std::remove_cvref_t<decltype(function)>::template evaluator<pack> evaluator(function);
    const pack mu = 1;
    pack result = 0;
    evaluator(&mu, pack::mask(true), &result);
    return result.lane(0);
  };
  const auto mu = mw::real("mu");
  const auto bind_lambda = [&](double amplitude) {
    return mw::detail::bind_function(layout, std::make_shared<noisy_identity>(&random, amplitude), mu);
  };
  const auto bind_formula = [&](double amplitude) {
    return mw::function_of(layout, mw::each(noisy_identity{&random, amplitude}, mu));
  };
  CHECK(evaluate(bind_lambda(0)) == 1);
  CHECK(evaluate(bind_formula(0)) == 1);
  CHECK_THROWS_WITH(evaluate(bind_lambda(1)), reports_impurity_of("the function of 'mu'"));
  CHECK_THROWS_WITH(evaluate(bind_formula(1)), reports_impurity_of("the function passed to mixwell::each"));
}

TEST_CASE("an expectation of an impure function is refused by its name") {
  mw::generator random(1);
  auto view = make_view(mw::density(log_normal_density, mw::real("mu")));
  const auto observe = [&]<class Policy>(const Policy& policy) {
    mw::run_shape shape;
    shape.quantities = view.target().observed();
    shape.chains = five_chains.chains;
    typename Policy::template accumulator<pack> accumulator(policy, shape, five_chains);
    accumulator.observe(observation{view, view.values(), view.live()});
  };
  const auto expected = reports_impurity_of("the function of expectation 'y_rep'");
  CHECK_THROWS_WITH(observe(mw::expectation("y_rep", noisy_identity{&random, 1})), expected);
  CHECK_THROWS_WITH(observe(mw::expectation("y_rep", noisy_identity{&random, 1}, "mu")), expected);
}

TEST_CASE("an impure density, prior, likelihood or gradient is refused by its role") {
  mw::generator random(1);
  const noisy_identity pure{&random, 0};
  const noisy_identity impure{&random, 1};
  const auto x = mw::real("x");
  CHECK_THROWS_WITH(evaluate_repeatedly(make_view(mw::density(impure, x))),
                    reports_impurity_of("the log density") && mentions("noisy_density"));
  CHECK_THROWS_WITH(evaluate_repeatedly<true>(make_view(mw::density(impure, x))),
                    reports_impurity_of("the log density"));
  CHECK_NOTHROW(evaluate_repeatedly<true>(make_view(mw::density(pure, pure, x))));
  for (const bool is_prior : {true, false}) {
    const auto target = mw::density(is_prior ? impure : pure, is_prior ? pure : impure, x);
    const auto expected = reports_impurity_of(is_prior ? "the log prior" : "the log likelihood");
    CHECK_THROWS_WITH(evaluate_repeatedly(make_view(target)), expected);
    CHECK_THROWS_WITH(evaluate_repeatedly<true>(make_view(target)), expected);
  }
  CHECK_THROWS_WITH(evaluate_repeatedly<true>(make_view(mw::density(mw::with_gradient(pure, impure), x))),
                    reports_impurity_of("the gradient function passed to mixwell::with_gradient"));
  CHECK_THROWS_WITH(evaluate_repeatedly(make_view(mw::energy(mw::call(impure, x)))),
                    reports_impurity_of("the function passed to mixwell::call"));
  CHECK_THROWS_WITH(evaluate_repeatedly(make_view(mw::energy(mw::each(impure, x)))),
                    reports_impurity_of("the function passed to mixwell::each"));
}

TEST_CASE("a function with a generator argument may use no other, and its test takes no chain's numbers") {
  mw::generator captured(1);
  noisy_identity noise{&captured, 0};
  const auto draw_step = [&](auto x, auto& random) { return noise(x) + random.normal(); };
  const auto get_distribution = [&](auto x) { return mw::normal(noise(x), 1); };
  const auto x = mw::real("x");
  const auto draw_block = [&] { return take_one_step(mw::draw(x, mw::given(x), draw_step)); };
  const auto draw_elements = [&] {
    return take_one_step(mw::draw_each(x, mw::given(x), [&](int, auto at) { return get_distribution(at); }));
  };
  const auto propose_step = [&] { return take_one_step(mw::metropolis_hastings{mw::symmetric{draw_step}}); };
  const auto propose_from_distribution = [&] {
    return take_one_step(mw::metropolis_hastings{get_distribution});
  };
  const auto estimate = [&] { evaluate_repeatedly(make_view(mw::noisy_density(draw_step, x))); };

  mw::basic_generator<pack> reference(1);
  std::ignore = reference.normal();
  const pack second_variate = reference.normal();
  CHECK(all(draw_block() == second_variate));
  CHECK(all(draw_elements() == second_variate));
  CHECK(all(propose_step() == second_variate));
  CHECK(all(propose_from_distribution() == second_variate));
  CHECK_NOTHROW(estimate());

  noise.amplitude = 1;
  CHECK_THROWS_WITH(draw_block(),
                    reports_impurity_of("the conditional of the draw of x") && mentions("last argument"));
  CHECK_THROWS_WITH(draw_elements(), reports_impurity_of("the conditional of the draw of x"));
  CHECK_THROWS_WITH(propose_step(), reports_impurity_of("the function that draws the proposal"));
  CHECK_THROWS_WITH(propose_from_distribution(), reports_impurity_of("the proposal's distribution"));
  CHECK_THROWS_WITH(estimate(), reports_impurity_of("the estimator of the noisy density"));
}

TEST_CASE("impure observables, integrands and simulations are refused") {
  mw::generator captured(1);
  const noisy_identity impure{&captured, 1};
  const auto target = mw::lane_state(
      std::vector{1.0}, mw::observable("y", [&](const auto& state) { return impure(state[0]); }));
  decltype(target)::view<pack> view(target, five_chains);
  mw::basic_generator<pack> random(1);
  view.start(random);
  CHECK_THROWS_WITH(view.observables(), reports_impurity_of("the observable 'y'"));
  const mw::direct_options options{.draws = 1000, .seed = 1, .threads = 1};
  CHECK_THROWS_WITH(mw::monte_carlo(mw::normal(0, 1), impure, options), reports_impurity_of("the function"));
  CHECK_THROWS_WITH(mw::monte_carlo([&](auto& own) { return impure(own.normal()); }, options),
                    reports_impurity_of("the simulation"));
}

TEST_CASE("the log counts every call of the density, and no call of a prior or gradient") {
  std::atomic<std::uint64_t> call_count = 0;
  const auto of_double = [&](double x) { return ++call_count, -x * x; };
  const auto branching = [&](auto x) { return ++call_count, x > 2 ? -x * x : -exp(x); };
  const auto x = mw::real("x");
  const auto check_count = [&](const auto& view, std::uint64_t least_count) {
    CHECK(call_count >= least_count);
    CHECK(view.log().calls == call_count.exchange(0));
    CHECK(view.log().evaluations == 11);
  };
  const auto check_values = [&](auto view, std::uint64_t least_count) {
    evaluate_repeatedly(view, 10);
    std::ignore = view.observables();
    check_count(view, least_count);
  };
  const auto check_gradients = [&](auto view, std::uint64_t least_count) {
    evaluate_repeatedly<true>(view, 10);
    check_count(view, least_count);
  };
  const auto two_parts = mw::density(log_normal_density, of_double, x);
  check_values(make_view(two_parts), 55);
  check_values(make_view(two_parts, {.slots = 5, .chains = 5, .threads = 2}), 55);
  check_values(make_view(mw::noisy_density([&](double at, mw::generator&) { return of_double(at); }, x)), 55);
  // A derived quantity that the density returns takes a further call at a state that was not accepted.
  check_values(
      make_view(mw::density([&](double at) { return std::pair(of_double(at), at); }, x, mw::derived("y"))),
      60);
  check_gradients(make_view(mw::density(mw::with_gradient(of_double, [](double at) { return -2 * at; }), x)),
                  55);
  check_gradients(make_view(mw::density(log_normal_density, branching, x)), 22);
  check_gradients(
      make_view(mw::density([&](const auto& v) { return branching(v[0] * v[1]); }, mw::real("v", 2))), 22);
}

TEST_CASE("a log that was saved with one count is loaded") {
  mw::density_log saved{
      .calls = 7, .evaluations = 3, .replays = 2, .first_fault = "NaN", .first_rounding = ""};
  const auto load_log = [](mw::archive&& written) {
    const std::vector<std::byte> bytes = std::move(written).bytes();
    mw::archive reader(bytes);
    mw::density_log loaded;
    reader(loaded);
    CHECK(reader.exhausted());
    return std::tuple(loaded.calls, loaded.evaluations, loaded.replays, loaded.first_fault);
  };
  mw::archive current;
  current(saved);
  const auto loaded_current = load_log(std::move(current));
  CHECK((loaded_current == std::tuple(7U, 3U, 2U, "NaN")));
  mw::archive earlier;
  earlier(saved.evaluations, saved.replays, saved.faults, saved.first_fault, saved.roundings,
          saved.first_rounding);
  const auto loaded_earlier = load_log(std::move(earlier));
  CHECK((loaded_earlier == std::tuple(3U, 3U, 2U, "NaN")));
}
