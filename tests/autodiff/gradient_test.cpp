// Gradients of targets: through the tape, Eigen and branches, as users supply them, and as views keep them.
#include <array>
#include <cmath>
#include <cstddef>
#include <random>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/distribution/cauchy.hpp>
#include <mixwell/distribution/normal.hpp>
#include <mixwell/simd.hpp>
#include <mixwell/target.hpp>
// clang-format off
#include <Eigen/Cholesky>
// clang-format on

#include "differences.hpp"
#include "support/allocations.hpp"

namespace {

namespace mw = mixwell;
using mw::test::check_against_differences;
using mw::test::check_target;
using mw::test::distance;
using mw::test::pack;
using mw::test::started_view;
using number = mw::taped<pack>;

/// A function of four numbers, with its type forgotten so that all share one view.
struct erased {
  pack (*plain)(const mw::vector<pack>&);
  number (*taped)(const mw::vector<number>&);

  template <class X>
  typename X::Scalar operator()(const X& x) const {
    if constexpr (mw::lane_number<typename X::Scalar>) {
      return plain(x);
    } else {
      return taped(x);
    }
  }
};

auto of_four(auto f) { return mw::density(erased{f, f}, mw::real("x", 4)); }

template <class X>
using scalar_of = typename std::remove_cvref_t<X>::Scalar;

const Eigen::Matrix<double, 6, 4> design = Eigen::Matrix<double, 6, 4>::NullaryExpr(
    [](Eigen::Index i, Eigen::Index j) { return std::sin(static_cast<double>(1 + (i * i) + (7 * j))); });

constexpr int many = 500;

auto term(const auto& x, int i) {
  return mw::normal(x[0] + (std::sin(i) * x[1]), exp(x[2] / 4)).log_density(std::cos(i));
}

/// Each `use` but 0 breaks one of the tape's guesses.
auto long_sum(const auto& x, int use) {
  using T = scalar_of<decltype(x)>;
  T sum = 0;
  T other = x[3];
  other += x[0];
  T late = 0;
  for (int i = 0; i < many; ++i) {
    sum += term(x, i);
    if (use == 1 && i == many / 2) late = x[3] * x[1];
    if (use == 2) other += term(x, -i);
    if (use == 3) late = (0.5 * late) + (x[3] * term(x, i));
    if (use == 4 && i == many / 2) sum += 0.5 * sum;
    if (use == 5 && i % 100 == 0) sum += 1e-3 * other * (Eigen::MatrixXd(design) * x).eval()[1];
    if (use == 6 && i == 70) other += x[1];
  }
  if (use == 7) return T(sum * other);
  if (use == 8) return select(x[0] > 0, sum, other);
  if (use == 9) return T(1);
  return T(sum + late + square(other));
}

const auto schools = mw::density(
    [](auto mu, auto tau, const auto& /*eta*/) {
      return mw::normal(0, 5).log_density(mu) + mw::cauchy(0, 5).log_density(tau);
    },
    [](auto mu, auto tau, const auto& eta) {
      auto lp = mw::normal(0, 1).log_density(eta);
      for (int j = 0; j < 5; ++j) lp += mw::normal(mu + (tau * eta[j]), 2).log_density(j);
      return lp;
    },
    mw::real("mu"), mw::positive("tau"), mw::real("eta", 5));

double bowl(double a, const Eigen::VectorXd& b) { return -(a * a * a) - (a * b.squaredNorm()); }

auto bowl_target(double factor) {
  const auto gradient = [factor](double a, const Eigen::VectorXd& b) {
    return std::tuple{(-3 * a * a) - b.squaredNorm(), std::array{-2 * a * b[0], -factor * a * b[1]}};
  };
  return mw::density(mw::with_gradient(bowl, gradient), mw::positive("a"), mw::real("b", 2));
}

}  // namespace

TEST_CASE("sums that grow in place keep their copies apart") {
  check_target(of_four([](const auto& x) {
    auto sum = x[0];
    sum += x[1] * x[2];
    const auto before = sin(sum);
    const auto copy = sum;
    const auto scaled = 3 * sum;
    sum += x[3];
    sum -= square(sum);
    sum += sum;
    sum += sum * x[1];
    sum -= x[2] * x[3];
    sum += (x[0] * x[1]) + sum + (x[2] + (x[3] * x[3]));
    sum += 2;
    sum *= x[0];
    sum /= 1 + square(copy);
    return (sum * before) + (scaled * copy);
  }));
}

TEST_CASE("products of one node, and sums of temporaries, share edges and keep their slopes") {
  check_target(of_four([](const auto& x) {
    scalar_of<decltype(x)> sum = 0;
    for (int i = 0; i < many; ++i) {
      const auto gap = x[i % 4] - std::sin(i);
      auto kept = x[0] * x[1];
      sum -= (0.5 * gap * (1 - gap)) + (x[2] * x[3]) + sin(x[i % 3]);
      sum += std::move(kept) + cos(gap);
      sum += (gap * gap) + (x[1] * x[i % 4]);
    }
    return sum / many;
  }));
}

