// Gradients where the chain rule meets 0 times infinity: forward mode, duals, the tape and formulas must
// agree.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/autodiff.hpp>
#include <mixwell/formula.hpp>

#include "formula/evaluation.hpp"

namespace {

namespace mw = mixwell;
using mw::test::near;
using one = mw::lanes<1>;
using pack = mw::lanes<mw::narrow_width>;

constexpr std::size_t input_count = 4;
template <class T>
using point = std::array<T, input_count>;

template <class T>
struct derivatives {
  T value = 0;
  point<T> gradient = {};
};

/// `f` takes an array of four numbers.
template <class T>
derivatives<T> differentiate_forward(const auto& f, const point<T>& x) {
  using number = mw::forward_number<T, input_count>;
  const number result = f(std::array{number::input(x[0], 0), number::input(x[1], 1), number::input(x[2], 2),
                                     number::input(x[3], 3)});
  return {result.value, result.slopes};
}

template <class T>
derivatives<T> differentiate_on_tape(const auto& f, const point<T>& x) {
  mw::detail::tape<T> tape;
  point<mw::taped<T>> inputs;
  for (std::size_t i = 0; i < input_count; ++i) inputs[i] = mw::taped<T>(x[i], &tape, i);
  for (;;) {
    tape.reset(input_count, tape.keep_all);
    const mw::taped<T> result = f(inputs);
    if (tape.sweep(result.node(), result.scale(), typename T::mask(true)) != mw::detail::sweep_outcome::done)
      continue;
    derivatives<T> computed{result.value};
    std::copy_n(tape.adjoints(), input_count, computed.gradient.begin());
    return computed;
  }
}

derivatives<one> differentiate_with_duals(const auto& f, const point<double>& x) {
  const auto result = mw::partials<0, 1, 2, 3>(
      [&](const auto&... inputs) { return f(point<mw::dual<double, 15>>{inputs...}); }, x[0], x[1], x[2],
      x[3]);
  return {result.value, {result.slopes[0], result.slopes[1], result.slopes[2], result.slopes[3]}};
}

template <class T, class Target>
derivatives<T> differentiate_model(const Target& target, const point<T>& x) {
  typename Target::template evaluator<T> evaluator(target, {.slots = T::width, .chains = T::width});
  mw::density_log log;
  derivatives<T> computed;
  const auto parts = evaluator.gradient(x.data(), typename T::mask(true), 1, computed.gradient.data(), log);
  computed.value = parts.prior + parts.likelihood;
  return computed;
}

enum class operation : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  power,
  log_sum_exp,
  maximum,
  select_positive,
  hypot,
  atan2,
  // These ignore their second operand.
  scale,
  constant_power,
  self_product,
  square,
  sqrt,
  log,
  exp,
  inv_logit,
  count
};

/// A function that is chosen at run time, so that one compiled formula stands for many expressions.
struct instruction {
  operation code;
  double constant;

  template <class X>
  [[nodiscard, gnu::noinline]] X apply(const X& a, const X& b) const {
    switch (code) {
        // clang-format off
      case operation::add: return a + b;
      case operation::subtract: return a - b;
      case operation::multiply: return a * b;
      case operation::divide: return a / b;
      case operation::power: return mw::pow(mw::abs(a), b);
      case operation::log_sum_exp: return mw::log_sum_exp(a, b);
      case operation::maximum: return mw::max(a, b);
      case operation::select_positive: return mw::select(b > 0, a, b);
      case operation::hypot: return mw::hypot(a, b);
      case operation::atan2: return mw::atan2(a, mw::abs(b) + 1);
      case operation::scale: return constant * a;
      case operation::constant_power: return mw::pow(a, 0.7);
      case operation::self_product: return a * a;
      case operation::square: return mw::square(a);
      case operation::sqrt: return mw::sqrt(a);
      case operation::log: return mw::log(a);
      case operation::exp: return mw::exp(constant * a);
      default: return mw::inv_logit(constant * a);
        // clang-format on
    }
  }

