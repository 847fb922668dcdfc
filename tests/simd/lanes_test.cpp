#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>

#include <Eigen/Cholesky>

#include <mixwell/simd.hpp>
#include <mixwell/simd/coordinate_loop.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

using pack = mw::lanes<8>;

constexpr std::array extremes{0.0,
                              -0.0,
                              1.0,
                              -1.0,
                              2.0,
                              -3.0,
                              0.5,
                              -2.5,
                              4.9e-324,
                              1e-310,
                              1e-300,
                              -1e-17,
                              1e10,
                              -1e10,
                              709.5,
                              -740.0,
                              800.0,
                              -800.,
                              1e300,
                              -1e300,
                              mw::infinity,
                              -mw::infinity,
                              mw::not_a_number};

/// Within `ulps` of `expected`, or of `floor` if that is larger.
bool close(double got, double expected, double ulps, double floor = 1e-300) {
  if (!std::isfinite(expected)) return got == expected || (std::isnan(got) && std::isnan(expected));
  return std::abs(got - expected) <= ulps * 2.3e-16 * std::max(std::abs(expected), floor);
}

/// Random arguments of every magnitude, and each extreme one beside ordinary neighbours.
void check_function(const char* name, pack (*ours)(pack), double (*theirs)(double), double ulps,
                    double floor = 1e-300) {
  std::mt19937_64 bits(1);
  std::uniform_real_distribution<> uniform(-1, 1);
  int wrong = 0;
  for (std::size_t trial = 0; trial < 2000; ++trial) {
    pack x = 0;
    for (std::size_t lane = 0; lane < pack::width; ++lane)
      x.set_lane(lane, uniform(bits) * std::pow(30, 2 * uniform(bits)));
    if (trial < extremes.size()) x.set_lane(trial % pack::width, extremes[trial]);
    const pack y = ours(x);
    for (std::size_t lane = 0; lane < pack::width; ++lane) {
      if (!close(y.lane(lane), theirs(x.lane(lane)), ulps, floor) && ++wrong < 4) {
        FAIL_CHECK(name << "(" << x.lane(lane) << ") is " << y.lane(lane) << ", off by "
                        << y.lane(lane) - theirs(x.lane(lane)));
      }
    }
  }
  CHECK(wrong == 0);
}

template <class T>
T by_replay(const T& x, auto f, std::size_t* passes = nullptr) {
  T result = 0;
  const std::size_t count = mw::each_pass(typename T::mask(true), [&](const auto& surviving) {
    const T value = f(x);
    result = select(surviving, value, result);
  });
  if (passes != nullptr) *passes = count;
  return result;
}

}  // namespace

