// Every derivative rule, in each number type, against finite differences of doubles.
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <random>
#include <type_traits>

#include <mixwell/autodiff.hpp>
#include <mixwell/simd.hpp>

#include "support/catch.hpp"

namespace {

namespace mw = mixwell;
using pack = mw::lanes<mw::narrow_width>;
using taped = mw::taped<pack>;
using forward = mw::forward_number<pack, 2>;

/// A function of two numbers, with its type forgotten.
struct rule {
  double (*plain)(const double&, const double&);
  taped (*on_tape)(const taped&, const taped&);
  mw::dual<pack, 3> (*in_lanes)(const pack&, const pack&);
  mw::dual<double, 2> (*by_second)(double, double);
};

void check_rule(const rule& f, double low, double high) {
  std::mt19937_64 bits(1);
  std::uniform_real_distribution<> uniform(low, high);
  for (int repeat = 0; repeat < 8; ++repeat) {
    pack x = 0;
    pack y = 0;
    for (std::size_t lane = 0; lane < pack::width; ++lane) {
      x.set_lane(lane, uniform(bits));
      y.set_lane(lane, uniform(bits));
    }
    const auto dual = f.in_lanes(x, y);
    mw::detail::tape<pack> tape;
    taped result;
    do {
      tape.reset(2, 0);
      result = f.on_tape({x, &tape, 0}, {y, &tape, 1});
    } while (tape.sweep(result.node(), result.scale(), pack::mask(true)) != mw::detail::sweep_outcome::done);
    for (std::size_t lane = 0; lane < pack::width; ++lane) {
      const double a = x.lane(lane);
      const double b = y.lane(lane);
      constexpr double step = 1e-6;
      const auto near = [](double value) { return Approx(value).epsilon(1e-6).margin(1e-7); };
      const auto by_a = near((f.plain(a + step, b) - f.plain(a - step, b)) / (2 * step));
      const auto by_b = near((f.plain(a, b + step) - f.plain(a, b - step)) / (2 * step));
      INFO("at " << a << ", " << b);
      REQUIRE(dual.value.lane(lane) == near(f.plain(a, b)));
      REQUIRE(result.value.lane(lane) == near(f.plain(a, b)));
      REQUIRE(dual.partial<0>().lane(lane) == by_a);
      REQUIRE(dual.partial<1>().lane(lane) == by_b);
      REQUIRE(f.by_second(a, b).partial<1>() == by_b);
      REQUIRE(tape.adjoints()[0].lane(lane) == by_a);
      REQUIRE(tape.adjoints()[1].lane(lane) == by_b);
    }
  }
}

template <class F>
void check(const char* name, double low, double high, F /*f*/) {
  INFO(name);
  check_rule({[](const double& a, const double& b) -> double { return F{}(a, b); },
              [](const taped& a, const taped& b) -> taped { return F{}(a, b); },
              [](const pack& a, const pack& b) { return mw::partials<0, 1>(F{}, a, b); },
              [](double a, double b) { return mw::partials<1>(F{}, a, b); }},
             low, high);
}

}  // namespace