TEST_CASE("each lane gets the gradient of its own way through branches") {
  auto view = started_view(of_four([](const auto& x) -> scalar_of<decltype(x)> {
    if (x[0] > 1) return 3;
    auto y = x[1];
    while (abs(y) < 3) y *= 1.5 + square(x[2]);
    return x[3] > 0 ? y * x[3] : exp(x[0]) - y;
  }));
  check_against_differences(view);
  CHECK(view.log().replays > 0);
}

TEST_CASE("a branch that is not selected cannot spoil the gradient") {
  const auto f = [](const auto& x) {
    return select(x[0] > 0, sqrt(x[0]), 0) + sqrt(max(x[1], 0)) +
           select(x[2] < 9, x[2], x[3] * mw::not_a_number) + ((x[3] > 0) * x[3]);
  };
  const std::vector<mw::start> starts{{"x[1]", -1}, {"x[2]", -1}};
  check_target(of_four(f), starts);
  check_target(mw::density(f, mw::real<4>("x")), starts);
}

TEST_CASE("gradients go through Eigen's products") {
  check_target(of_four([](const auto& x) {
    using T = scalar_of<decltype(x)>;
    mw::vector<T> mixed = 2 * x;
    mixed[1] = 0.5;
    // The matrix is a temporary, gone before the sweep.
    mw::vector<T> y = Eigen::MatrixXd(design) * mixed;
    y.noalias() -= design * mw::vector<T>::Ones(4);
    const mw::matrix<T> outer = x * y.transpose();
    return y.squaredNorm() + (outer * design).trace() + (design * outer).sum() + (outer * y).dot(x) +
           x.dot(design.row(0));
  }));
}

TEST_CASE("gradients go through Cholesky factors and solves") {
  check_target(of_four([](const auto& x) {
    using T = scalar_of<decltype(x)>;
    mw::matrix<T> covariance = x * x.transpose();
    covariance.diagonal().array() += 1.0;
    const mw::matrix<T> factor = mw::cholesky(covariance);
    const mw::vector<T> y = design.row(1).transpose().template cast<T>();
    return factor.diagonal().array().log().sum() +
           factor.template triangularView<Eigen::Lower>().solve(y).squaredNorm() +
           covariance.llt().solve(y).sum();
  }));
}

TEST_CASE("a long sum is swept as it grows, in bounded memory") {
  mw::detail::tape<pack> tape;
  const std::array x{number(0.1, &tape, 0), number(0.2, &tape, 1), number(0.3, &tape, 2)};
  const auto evaluate = [&] {
    tape.reset(3, 0);
    number sum = 0;
    for (int i = 0; i < 100 * many; ++i) sum += term(x, i);
    return tape.sweep(sum.node(), sum.scale(), pack::mask(true));
  };
  CHECK(evaluate() == mw::detail::sweep_outcome::more_room_made);
  CHECK(evaluate() == mw::detail::sweep_outcome::done);
  CHECK(tape.capacity() <= 1024);
}

TEST_CASE("long sums have the right gradient however they are used") {
  static int use = 0;
  const auto target = of_four([](const auto& x) { return long_sum(x, use); });
  auto reused = started_view(target);
  for (use = 0; use <= 9; ++use) {
    INFO("use " << use);
    check_target(target);
    std::ignore = reused.edit_values();
    check_against_differences(reused);
  }
}

TEST_CASE("the tape agrees with forward mode on random programs") {
  static unsigned seed = 0;
  const auto program = [](const auto& x) {
    using T = scalar_of<decltype(x)>;
    std::minstd_rand bits(seed);
    std::array<T, 4> r{x[0], x[1] * x[2], x[3], 1};
    T sum = 0;
    // Some programs seldom do anything but add to the sum, so that the tape's guesses are nearly right.
    const unsigned choices = 8U << (seed % 8);
    for (int step = 0; step < 600; ++step) {
      T& a = r[bits() % 4];
      const T& b = r[bits() % 4];
      const T& c = r[bits() % 4];
      switch (bits() % choices) {
        case 0:
          a += sin(b);
          break;
        case 1:
          a -= cos(b) * sin(c);
          break;
        case 2:
          a = tanh(b + sin(c) + (cos(a) + x[0]));
          break;
        case 3:
          a = (b / 2) + 1;
          break;
        case 4:
          a = select(b > c, sin(sum / 100), a / 2);
          break;
        case 5:
          sum += b;
          break;
        case 6:
          a += a;
          a = sin(a);
          break;
        default:
          sum += sin(b * c);
      }
    }
    return seed % 3 == 0 ? sum + r[0] : sum;
  };
  for (seed = 1; seed <= 200; ++seed) {
    auto taped = started_view(of_four(program));
    auto forward = started_view(mw::density(program, mw::real<4>("x")));
    INFO("seed " << seed);
    for (std::size_t i = 0; i < 4; ++i) REQUIRE(distance(taped.gradient()[i], forward.gradient()[i]) < 1e-6);
  }
}