  template <mw::number A, mw::number B>
  auto operator()(const A& a, const B& b) const {
    using result = mw::common_number<A, B>;
    if constexpr (mw::detail::is_dual<result>) {
      // Partials by both operands, whichever are active, so that fewer types are compiled.
      return apply<mw::common_number<result, mw::dual<double, 3>>>(a, b);
    } else {
      return apply<result>(a, b);
    }
  }
  template <class A, class B>
    requires mw::formula_operands<A, B>
  auto operator()(const A& a, const B& b) const {
    return mw::detail::fused::express_map(*this, a, b);
  }
};

/// Each input occurs once, so no derivatives cancel and the result does not depend on the order of the sums.
struct program {
  std::array<instruction, 6> steps;

  [[nodiscard]] auto compose(auto apply, const auto& a, const auto& b, const auto& c, const auto& d,
                             const auto& datum) const {
    const auto left = apply(steps[1], apply(steps[0], a, datum), b);
    return apply(steps[5], apply(steps[4], apply(steps[3], left, apply(steps[2], c, d)), datum), datum);
  }
  auto operator()(const auto&... operands) const {
    return compose([](const instruction& step, const auto& a, const auto& b) { return step(a, b); },
                   operands...);
  }
};

double choose(std::mt19937& random, std::initializer_list<double> values) {
  return values.begin()[random() % values.size()];
}

program generate_program(std::mt19937& random) {
  program generated{};
  for (instruction& step : generated.steps) {
    step = {static_cast<operation>(random() % static_cast<unsigned>(operation::count)),
            choose(random, {0, 1, -1, 1e6, -1e6})};
  }
  return generated;
}

double generate_value(std::mt19937& random) { return choose(random, {0, 0, 0.375, 1, 1.75, -0.625}); }

struct classification {
  bool is_comparable = true;  ///< no intermediate value is so extreme that the order of the products matters
  bool is_singular = false;   ///< an intermediate value is infinite or NaN, or a root is taken of 0
};

void classify(const program& expression, const point<double>& x, double datum, classification& result) {
  // Lanes have their own exp and log, whose rounding may break a tie or move a value off a singular point.
  const auto apply = [&](const instruction& step, const std::pair<double, pack>& a,
                         const std::pair<double, pack>& b) {
    const double value = step(a.first, b.first);
    const pack in_lanes = step(a.second, b.second);
    result.is_comparable &= (a.first == b.first) == all(a.second == b.second) &&
                            (value == 0) == all(in_lanes == 0) &&
                            (std::abs(value) == 1) == all(abs(in_lanes) == 1);
    const double magnitude = std::abs(value);
    const bool is_root = step.code == operation::sqrt || step.code == operation::constant_power;
    result.is_singular |= !std::isfinite(value) || (is_root && value == 0);
    const bool is_rounded =
        (value != 0 && magnitude < 1e-9) || (magnitude != 1 && std::abs(magnitude - 1) < 1e-9);
    result.is_comparable &= !is_rounded && !(std::isfinite(value) && magnitude > 1e9);
    return std::pair(value, in_lanes);
  };
  const auto duplicate = [](double value) { return std::pair<double, pack>(value, value); };
  const double value = expression
                           .compose(apply, duplicate(x[0]), duplicate(x[1]), duplicate(x[2]), duplicate(x[3]),
                                    duplicate(datum))
                           .first;
  result.is_comparable &= std::isfinite(value);
}

template <class T>
void require_agreement(const char* mode, const derivatives<T>& actual, std::size_t lane,
                       const derivatives<one>& expected) {
  INFO(mode << ", lane " << lane << " of " << T::width);
  REQUIRE(actual.value.lane(lane) == near(expected.value.lane(0), 1e-7));
  for (std::size_t i = 0; i < input_count; ++i) {
    INFO("input " << i << ": " << actual.gradient[i].lane(lane) << ", expected "
                  << expected.gradient[i].lane(0));
    if (std::isfinite(expected.gradient[i].lane(0))) {
      REQUIRE(actual.gradient[i].lane(lane) == near(expected.gradient[i].lane(0), 1e-6));
    } else {
      REQUIRE_FALSE(std::isfinite(actual.gradient[i].lane(lane)));
    }
  }
}