// Functions go in pairs, one of each argument.
TEST_CASE("every function has the right derivative") {
  check("arithmetic", 0.5, 3, [](auto a, auto b) { return ((a * b) - (2 / a) + (-b / 3) + 1) / (+a + b); });
  check("square, abs", -3, 3, [](auto a, auto b) { return mw::square(a) + mw::abs(b); });
  check("sqrt, cbrt", 0.1, 9, [](auto a, auto b) { return mw::sqrt(a) + mw::cbrt(-b); });
  check("exp, expm1", -3, 3, [](auto a, auto b) { return mw::exp(a) + mw::expm1(b); });
  check("log, log1p", 0.1, 9, [](auto a, auto b) { return mw::log(a) + mw::log1p(b - 1); });
  check("log2, exp2", 0.1, 4, [](auto a, auto b) { return mw::log2(a) + mw::exp2(b); });
  check("log10, logit", 0.1, 0.9, [](auto a, auto b) { return mw::log10(a) + mw::logit(b); });
  check("inv_logit, log1p_exp", -9, 9, [](auto a, auto b) { return mw::inv_logit(a) + mw::log1p_exp(b); });
  check("log_sum_exp", -9, 9, [](auto a, auto b) { return mw::log_sum_exp(a, b) + mw::log_sum_exp(1, b); });
  check("sin, cos", -9, 9, [](auto a, auto b) { return mw::sin(a) + mw::cos(b); });
  check("tan, atan", -1, 1, [](auto a, auto b) { return mw::tan(a) + mw::atan(5 * b); });
  check("asin, acos", -0.9, 0.9, [](auto a, auto b) { return mw::asin(a) + mw::acos(b); });
  check("sinh, cosh", -3, 3, [](auto a, auto b) { return mw::sinh(a) + mw::cosh(b); });
  check("tanh, atanh", -0.9, 0.9, [](auto a, auto b) { return mw::tanh(4 * a) + mw::atanh(b); });
  check("asinh, acosh", 1.1, 9, [](auto a, auto b) { return mw::asinh(a - 5) + mw::acosh(b); });
  check("erf, erfc", -3, 3, [](auto a, auto b) { return mw::erf(a) + mw::erfc(b); });
  check("lgamma, tgamma", 0.1, 4, [](auto a, auto b) { return mw::lgamma(5 * a) + mw::tgamma(b); });
  check("lgamma below 0", -2.9, -2.1, [](auto a, auto b) { return mw::lgamma(a) + mw::lgamma(b + 2); });
  check("pow", 0.2, 3, [](auto a, auto b) { return mw::pow(a, b) + mw::pow(2.5, a) + mw::pow(b, 1.5); });
  check("whole pow", -3, -1,
        [](auto a, auto b) { return mw::pow(a, 2) + mw::pow(a, -3) + mw::pow(b, 3U) + mw::pow(b, 0); });
  check("atan2, hypot", -3, 3, [](auto a, auto b) { return mw::atan2(a, b) + mw::hypot(a, b); });
  check("fmod, copysign", 1, 9, [](auto a, auto b) { return mw::fmod(a, b) + mw::copysign(a - 5, b - 5); });
  check("fma", -3, 3, [](auto a, auto b) { return mw::fma(a, b, a) + mw::fma(b, 2, 1); });
  check("max, min", -3, 3, [](auto a, auto b) { return mw::max(a, b) + mw::min(a, 0) + mw::fmin(b, b * b); });
  check("rounding", -3, 3,
        [](auto a, auto b) { return (a * mw::floor(b)) + mw::ceil(a) + mw::round(a) + mw::trunc(b); });
}

TEST_CASE("digamma has its known values") {
  constexpr double euler = std::numbers::egamma;
  CHECK(std::abs(mw::digamma(1) + euler) < 1e-14);
  CHECK(std::abs(mw::digamma(0.5) + euler + (2 * std::numbers::ln2)) < 1e-14);
  CHECK(std::abs(mw::digamma(pack(9)).lane(3) + euler - (761. / 280)) < 1e-14);
  CHECK(mw::digamma(1e300) == Approx(std::log(1e300)));
  CHECK(mw::digamma(1e-300) == Approx(-1e300));
}

TEST_CASE("derivatives stay finite at the edges") {
  const auto slope = [](auto f, double x) {
    return mw::partials<0>(f, pack(x)).template partial<0>().lane(0);
  };
  CHECK(slope([](auto x) { return select(x > 0, sqrt(x), 0); }, -1) == 0);
  CHECK(slope([](auto x) { return log1p_exp(x); }, 1000) == 1);
  CHECK(slope([](auto x) { return inv_logit(x); }, -1000) == 0);
  CHECK(slope([](auto x) { return log_sum_exp(x, -mw::infinity); }, 2) == 1);
  CHECK(slope([](auto x) { return pow(x, 2.5) + pow(x, 1.0) + pow(x, 0.0); }, 0) == 1);
  CHECK(slope([](auto x) { return pow(0.0, x); }, 2) == 0);
}

TEST_CASE("a dual has only the partials that it depends on") {
  using first = mw::dual<pack, 1>;
  using third = mw::dual<double, 4>;
  STATIC_REQUIRE(std::is_same_v<decltype(first() * third()), mw::dual<pack, 5>>);
  STATIC_REQUIRE(std::is_same_v<mw::common_number<third, int, pack>, mw::dual<pack, 4>>);
  STATIC_REQUIRE(sizeof(mw::dual<double, 5>) == 3 * sizeof(double));
  // An infinite slope by one argument does not reach the other.
  CHECK(mw::partials<0, 1>([](auto a, auto b) { return sqrt(a) + b; }, 0, 1).partial<1>() == 1);
}

TEMPLATE_TEST_CASE("derivative types act as doubles do", "", taped, forward, (mw::dual<pack, 1>)) {
  CHECK(all(std::numeric_limits<TestType>::infinity() == mw::infinity));
  CHECK(all(abs(TestType(-0.5)) == 0.5));
  CHECK(all(isnan(TestType(mw::not_a_number))));
  CHECK(all(lgamma(TestType(-1e10)) == mw::infinity));
  CHECK(all(tgamma(TestType(1e300)) == mw::infinity));
}

TEST_CASE("numbers of two gradients cannot be mixed") {
  std::array<mw::detail::tape<pack>, 2> tapes;
  for (auto& tape : tapes) tape.reset(1, 0);
  const taped product = taped(1, tapes.data(), 0) * taped(2, &tapes[1], 0);
  CHECK_THROWS_WITH(tapes[0].sweep(product.node(), 1, pack::mask(true)), mentions("value_of"));
}