TEST_CASE("only the first gradient allocates") {
  auto view = started_view(schools);
  std::vector<pack> gradient(view.dimension());
  view.evaluate(view.live(), gradient);
  CHECK(mw::test::allocations_in([&] { view.evaluate(view.live(), gradient); }).count == 0);
}

TEST_CASE("a gradient may be taken inside another") {
  check_target(of_four([](const auto& x) {
    auto inner = started_view(of_four([](const auto& z) { return z[0] * z[1]; }), {{"x", {1, 2, 3, 4}}});
    const auto before = x[0] * x[1];
    return before * inner.gradient()[0] * x[2];
  }));
}

TEST_CASE("a view's gradient follows its state, scale and temperature") {
  auto view = started_view(schools);
  check_against_differences(view);
  view.use(mw::scale::declared);
  check_against_differences(view);
  view.set_inverse_temperature(pack::indices() / 7);
  check_against_differences(view);
  view.edit_values()[0] = 0.25;
  check_against_differences(view);
  view.swap_state(0, view, 5);
  check_against_differences(view);
  view.proposal()[2] += 1;
  view.evaluate();
  view.accept(pack::indices() < 3);
  check_against_differences(view);
  check_target<mw::lanes<1>>(schools);
  check_target<mw::lanes<mw::wide_width>>(schools);
}

TEST_CASE("a view returns to a known point without evaluating") {
  auto view = started_view(schools);
  view.use(mw::scale::unconstrained);
  check_against_differences(view);
  for (pack& x : view.proposal()) x += 0.3;
  const std::vector earlier(view.proposal().begin(), view.proposal().end());
  std::vector<pack> gradient(view.dimension());
  std::vector<pack> later(view.dimension());
  const auto known = view.evaluate(view.live(), gradient);
  for (pack& x : view.proposal()) x -= 1;
  view.evaluate(view.live(), later);
  const auto calls = view.log().calls;
  view.move_to(pack::indices() < 5, earlier, known, gradient);
  CHECK(view.gradient()[0].lane(4) == gradient[0].lane(4));
  CHECK(view.position()[0].lane(5) != earlier[0].lane(5));
  CHECK(view.log().calls == calls);
  CHECK(distance(view.values()[1], exp(view.position()[1])) < 1e-15);
  check_against_differences(view);
}

TEST_CASE("the gradient is zero where the density is not finite") {
  auto view = started_view(of_four([](const auto& x) { return log(x[0]); }));
  for (pack& x : view.proposal()) x = pack::indices() - 2;
  std::vector<pack> gradient(4, mw::not_a_number);
  view.evaluate(pack::indices() < 6, gradient);
  CHECK(distance(gradient[0],
                 select((pack::indices() > 2) & (pack::indices() < 6), 1 / view.proposal()[0], 0)) == 0);
}

TEST_CASE("a saved view keeps its gradient") {
  auto view = started_view(schools);
  const pack slope = view.gradient()[1];
  mw::archive saving;
  saving(view);
  const auto bytes = std::move(saving).bytes();
  mw::archive loading(bytes);
  auto loaded = started_view(schools, {}, 2);
  loading(loaded);
  CHECK(all(loaded.gradient()[1] == slope));
  CHECK(loaded.log().calls == view.log().calls);
}

TEST_CASE("users supply gradients, apart or with the value") {
  check_target(bowl_target(2));
  const auto both = [](double x) { return std::pair{-std::cosh(x), -std::sinh(x)}; };
  const auto prior = [](auto x) { return -x * x; };
  check_target(mw::density(prior, mw::with_gradient(both), mw::bounded("x", -1, 3)));

  using without = decltype(mw::density(bowl, mw::positive("a"), mw::real("b", 2)));
  STATIC_REQUIRE(!mw::differentiable_view<without::view<pack>>);
  const auto lanes_only = [](auto x) { return x + x.lane(0); };
  STATIC_REQUIRE(mw::differentiable_target<decltype(mw::density(lanes_only, mw::real("x")))>);
}

TEST_CASE("the checker names the parameter whose gradient is wrong") {
  CHECK_NOTHROW(mw::check_gradient(bowl_target(2)));
  CHECK_THROWS_WITH(mw::check_gradient(bowl_target(2.01)),
                    mentions("by b[2]") && mentions("finite differences"));
  CHECK_THROWS_WITH(mw::check_gradient(bowl_target(mw::not_a_number)),
                    mentions("by b[2]") && mentions("finite"));
  const auto too_short = mw::with_gradient(bowl, [](double a, const Eigen::VectorXd& /*b*/) { return a; });
  CHECK_THROWS_WITH(mw::check_gradient(mw::density(too_short, mw::positive("a"), mw::real("b", 2))),
                    mentions("the gradient must have size 3"));
  const auto awkward = of_four(
      [](const auto& x) { return -abs(x[0]) - sqrt(1 + square(1e6 * x[1])) + sin(1e4 * x[2]) + 1e9; });
  CHECK_NOTHROW(mw::check_gradient(awkward, {{"x[1]", 0}, {"x[2]", 1e-6}}));
}
