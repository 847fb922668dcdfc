// Sequences, mixtures, users' own distributions, and the distributions of vectors and matrices.
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numbers>
#include <vector>

#include <mixwell/autodiff.hpp>
#include <mixwell/distribution.hpp>

#include "support/catch.hpp"
#include "support/sweep.hpp"

namespace {

namespace mw = mixwell;
using pack = mw::lanes<mw::narrow_width>;
using Eigen::Matrix3d;
using Eigen::Vector3d;

Matrix3d scale() { return Matrix3d{{4, 1, -0.6}, {1, 2, 0.3}, {-0.6, 0.3, 1}}; }
Matrix3d other() { return Matrix3d{{3, -1, 0.2}, {-1, 2, 0.5}, {0.2, 0.5, 1.5}}; }
Matrix3d precision() { return Matrix3d{{1.91, -1.18, 1.5}, {-1.18, 3.64, -1.8}, {1.5, -1.8, 7}} / 5.56; }

auto near(double value) { return Approx(value).epsilon(1e-12).margin(1e-12); }

/// `base` with its diagonal kept and the rest scaled, so that it stays symmetric and a correlation stays one.
template <class T>
mw::matrix<T> bent(const Matrix3d& base, const T& t) {
  mw::matrix<T> result(3, 3);
  for (int k = 0; k < 9; ++k) result(k) = k % 4 == 0 ? T(base(k)) : T(base(k) * t);
  return result;
}

/// `f(1)` is `expected`, each lane agrees with doubles, and the slope agrees with a finite difference.
void check_density(double expected, auto f) {
  CHECK(f(1.0) == near(expected));
  const pack at = 1 - (0.01 * pack::indices());
  const pack values = f(at);
  for (std::size_t lane = 0; lane < pack::width; ++lane) CHECK(values.lane(lane) == near(f(at.lane(lane))));
  const auto slope = Approx((f(1 + 1e-6) - f(1 - 1e-6)) / 2e-6).epsilon(1e-6);
  CHECK(mw::partials<0>(f, 1.0).template partial<0>() == slope);
  mw::detail::tape<pack> tape;
  REQUIRE(mw::test::sweep_whole(tape, 1, [&] { return f(mw::taped<pack>(at, &tape, 0)); }));
  CHECK(tape.adjoints()[0].lane(0) == slope);
}

/// The means of `statistics(random)`, in each lane, are within 5.5 standard errors of `expected`.
void check_means(const std::vector<double>& expected,
                 const std::function<std::vector<pack>(mw::basic_generator<pack>&)>& statistics) {
  constexpr int count = 20'000;
  mw::basic_generator<pack> random(1);
  std::vector<pack> sums(expected.size(), 0);
  std::vector<pack> squares = sums;
  for (int i = 0; i < count; ++i) {
    const std::vector<pack> values = statistics(random);
    for (std::size_t k = 0; k < expected.size(); ++k) {
      sums[k] += values[k] - expected[k];
      squares[k] += square(values[k] - expected[k]);
    }
  }
  for (std::size_t k = 0; k < expected.size(); ++k) {
    CAPTURE(k, expected[k], sums[k].lane(0) / count);
    CHECK(all(abs(sums[k]) <= 5.5 * sqrt(squares[k])));
  }
}

constexpr auto gumbel = mw::define_distribution(
    [](auto x, auto location, auto spread) {
      const auto z = (x - location) / spread;
      return -z - exp(-z) - log(spread);
    },
    [](auto& random, auto location, auto spread) { return location - (spread * log(random.exponential())); });

constexpr auto tent = mw::define_distribution([](auto x) { return log(1 - abs(x)); });

template <class Distribution>
concept drawable = requires(Distribution d, mw::generator random) { d.draw(random); };

static_assert(drawable<decltype(gumbel(0, 1))> && !drawable<decltype(tent())>);
static_assert(!drawable<decltype(mw::lkj_corr(2))>);

}  // namespace