/// Compares all modes with duals of doubles, at a random point in each lane. `target` is `f` as a formula.
/// Returns the number of singular points that have a finite gradient.
int compare_modes(std::mt19937& random, const auto& classify_point, const auto& f, const auto& target) {
  point<pack> x{};
  for (pack& input : x) {
    for (std::size_t lane = 0; lane < pack::width; ++lane) input.set_lane(lane, generate_value(random));
  }
  const auto forward = differentiate_forward(f, x);
  const auto taped = differentiate_on_tape(f, x);
  const auto formula = differentiate_model(target, x);
  int singular_count = 0;
  for (std::size_t lane = 0; lane < pack::width; ++lane) {
    const point<double> values{x[0].lane(lane), x[1].lane(lane), x[2].lane(lane), x[3].lane(lane)};
    const classification kind = classify_point(values);
    if (!kind.is_comparable) continue;
    CAPTURE(values[0], values[1], values[2], values[3]);
    const auto expected = differentiate_with_duals(f, values);
    const point<one> single{values[0], values[1], values[2], values[3]};
    require_agreement("forward mode", forward, lane, expected);
    require_agreement("tape", taped, lane, expected);
    require_agreement("formula", formula, lane, expected);
    require_agreement("forward mode", differentiate_forward(f, single), 0, expected);
    require_agreement("tape", differentiate_on_tape(f, single), 0, expected);
    require_agreement("formula", differentiate_model(target, single), 0, expected);
    const auto is_finite = [](const one& slope) { return std::isfinite(slope.lane(0)); };
    singular_count += kind.is_singular && std::ranges::all_of(expected.gradient, is_finite) ? 1 : 0;
  }
  return singular_count;
}

std::string describe_program(const program& expression) {
  std::string text = "operations (constants):";
  for (const instruction& step : expression.steps)
    text += mw::detail::message(" ", static_cast<int>(step.code), " (", step.constant, ")");
  return text;
}

const auto parameters = mw::real("x", input_count);

template <class T>
void check_gradient(const derivatives<T>& actual, const point<double>& expected) {
  REQUIRE(std::isfinite(actual.value.lane(0)));
  for (std::size_t i = 0; i < input_count; ++i) CHECK(actual.gradient[i].lane(0) == near(expected[i]));
}

/// `f` takes four numbers, or a formula's parameter.
void check_all_modes(const char* name, const auto& f, const point<one>& x, const point<double>& expected) {
  INFO(name);
  check_gradient(differentiate_forward(f, x), expected);
  check_gradient(differentiate_on_tape(f, x), expected);
  check_gradient(differentiate_model(mw::model(mw::log_likelihood(f(parameters))), x), expected);
}

void check_formula(const char* name, const auto& formula, const point<one>& x,
                   const point<double>& expected) {
  INFO(name);
  check_gradient(differentiate_model(mw::model(parameters, mw::log_likelihood(formula)), x), expected);
}

}  // namespace

TEST_CASE("all modes agree on random expressions with singular points") {
  std::mt19937 random(1);
  int singular_count = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const program expression = generate_program(random);
    const double datum = generate_value(random);
    INFO("trial " << trial << ", datum " << datum << ", " << describe_program(expression));
    const auto f = [&](const auto& x) { return expression(x[0], x[1], x[2], x[3], datum); };
    const auto classify_point = [&](const point<double>& x) {
      classification result;
      classify(expression, x, datum, result);
      return result;
    };
    singular_count += compare_modes(random, classify_point, f, mw::model(mw::log_likelihood(f(parameters))));
  }
  CHECK(singular_count > 1000);
}