TEST_CASE("math on lanes agrees with the standard library, at extreme arguments too") {
  // clang-format off
  check_function("exp", [](pack x) { return exp(x); }, [](double x) { return std::exp(x); }, 2);
  check_function("log", [](pack x) { return log(x); }, [](double x) { return std::log(x); }, 2);
  check_function("log1p", [](pack x) { return log1p(x); }, [](double x) { return std::log1p(x); }, 3);
  check_function("log2", [](pack x) { return log2(x); }, [](double x) { return std::log2(x); }, 3);
  check_function("log10", [](pack x) { return log10(x); }, [](double x) { return std::log10(x); }, 3);
  check_function("exp2", [](pack x) { return exp2(x); }, [](double x) { return std::exp2(x); }, 1000);
  check_function("expm1", [](pack x) { return expm1(x); }, [](double x) { return std::expm1(x); }, 4);
  check_function("sqrt", [](pack x) { return sqrt(x); }, [](double x) { return std::sqrt(x); }, 0);
  check_function("cbrt", [](pack x) { return cbrt(x); }, [](double x) { return std::cbrt(x); }, 4);
  check_function("abs", [](pack x) { return abs(x); }, [](double x) { return std::abs(x); }, 0);
  check_function("floor", [](pack x) { return floor(x); }, [](double x) { return std::floor(x); }, 0);
  check_function("ceil", [](pack x) { return ceil(x); }, [](double x) { return std::ceil(x); }, 0);
  check_function("round", [](pack x) { return round(x); }, [](double x) { return std::round(x); }, 0);
  check_function("sin", [](pack x) { return sin(x); }, [](double x) { return std::sin(x); }, 4, 1);
  check_function("cos", [](pack x) { return cos(x); }, [](double x) { return std::cos(x); }, 4, 1);
  check_function("tan", [](pack x) { return tan(x); }, [](double x) { return std::tan(x); }, 8);
  check_function("asin", [](pack x) { return asin(x); }, [](double x) { return std::asin(x); }, 4);
  check_function("acos", [](pack x) { return acos(x); }, [](double x) { return std::acos(x); }, 4);
  check_function("atan", [](pack x) { return atan(x); }, [](double x) { return std::atan(x); }, 4);
  check_function("sinh", [](pack x) { return sinh(x); }, [](double x) { return std::sinh(x); }, 4);
  check_function("cosh", [](pack x) { return cosh(x); }, [](double x) { return std::cosh(x); }, 4);
  check_function("tanh", [](pack x) { return tanh(x); }, [](double x) { return std::tanh(x); }, 4);
  check_function("asinh", [](pack x) { return asinh(x); }, [](double x) { return std::asinh(x); }, 4);
  check_function("acosh", [](pack x) { return acosh(x); }, [](double x) { return std::acosh(x); }, 4);
  check_function("atanh", [](pack x) { return atanh(x); }, [](double x) { return std::atanh(x); }, 4);
  check_function("erf", [](pack x) { return erf(x); }, [](double x) { return std::erf(x); }, 8);
  check_function("erfc", [](pack x) { return erfc(x); }, [](double x) { return std::erfc(x); }, 1000);
  check_function("lgamma", [](pack x) { return lgamma(x); }, [](double x) { return std::lgamma(x); }, 64, 1);
  check_function("tgamma", [](pack x) { return tgamma(x); }, [](double x) { return std::tgamma(x); }, 0);
  check_function("x^3", [](pack x) { return pow(x, 3); }, [](double x) { return std::pow(x, 3); }, 2);
  check_function("x^-2.0", [](pack x) { return pow(x, -2.0); }, [](double x) { return std::pow(x, -2); }, 2);
  check_function("x^0.3", [](pack x) { return pow(x, 0.3); }, [](double x) { return std::pow(x, 0.3); }, 300);
  check_function("x^x", [](pack x) { return pow(x, x); }, [](double x) { return std::pow(x, x); }, 2000);
  check_function("atan2(x, -2)", [](pack x) { return atan2(x, -2); }, [](double x) { return std::atan2(x, -2); }, 4);
  check_function("atan2(0, x)", [](pack x) { return atan2(0, x); }, [](double x) { return std::atan2(0, x); }, 4);
  check_function("hypot", [](pack x) { return hypot(x, 2); }, [](double x) { return std::hypot(x, 2); }, 4);
  check_function("fmod", [](pack x) { return fmod(x, 0.7); }, [](double x) { return std::fmod(x, 0.7); }, 0);
  check_function("copysign", [](pack x) { return copysign(2, x); }, [](double x) { return std::copysign(2, x); }, 0);
  check_function("max", [](pack x) { return max(x, 1); }, [](double x) { return std::max(x, 1.0); }, 0);
  check_function("fmin", [](pack x) { return fmin(x, 1); }, [](double x) { return std::fmin(x, 1); }, 0);
  check_function("x != x", [](pack x) { return pack(isnan(x)); }, [](double x) { return std::isnan(x) ? 1. : 0.; }, 0);
  check_function("1 / -x", [](pack x) { return 1 / -x; }, [](double x) { return 1 / -x; }, 0);
  check_function("log1p_exp", [](pack x) { return log1p_exp(x); }, [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }, 4);
  check_function("log_sum_exp", [](pack x) { return log_sum_exp(x, x); }, [](double x) { return x + std::log(2); }, 2, 1);
  // clang-format on
}

TEST_CASE("lanes have limits, and one lane is not an integer to abs") {
  CHECK(std::numeric_limits<pack>::infinity().lane(7) == mw::infinity);
  CHECK(std::numeric_limits<mw::lanes<1>>::epsilon().lane(0) == 0x1p-52);
  CHECK(abs(mw::lanes<1>(-0.5)).lane(0) == 0.5);
  STATIC_REQUIRE(mw::lane_number<mw::lanes<mw::wide_width>>);
  STATIC_REQUIRE_FALSE(mw::lane_number<double>);
  STATIC_REQUIRE_FALSE(std::is_convertible_v<pack, double>);
}