TEST_CASE("sequences are summed element by element, with scalars standing for every element") {
  const std::vector counts{0, 3, 7};
  const std::array sd{1., 2., 3.};
  double expected = 0;
  for (std::size_t i = 0; i < 3; ++i)
    expected += mw::normal(scale().row(static_cast<int>(i)).sum(), sd[i]).log_density(counts[i]);
  check_density(expected, [&]<class T>(const T& t) {
    const mw::vector<T> ones = mw::vector<T>::Constant(3, t);
    return mw::normal(scale() * ones, sd).log_density(counts);
  });
  check_density(9 * mw::gamma(2, 3).log_density(1),
                [](const auto& t) { return mw::gamma(2 * t, 3).log_density(Matrix3d::Ones()); });
  check_density(-1 - (1.5 * std::log(2 * std::numbers::pi)),
                [&](const auto& t) { return mw::normal(2 * t, 1).log_density(sd) + t - 1; });
  CHECK(mw::normal(0, 1).log_density(std::vector<double>{}) == 0);
  CHECK(mw::gamma(0.5, 1).log_density(std::array{0, -1}) == -mw::infinity);
  CHECK_THROWS_WITH(mw::normal(0, sd).log_density(std::array{1, 2}),
                    mentions("normal: x has 2 elements, but sd has 3"));
  check_means({1, 2, 3}, [&](auto& random) {
    const mw::vector<pack> x = mw::gamma(sd, 1).draw(random);
    return std::vector(x.begin(), x.end());
  });
}

TEST_CASE("multivariate normal and t densities match R's in every form") {
  const Vector3d x(0.5, 2, -1);
  const Vector3d mean(1, -1, 0);
  constexpr double normal = -8.65755530122728;
  check_density(normal,
                [&](const auto& t) { return mw::multi_normal(mean * t, bent(scale(), t)).log_density(x); });
  check_density(normal, [&](const auto& t) { return mw::multi_normal(mean, scale()).log_density(x * t); });
  check_density(normal, [&](const auto& t) {
    return mw::multi_normal_prec(mean, bent(precision(), t)).log_density(x);
  });
  check_density(-7.89925967444285, [&](const auto& t) {
    return mw::multi_student_t(5 * t, mean, bent(scale(), t)).log_density(x);
  });
  CHECK(mw::multi_normal_cholesky(mean, mw::cholesky(scale())).log_density(x) == near(normal));
  CHECK(mw::multi_student_t_cholesky(1e15, mean, mw::cholesky(scale())).log_density(x) == near(normal));
  CHECK(mw::multi_normal(0, scale()).log_density((x - mean).replicate(1, 2)) == near(2 * normal));
}

TEST_CASE("Wishart, LKJ, Dirichlet and categorical densities match R's") {
  check_density(-13.48728222537386, [](const auto& t) {
    return mw::wishart(5.5 * t, bent(scale(), t)).log_density(bent(other(), t));
  });
  check_density(-14.28017947811551, [](const auto& t) {
    return mw::inv_wishart(5.5 * t, bent(scale(), t)).log_density(bent(other(), t));
  });

  const Vector3d inverse_sd = scale().diagonal().cwiseSqrt().cwiseInverse();
  const Matrix3d correlation = inverse_sd.asDiagonal() * scale() * inverse_sd.asDiagonal();
  constexpr double lkj = -0.83874282523883;
  check_density(lkj, [&](const auto& t) { return mw::lkj_corr(2.5 * t).log_density(bent(correlation, t)); });
  check_density(lkj + std::log(mw::cholesky(correlation)(1, 1)), [&](const auto& t) {
    return mw::lkj_corr_cholesky(2.5 * t).log_density(mw::cholesky(bent(correlation, t)));
  });
  // The 3 x 3 correlation matrices fill a volume of π² / 2.
  CHECK(mw::lkj_corr(1).log_density(correlation) == near(-std::log(mw::square(std::numbers::pi) / 2)));

  check_density(0.90675363490529, []<class T>(const T& t) {
    return mw::dirichlet(std::array<T, 3>{0.5 * t, 2, 3})
        .log_density(std::array<T, 3>{0.2 * t, 0.3, 0.7 - (0.2 * t)});
  });
  check_density(std::log(0.1 * 0.6), []<class T>(const T& t) {
    return mw::categorical(std::array<T, 3>{t, 3, 6}).log_density(std::array{0, 2});
  });
  check_density(-1000, []<class T>(const T& t) {
    return mw::categorical_logit(std::array<T, 3>{1000 * t, 2000, -mw::infinity}).log_density(0);
  });
  const pack chances = exp(mw::categorical(std::array{1, 0, 3}).log_density(pack::indices()));
  CHECK(
      all(abs(chances - select(pack::indices() == 0, 0.25, select(pack::indices() == 2, 0.75, 0))) < 1e-15));
}