TEST_CASE("all modes agree on random regressions with singular rows") {
  // More rows than are interleaved, and a remainder.
  constexpr Eigen::Index row_count = mw::wide_width + 3;
  std::mt19937 random(1);
  int singular_count = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const program expression = generate_program(random);
    const Eigen::VectorXd data =
        Eigen::VectorXd::NullaryExpr(row_count, [&] { return generate_value(random); });
    const Eigen::MatrixXd design =
        Eigen::MatrixXd::NullaryExpr(row_count, 1, [&] { return generate_value(random); });
    std::vector<int> groups(row_count);
    for (int& group : groups) group = static_cast<int>(random() % 2);
    INFO("trial " << trial << ", " << describe_program(expression));
    const auto f = [&]<class X>(const point<X>& x) {
      const mw::vector<X> product = design * mw::vector<X>::Constant(1, x[3]);
      X sum = 0;
      for (Eigen::Index row = 0; row < row_count; ++row)
        sum += expression(product[row], x[groups[row]], x[2], data[row], data[row]);
      return sum;
    };
    const auto classify_point = [&](const point<double>& x) {
      classification result;
      for (Eigen::Index row = 0; row < row_count; ++row)
        classify(expression, {design(row, 0) * x[3], x[groups[row]], x[2], data[row]}, data[row], result);
      return result;
    };
    const auto rows = expression(mw::data(design) * segment(parameters, 3, 1), parameters[groups],
                                 parameters[2], mw::data(data), mw::data(data));
    singular_count += compare_modes(random, classify_point, f, mw::model(mw::log_likelihood(rows)));
  }
  CHECK(singular_count > 1000);
}

TEST_CASE("saturated functions and zero constants contribute 0 to the gradient") {
  check_all_modes("underflow and overflow",
                  [](const auto& x) {
                    return sqrt(exp(-0.5 * square(40 * x[0]))) + (1 / (1 + exp(900 * x[1]))) +
                           exp(-exp(900 * x[2])) + x[3];
                  },
                  {1, 1, 1, 1}, {0, 0, 0, 1});
  check_all_modes("zero constants",
                  [datum = 0.0](const auto& x) {
                    return log_sum_exp(log(0 * x[0]), x[1]) + exp(-sqrt(datum * datum * x[2])) +
                           exp(-pow(datum * x[3], 0.7));
                  },
                  {1, 1, 1, 1}, {0, 1, 0, 0});
}

TEST_CASE("every kind of formula node applies the rule") {
  const auto& x = parameters;
  const auto zeros = mw::data(std::vector<double>(100, 0.0));
  check_formula("each", mw::each([](auto a) { return a + (1 / (1 + exp(900 * a))); }, x), {1, 1, 1, 1},
                {1, 1, 1, 1});
  check_formula("call", sqrt(mw::call([](auto a) { return 0 * a; }, x[0])) + x[1], {1, 1, 1, 1},
                {0, 1, 0, 0});
  check_formula("least squares", sqrt(sum(square(zeros * x[0]))) + x[1], {1, 1, 1, 1}, {0, 1, 0, 0});
  check_formula("scaled sum", x[0] * sum(sqrt(segment(x, 1, 2))), {0, 0, 4, 1}, {2, 0, 0, 0});
  check_formula("sum of log_sum_exp", log_sum_exp(log(mw::data({0, 1, 0, 3}) * x), 0), {1, 1, 1, 1},
                {0, 0.5, 0, 0.75});
  check_formula("stored vector", sqrt(x)[std::vector{1, 1, 2}], {0, 4, 1, 0}, {0, 0.5, 0.5, 0});
}

TEST_CASE("a mixture formula has its derivative by a weight of 0") {
  const auto& x = parameters;
  const auto target = mw::model(
      x, mw::data({0.0, 1.0}).follows(mw::mixture(x[0], mw::normal(0, 1), 1 - x[0], mw::normal(2, 1))));
  // The sum over rows of the ratio of the components' densities, less 1.
  check_gradient(differentiate_model<one>(target, {0, 0, 0, 0}), {std::expm1(2.0), 0, 0, 0});
}

TEST_CASE("overflow in some rows of a regression leaves the gradient of all rows") {
  // With a slope of 1, exp overflows at 800, and its square at 400.
  const std::vector<double> covariates{-1, 0, 0.5, 400, 800, 2};
  const std::vector<double> outcomes{1, 0, 1, 1, 0, 0};
  point<double> expected{};
  for (std::size_t row = 0; row < covariates.size(); ++row) {
    const double residual = mw::inv_logit(-0.25 - covariates[row]) - outcomes[row];
    expected[0] += residual;
    expected[1] += residual * covariates[row];
  }
  const auto probability = 1 / (1 + exp(parameters[0] + (parameters[1] * mw::data(covariates))));
  const auto target = mw::model(mw::data(outcomes).follows(mw::bernoulli(probability)));
  check_gradient(differentiate_model<one>(target, {0.25, 1, 0, 0}), expected);
}