TEMPLATE_TEST_CASE("if and while give each lane its own answer", "", mw::lanes<1>, mw::lanes<8>,
                   mw::lanes<mw::wide_width>) {
  const auto collatz = [](auto n) {
    decltype(n) steps = 0;
    while (n != 1) {
      n = 2 * mw::floor(n / 2) == n ? n / 2 : (3 * n) + 1;
      steps += 1;
    }
    return steps;
  };
  const std::array thresholds{1.5, 4.5};
  const auto bin = [&](auto x) {
    std::size_t i = 0;
    while (i < thresholds.size() && x > thresholds.at(i)) ++i;
    return static_cast<double>(i);
  };
  const TestType x = TestType::indices() + 3;
  const TestType steps = by_replay(x, collatz);
  const TestType bins = by_replay(x, bin);
  for (std::size_t lane = 0; lane < TestType::width; ++lane) {
    CHECK(steps.lane(lane) == collatz(x.lane(lane)));
    CHECK(bins.lane(lane) == bin(x.lane(lane)));
  }
}

TEST_CASE("a pass is taken for each way through the branches, and none for select") {
  std::size_t passes = 0;
  by_replay(pack::indices(), [](pack x) { return x > 2 ? x : -x; }, &passes);
  CHECK(passes == 2);
  by_replay(pack::indices(), [](pack x) { return select(x > 2, x, max(x, 1)) + ((x > 4) * x); }, &passes);
  CHECK(passes == 1);
}

TEST_CASE("branches throw outside a call, and scopes nest and survive an exception") {
  const pack x = pack::indices();
  CHECK_THROWS_WITH(static_cast<bool>(x > 2), mentions("select"));
  const pack nested = by_replay(x, [](pack outer) -> pack {
    CHECK_THROWS(
        by_replay(outer, [](pack inner) -> pack { throw std::runtime_error(inner > 5 ? "a" : "b"); }));
    const pack folded = by_replay(outer, [](pack inner) { return inner > 3 ? 7 - inner : inner; });
    return folded > 1 ? 1 : 0;
  });
  CHECK(all(nested == pack((x > 1) & (x < 6))));
  CHECK_THROWS_AS(static_cast<bool>(x > 2), std::logic_error);
}

TEST_CASE("Eigen holds lanes, and mixes them with doubles") {
  const Eigen::MatrixXd fixed =
      Eigen::MatrixXd::NullaryExpr(12, 12, [](auto i, auto j) { return std::sin((3.0 * i * i) + j); });
  const Eigen::VectorXd weights = fixed.col(0);
  const auto compute = [&]<class T>(const T& x) -> T {
    const mw::matrix<T> a = (fixed * x).array().exp();
    const mw::matrix<T> spd = (a * a.transpose()) + mw::matrix<T>::Identity(12, 12);
    const mw::vector<T> v = (a * weights) + (fixed * a.col(1)) + (weights.transpose() * a).transpose();
    const T inner = weights.transpose() * v;
    return inner + v.dot(weights) + v.norm() + v.maxCoeff() + (mw::cholesky(spd) * v).sum() +
           spd.llt().solve(v).sum();
  };
  const pack x = pack::indices() / 10;
  const pack results = by_replay(x, compute);
  for (std::size_t lane = 0; lane < pack::width; ++lane)
    CHECK(results.lane(lane) == Approx(compute(x.lane(lane))).epsilon(1e-11));
}

TEMPLATE_TEST_CASE("a loop across coordinates visits each once, at every length", "", mw::lanes<1>, pack) {
  for (std::size_t size = 0; size < 20; ++size) {
    std::array<TestType, 20> x{};
    std::array<double, 20> weights{};
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] = TestType::indices() + i;
      weights[i] = static_cast<double>(1 << i);
    }
    const auto before = x;
    const auto [sum] = mw::detail::across<TestType, 1>(size, [&](auto at, auto& total) {
      total += at(x.data()) * at(weights.data());
      at.set(x.data(), at(x.data()) + at.everywhere(before[3]));
    });
    TestType expected = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (i < size) expected += before[i] * weights[i];
      CHECK(all(x[i] == before[i] + (i < size ? before[3] : 0)));
    }
    CHECK(all(sum == expected));
  }
}

TEST_CASE("cholesky marks only the lanes that are not positive definite") {
  mw::matrix<pack, 2> a;
  a << 1, pack::indices() / 4, pack::indices() / 4, 1;
  CHECK(all(isnan(mw::cholesky(a)(1, 1)) ^ (pack::indices() < 4)));
}