TEST_CASE("draws of vectors and matrices have the right moments in every lane") {
  const Vector3d mean(1, -1, 0);
  const auto moments = [&](const auto& x) {
    return std::vector<pack>{x[0],        x[1], square(x[0] - 1), (x[0] - 1) * x[2], (x[1] + 1) * x[2],
                             square(x[2])};
  };
  const std::vector<double> expected{1, -1, 4, -0.6, 0.3, 1};
  check_means(expected,
              [&, d = mw::multi_normal(mean, scale())](auto& random) { return moments(d.draw(random)); });
  check_means(expected, [&, d = mw::multi_normal_prec(mean, precision())](auto& random) {
    return moments(d.draw(random));
  });
  check_means(expected, [&, d = mw::multi_student_t(10, mean, 0.8 * scale())](auto& random) {
    return moments(d.draw(random));
  });

  const auto entries = [](const auto& w) {
    return std::vector<pack>{w(0, 0), w(0, 1), w(2, 0), w(2, 2), square(w(2, 2))};
  };
  check_means({14, 3.5, -2.1, 3.5, 3.5 * 5.5},
              [&, d = mw::wishart(3.5, scale())](auto& random) { return entries(d.draw(random)); });
  check_means({0.4, 0.1, -0.06, 0.1, 1. / 80},
              [&, d = mw::inv_wishart(14, scale())](auto& random) { return entries(d.draw(random)); });
  // Each correlation has variance 1 / (2 shape + size - 1).
  check_means({1, 0, 1. / 6, 1. / 6, 1. / 6}, [](auto& random) {
    const auto r = mw::lkj_corr(1.5, 4).draw(random);
    return std::vector<pack>{select(abs(r(3, 3) - 1) < 1e-14, 1, 0), r(1, 2), square(r(0, 1)),
                             square(r(2, 1)), square(r(2, 3))};
  });
  check_means({0.1, 0.18 * 20 / 21, 0.6}, [](auto& random) {
    const auto x = mw::dirichlet(std::array{2, 6, 12}).draw(random);
    return std::vector<pack>{x[0], x[1] * x[2], mw::dirichlet(Vector3d(1e-6, 3e-6, 6e-6)).draw(random)[2]};
  });
  check_means({0.25, 0, 0.75}, [](auto& random) {
    const pack k = mw::categorical(std::array{1, 0, 3, 0}).draw(random);
    const pack j = mw::categorical_logit(std::array{900., 900 + std::log(3)}).draw(random);
    return std::vector<pack>{k == 0, (k != 0) & (k != 2), j};
  });
  mw::generator random(1);
  CHECK(std::isfinite(mw::lkj_corr_cholesky(2).log_density(mw::lkj_corr_cholesky(2, 5).draw(random))));
  CHECK(std::isfinite(mw::inv_wishart(4, scale()).log_density(mw::inv_wishart(4, scale()).draw(random))));
}

TEST_CASE("invalid matrices and weights are rejections, and sizes that disagree are errors") {
  const Vector3d x(0.2, 0.3, 0.5);
  Matrix3d lopsided = scale();
  lopsided(0, 1) = 0;
  for (const double value :
       {mw::multi_normal(0, lopsided).log_density(x), mw::multi_normal_prec(0, -scale()).log_density(x),
        mw::multi_normal_cholesky(0, scale()).log_density(x),
        mw::multi_student_t(0, 0, scale()).log_density(x), mw::inv_wishart(2, scale()).log_density(other()),
        mw::wishart(4, scale()).log_density(lopsided), mw::lkj_corr(1).log_density(scale()),
        mw::lkj_corr(0).log_density(Matrix3d::Identity()), mw::dirichlet(1).log_density(2 * x),
        mw::dirichlet(-0.5).log_density(x), mw::categorical(x).log_density(3),
        mw::categorical(x).log_density(0.5), mw::categorical(std::array{2, -1}).log_density(0),
        mw::categorical(std::array{0, 0}).log_density(0),
        mw::mixture(x, mw::normal(0, std::array{1, -1, 1})).log_density(0),
        mw::mixture(1, mw::normal(0, 1), -0.5, mw::cauchy(0, 1)).log_density(0),
        mw::mixture(1, mw::normal(mw::not_a_number, 1), 1, mw::cauchy(0, 1)).log_density(0)}) {
    CHECK(value == -mw::infinity);
  }
  const pack some = mw::multi_normal(0, bent(scale(), pack::indices())).log_density(x);
  CHECK(all((pack::indices() < 2) ^ (some == -mw::infinity)));
  mw::generator random(1);
  CHECK(mw::multi_normal(0, lopsided).draw(random).array().isNaN().all());
  CHECK(std::isnan(mw::categorical(std::array{0, 0}).draw(random)));
  CHECK_THROWS_WITH(mw::multi_normal(std::array{0, 0}, scale()).log_density(x),
                    mentions("the mean has length 2"));
  CHECK_THROWS_WITH(mw::multi_normal(0, scale()).log_density(std::array{0, 0}), mentions("x has length 2"));
  CHECK_THROWS_WITH(mw::multi_normal(0, Eigen::MatrixXd::Ones(2, 3)), mentions("square"));
  CHECK_THROWS_WITH(mw::lkj_corr(1, 2).log_density(scale()), mentions("x has 3 rows"));
  CHECK_THROWS_WITH(mw::lkj_corr(1, 0), mentions("size must be at least 1"));
}

TEST_CASE("mixtures add their components' densities, far into the tails too") {
  const auto plain = [](double x, double mean, double sd) {
    return std::exp(mw::normal(mean, sd).log_density(x));
  };
  const double expected = std::log((0.25 * plain(1, -2, 1)) + (0.75 * plain(1, 3, 2)));
  check_density(expected, [](const auto& t) {
    return mw::mixture(t, mw::normal(-2, t), 3, mw::normal(3 * t, 2)).log_density(1);
  });
  check_density(2 * expected, []<class T>(const T& t) {
    return mw::mixture(std::array<T, 2>{t, 3}, mw::normal(std::array<T, 2>{-2, 3 * t}, std::array{1, 2}))
        .log_density(std::array{1, 1});
  });
  const double far = mw::normal(0, 1).log_density(100);
  CHECK(mw::mixture(1, mw::normal(0, 1), 0, mw::cauchy(0, 1)).log_density(100) == near(far));
  CHECK(mw::mixture(std::array{1, 0}, mw::normal(std::array{0, 100}, 1)).log_density(100) == near(far));
  CHECK(mw::mixture(1, mw::normal(0, 1), 1, mw::uniform(0, 1)).log_density(100) ==
        near(far - std::numbers::ln2));
  CHECK(mw::mixture(0.5, mw::poisson(0), 0.5, mw::poisson(2)).log_density(0) ==
        near(std::log((1 + std::exp(-2)) / 2)));
  check_means({1.75, 11, 1.75, 11}, [](auto& random) {
    const pack x = mw::mixture(1, mw::normal(-2, 1), 3, mw::gamma(2.25, 0.75)).draw(random);
    const pack y =
        mw::mixture(std::array{1, 3}, mw::normal(std::array{-2, 3}, std::array{1, 2})).draw(random);
    return std::vector{x, x * x, y, y * y};
  });
}

TEST_CASE("a user's distribution works as the library's do") {
  check_density(2 * (-0.5 - std::exp(-0.5) - std::numbers::ln2),
                [](const auto& t) { return gumbel(t, 2 * t).log_density(std::array{2, 2}); });
  CHECK(tent().log_density(-0.5) == near(std::log(0.5)));
  CHECK(tent().log_density(2) == -mw::infinity);
  CHECK(mw::mixture(1, tent(), 1, mw::uniform(2, 3)).log_density(0) == near(std::log(0.5)));
  check_means({1 + (2 * std::numbers::egamma)},
              [](auto& random) { return std::vector{gumbel(1, 2).draw(random)}; });
}

TEST_CASE("Eigen's nullary expressions are arguments like the vectors that they stand for") {
  using Eigen::MatrixXd;
  using Eigen::VectorXd;
  mw::generator random(1);
  // `make` builds a distribution, and `x` is in its support.
  const auto check_same_density = [&](auto make, const auto& x, const auto&... parameters) {
    const double expected = make(parameters.eval()...).log_density(x.eval());
    CHECK(std::isfinite(expected));
    CHECK(make(parameters...).log_density(x) == near(expected));
    CHECK(std::isfinite(make(parameters...).log_density(make(parameters...).draw(random))));
  };
  const auto zero = VectorXd::Zero(2);
  const auto ones = VectorXd::Ones(2);
  const auto half = Eigen::Vector2d::Constant(0.5);
  const auto steps = VectorXd::LinSpaced(2, 1, 3);
  const auto identity = MatrixXd::Identity(2, 2);
  // All families of one number read their arguments through the same code.
  check_same_density([](const auto&... p) { return mw::student_t(p...); }, half, steps, zero, ones);
  check_same_density([](const auto&... p) { return mw::binomial(p...); }, Eigen::VectorXi::Ones(2), steps,
                     half);
  check_same_density([](const auto&... p) { return mw::truncated(mw::exponential(1), p...); }, half, zero,
                     steps);
  check_same_density([](const auto&... p) { return gumbel(p...); }, identity,
                     Eigen::RowVectorXd::LinSpaced(4, 0, 1), Eigen::ArrayXd::Ones(4));
  check_same_density([](const auto&... p) { return mw::multi_normal(p...); }, steps, zero, identity);
  check_same_density([](const auto&... p) { return mw::multi_normal_prec(p...); }, identity, ones, identity);
  check_same_density([](const auto&... p) { return mw::multi_normal_cholesky(p...); }, zero, half, identity);
  check_same_density([](const auto&... p) { return mw::multi_student_t(4, p...); }, ones, steps, identity);
  check_same_density([](const auto& p) { return mw::wishart(4, p); }, identity, identity);
  check_same_density([](const auto& p) { return mw::inv_wishart(4, p); }, identity, identity);
  check_same_density([] { return mw::lkj_corr(2, 2); }, identity);
  check_same_density([](const auto& p) { return mw::dirichlet(p); }, half, steps);
  check_same_density([](const auto& p) { return mw::categorical(p); }, ones, steps);
  check_same_density([](const auto& p) { return mw::categorical_logit(p); }, zero, ones);
  check_same_density([](const auto& w, const auto& mean) { return mw::mixture(w, mw::normal(mean, 1)); },
                     zero, half, steps);
}

TEST_CASE("a mixture has a derivative by a weight of 0, and keeps a tiny weight") {
  const auto check_slope = [](double expected, double at, auto f) {
    CHECK(mw::partials<0>(f, at).template partial<0>() == Approx(expected).epsilon(1e-12));
    mw::detail::tape<pack> tape;
    REQUIRE(mw::test::sweep_whole(tape, 1, [&] { return f(mw::taped<pack>(at, &tape, 0)); }));
    CHECK(tape.adjoints()[0].lane(0) == Approx(expected).epsilon(1e-12));
  };
  for (const int count : {0, 3}) {
    const double expected = count == 0 ? std::expm1(2) : -1;
    check_slope(expected, 0, [&](const auto& w) {
      return mw::mixture(w, mw::poisson(0), 1 - w, mw::poisson(2)).log_density(count);
    });
    check_slope(expected, 0, [&]<class T>(const T& w) {
      return mw::mixture(std::array<T, 2>{w, 1 - w}, mw::poisson(std::array{0, 2})).log_density(count);
    });
  }
  // Only the second component has mass at 3.
  const double tiny_weight_density = std::log(1e-300) + mw::poisson(2).log_density(3);
  CHECK(mw::mixture(1, mw::poisson(0), 1e-300, mw::poisson(2)).log_density(3) == near(tiny_weight_density));
  CHECK(mw::mixture(std::array{1., 1e-300}, mw::poisson(std::array{0, 2})).log_density(3) ==
        near(tiny_weight_density));
  CHECK(mw::categorical_logit(std::array{1e300, 1e300}).log_density(0) == near(-std::numbers::ln2));
}

TEST_CASE("densities of vectors and matrices at extreme arguments match mpmath's") {
  const auto check_value = [](double expected, auto f) {
    CHECK(f(1.0) == Approx(expected).epsilon(1e-8));
    CHECK(f(pack(1)).lane(0) == Approx(expected).epsilon(1e-8));
  };
  const auto large_dirichlet = [](const auto& t) {
    return mw::dirichlet(std::array{0x1p58 * t, 0x1p58 * t, 0x1p59 * t})
        .log_density(std::array{0.25 + 0x1p-30, 0.25 - 0x1p-30, 0.5});
  };
  check_value(37.48382171858723, large_dirichlet);
  // The log density is log t - 4 t plus a constant.
  CHECK(mw::partials<0>(large_dirichlet, 1.0).partial<0>() == Approx(-3).epsilon(1e-6));
  check_value(33.65735902799726, []<class T>(const T& t) {
    return mw::dirichlet(std::array<T, 2>{0x1p50 * t, 2}).log_density(std::array{1 - 0x1p-50, 0x1p-50});
  });
  const Eigen::MatrixXd mean{{4, 2}, {2, 2}};
  const Eigen::MatrixXd x{{4 + 0x1p-23, 2 + 0x1p-25}, {2 + 0x1p-25, 2}};
  check_value(46.08163418413095,
              [&](const auto& t) { return mw::wishart(0x1p50 * t, mean * 0x1p-50).log_density(x); });
  check_value(46.08163419282330,
              [&](const auto& t) { return mw::inv_wishart(0x1p50 * t, mean * 0x1p50).log_density(x); });
  check_value(16.15090089402171, [](const auto& t) {
    return mw::lkj_corr(1e18 * t).log_density(Eigen::MatrixXd{{1, 2e-9}, {2e-9, 1}});
  });
  const auto far_student_t = [](const auto& t) {
    return mw::multi_student_t(3, 0, Eigen::MatrixXd::Identity(2, 2))
        .log_density(std::array{3e200 * t, 4e200 * t});
  };
  check_value(-2309.72362890095525, far_student_t);
  CHECK(mw::partials<0>(far_student_t, 1.0).partial<0>() == near(-5));
}

TEST_CASE("a multivariate t with few degrees of freedom has finite draws and the right far tail") {
  // P(|t| > 1e200), from the leading term of the incomplete beta function.
  const double tail = std::pow(0.1 / 1e200, 0.01) /
                      (0.005 * std::exp(std::lgamma(0.005) + std::lgamma(0.5) - std::lgamma(0.505)));
  check_means({1, tail}, [d = mw::multi_student_t(0.01, 0, Eigen::MatrixXd::Identity(2, 2))](auto& random) {
    const auto x = d.draw(random);
    return std::vector<pack>{isfinite(x[0]), abs(x[1]) > 1e200};
  });
}
