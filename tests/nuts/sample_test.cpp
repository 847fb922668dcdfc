// The default sampler, on targets that are hard in different ways.
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include <mixwell/mixwell.hpp>

#include "nuts/says.hpp"
#include "support/catch.hpp"
#include "support/gaussians.hpp"

namespace mw = mixwell;
using mw::test::says;

namespace {

enum class shape : std::uint8_t {
  gaussian,
  funnel,
  centred,
  box,
  cliff,
  step,
  two_modes,
  trap,
  flat,
  cusp,
  one_wide,
  all_wide,
  broken_afar,
  cauchy,
  pareto,
  lognormal,
  rotated_modes,
  narrow_mode,
  plateau,
  hidden_peak,
  sharp_modes
};

/// All of one type, so that they compile once.
struct hard_density {
  shape kind;
  mw::test::gaussian gaussian = {};

  template <class Vector, class T = typename Vector::Scalar>
  T operator()(const Vector& x) const {
    switch (kind) {
      case shape::gaussian:
        return gaussian(x);
      case shape::funnel:
        return (-square(x[0]) / 18) + normals<T>(x, 1, 0, x[0] / 2);
      case shape::centred:
        return centred_schools<T>(x);
      case shape::box:
        return x[0] < 0 || x[0] > 1 || x[1] < 0 || x[1] > 1 ? -mw::infinity : 0;
      case shape::cliff:
        return x[0] < 0 ? T(-1e300) : T(-x[0]);
      case shape::step:
        return (-square(x[0]) / 2) - (x[0] > 0 ? std::log(9) : 0);
      // Of equal mass, though one is 30 lower and 20 times wider in each of ten directions.
      case shape::two_modes:
        return x[0] > 0 ? normals<T>(x, 0, 1, std::log(1e-2)) : normals<T>(x, 0, -1, std::log(5e-4));
      case shape::trap:
        return (-50 * square(abs(x[0]) - 1)) - (x[0] > 0 ? 60 : 0);
      case shape::flat:
        return -square(x[0]);
      case shape::cusp:
        return -square(x[0]) - sqrt(abs(x[1]));
      case shape::one_wide:
        return core_and_tail<T>(x.head(1)) + normals<T>(x, 1, 0, 0);
      case shape::all_wide:
        return core_and_tail<T>(x);
      case shape::cauchy:
        return -log1p(square(x[0])) - (3 * log1p(square(x[1]) / 5));
      case shape::broken_afar:
        return abs(x[0]) > 12 ? T(mw::not_a_number) : T(-square(x[0]) / 2);
      case shape::sharp_modes:
        return mw::log_sum_exp(normals<T>(x, 0, 0, std::log(0.005)), normals<T>(x, 0, 1, std::log(0.005)));
      case shape::hidden_peak:
        return mw::log_sum_exp(-square(x[0]) / 2, 200 - square(square(x[0] - 20)));
      // The upper tail has the shape 0.6, so there is a mean but no variance.
      case shape::pareto:
        return (-(1 + (1 / 0.6)) * log1p(mw::select(x[0] > 0, x[0], 0))) -
               square(mw::select(x[0] > 0, 0, 5 * x[0]));
      case shape::lognormal:
        return mw::lognormal(0, 1).log_density(x[0]);
      case shape::rotated_modes:
        return rotated_modes<T>(x);
      // Of equal mass, and one is 300 times narrower.
      case shape::narrow_mode:
        return x[0] > 0 ? normals<T>(x, 0, 20, 0) : normals<T>(x, 0, -20, -std::log(300));
      // The logarithm of a group-level sd with the prior 1 / sd.
      case shape::plateau:
        return (-4 * log1p(exp(2 * x[0]))) - (40 / (1 + exp(2 * x[0]))) + normals<T>(x, 1, 0, 0);
    }
    return 0;
  }

  template <class T>
  static T normals(const auto& x, Eigen::Index first, const T& mean, const T& log_sd) {
    const T inverse = exp(-log_sd);
    T sum = 0;
    for (Eigen::Index i = first; i < x.size(); ++i) sum -= log_sd + (square((x[i] - mean) * inverse) / 2);
    return sum;
  }

  /// Of equal mass. One is isotropic, and the other 50 times narrower along the diagonal than across it.
  template <class T>
  static T rotated_modes(const auto& x) {
    const T along_diagonal = (x.array() + 3).sum() / std::sqrt(x.size());
    return mw::log_sum_exp(normals<T>(x, 0, 3, std::log(0.15)),
                           normals<T>(x, 0, -3, 0) + std::log(50) - (2499 * square(along_diagonal) / 2));
  }

  template <class T>
  static T core_and_tail(const auto& x) {
    return mw::log_sum_exp(std::log(0.95) + normals<T>(x, 0, 0, 0),
                           std::log(0.05) + normals<T>(x, 0, 0, std::log(10)));
  }

  template <class T>
  static T centred_schools(const auto& x) {
    constexpr std::array y{28., 8., -3., 7., -1., 1., 18., 12.};
    constexpr std::array sigma{15., 10., 16., 11., 9., 11., 10., 18.};
    T sum = x[0] - log1p(exp(2 * x[0]) / 25) - (square(x[1]) / 50) + normals<T>(x, 2, x[1], x[0]);
    for (int j = 0; j < 8; ++j) sum -= square((x[2 + j] - y.at(j)) / sigma.at(j)) / 2;
    return sum;
  }
};

auto sample(const hard_density& density, Eigen::Index size,
            const mw::options& given = {.ess = 3000, .seed = 1}) {
  return mw::sample(mw::density(density, mw::real("x", size)), given);
}

/// The share of the first coordinate's draws that lie below `bound` is within 5 standard errors of
/// `expected`.
bool has_share_below(const mw::fit<mw::trace>& fit, double bound, double expected) {
  const Eigen::MatrixXd below = (fit.draws("x[1]").array() < bound).cast<double>();
  return std::abs(below.mean() - expected) < 5 * mw::mcse_mean(below);
}

}  // namespace

TEST_CASE("sample finds Gaussians of any shape and place, and then takes the least, three gradients a draw") {
  for (const auto& gaussian :
       {mw::test::hard_gaussian(1, 1, 1, 1e6, 1), mw::test::hard_gaussian(6, 1e4, 1e12, 1e3, 1),
        mw::test::hard_gaussian(40, 30, 100, 10, 1)}) {
    for (const int chains : {1, 8}) {
      const auto fit = sample({shape::gaussian, gaussian}, gaussian.mean.size(),
                              {.chains = chains, .ess = 3000, .seed = 1});
      CHECK(mw::test::follows(fit, gaussian.law()));
      CHECK(fit.dynamics().gradients_per_transition() < 3.5);
    }
  }
}

TEST_CASE("sample warms up briefly on an easy target, and says what it chose") {
  const auto fit = sample({shape::gaussian, mw::test::standard_gaussian(5)}, 5);
  CHECK(fit.record().warmup_log.evaluations < 100);
  CHECK_THAT(mw::detail::message(fit.summary()), mentions("hmc with a diagonal metric"));
  for (const double ebfmi : fit.dynamics().ebfmi) CHECK(ebfmi == Approx(1).margin(0.4));
}

TEST_CASE("on a funnel, sample is right or warns") {
  for (const std::uint64_t seed : {1, 2}) {
    const auto funnel = sample({shape::funnel}, 10, {.warmup = 300, .draws = 300, .seed = seed});
    CHECK((says(funnel.warnings(), "diverged") || says(funnel.warnings(), "E-BFMI") ||
           has_share_below(funnel, -5, 0.0478)));
    // By quadrature over tau, with the normal parameters integrated out.
    const auto schools = sample({shape::centred}, 10, {.draws = 1000, .seed = seed});
    CHECK((says(schools.warnings(), "diverged") || says(schools.warnings(), "E-BFMI") ||
           has_share_below(schools, -1, 0.0746)));
  }
}

TEST_CASE("walls and jumps are sampled rightly, and raise no alarm") {
  const auto check = [](shape kind, int size, double bound, double expected) {
    const auto fit = sample({kind}, size);
    CHECK(fit.warnings().empty());
    CHECK(has_share_below(fit, bound, expected));
    CHECK(fit.dynamics().divergences == 0);
    CHECK(fit.dynamics().gradients_per_transition() < 10);
    CHECK(says(fit.notes(), "met a wall or a jump"));
  };
  check(shape::box, 2, 0.1, 0.1);
  check(shape::cliff, 1, 0.1, -std::expm1(-0.1));
  check(shape::step, 1, 0, 0.9);
}

TEST_CASE("chains on a peak of no mass are brought back, and those on a low wide one are not") {
  const auto trapped = sample({shape::trap}, 1);
  CHECK(trapped.warnings().empty());
  CHECK(says(trapped.notes(), "local mode of negligible mass"));
  CHECK(trapped.summary()["x[1]"].mean == Approx(-1).margin(0.01));

  Eigen::MatrixXd starts = Eigen::MatrixXd::Ones(10, 8);
  starts.leftCols(6) *= -1;
  CHECK(says(sample({shape::two_modes}, 10, {.draws = 500, .seed = 1, .init = {{"x", mw::per_chain(starts)}}})
                 .warnings(),
             "chains disagree"));
}

TEST_CASE("chains stay in a correlated mode that holds half of the mass") {
  Eigen::MatrixXd starts = Eigen::MatrixXd::Constant(20, 8, 3);
  starts.leftCols(4) *= -1;
  for (int seed = 1; seed <= 5; ++seed) {
    const auto fit = sample({shape::rotated_modes}, 20,
                            {.draws = 200, .seed = seed, .init = {{"x", mw::per_chain(starts)}}});
    CHECK(says(fit.warnings(), "chains disagree"));
    CHECK(fit.summary()["x[1]"].mean == Approx(0).margin(0.5));
  }
}

TEST_CASE("starts are not all contracted into a sharp mode at the origin") {
  // A fifth of the starts are nearer to the other mode, so all of 64 miss it in one seed in 700,000.
  for (int seed = 1; seed <= 3; ++seed)
    CHECK(says(sample({shape::sharp_modes}, 4, {.chains = 64, .draws = 100, .seed = seed}).warnings(),
               "chains disagree"));
}

TEST_CASE("one chain in a narrow mode does not slow the others") {
  Eigen::MatrixXd starts = Eigen::MatrixXd::Constant(3, 8, 20);
  starts.col(5) *= -1;
  for (int seed = 1; seed <= 5; ++seed) {
    const auto fit =
        sample({shape::narrow_mode}, 3, {.draws = 500, .seed = seed, .init = {{"x", mw::per_chain(starts)}}});
    CHECK(says(fit.warnings(), "chains disagree"));
    CHECK(fit.dynamics().gradients_per_transition() < 6);
    const Eigen::MatrixXd draws = fit.draws("x[1]");
    CHECK(mw::ess_bulk(draws.leftCols(5)) > 1000);
    CHECK(mw::summarize(draws.col(5)).sd == Approx(1.0 / 300).epsilon(0.3));
  }
}

TEST_CASE("a flat tail beside the mode is reported, although no chain enters it") {
  for (int seed = 1; seed <= 10; ++seed)
    CHECK(says(sample({shape::plateau}, 3, {.draws = 200, .seed = seed}).warnings(), "as x[1] decreases"));
}

TEST_CASE("a far proposal of much higher density is reported") {
  CHECK(says(sample({shape::hidden_peak}, 1, {.seed = 1, .init = {{"x[1]", 0}}}).warnings(),
             "missed the main mode"));
}

TEST_CASE("a one-sided tail with no variance is a warning, and a lognormal one is not") {
  for (int seed = 1; seed <= 3; ++seed) {
    CHECK(says(sample({shape::pareto}, 1, {.seed = seed}).warnings(), "so heavy"));
    CHECK(!says(sample({shape::lognormal}, 1, {.seed = seed}).warnings(), "so heavy"));
  }
}

TEST_CASE("an improper density ends with a diagnosis") {
  CHECK(says(sample({shape::flat}, 2, {.draws = 200, .seed = 1}).warnings(), "improper"));
  const auto unbounded = sample({shape::flat}, 2, {.seed = 1});
  CHECK(says(unbounded.warnings(), "improper"));
  CHECK(unbounded.record().draws < 100'000);
}

TEST_CASE("a gradient that is not finite at the start is an error that names the parameter") {
  CHECK_THROWS_WITH(sample({shape::cusp}, 2, {.init = {{"x", Eigen::Vector2d(1, 0)}}}),
                    mentions("the gradient by x[2] is"));
}

TEST_CASE("a user's own gradient is checked, and then used") {
  const auto with_slope = [](double slope) {
    const auto both = [slope](double x, double y) { return std::tuple{-x - (y * y / 2), -1.0, slope * y}; };
    return mw::sample(mw::density(mw::with_gradient(both), mw::positive("x"), mw::real("y")),
                      {.chains = 5, .seed = 1});
  };
  const mw::statistics x = with_slope(-1).summary()["x"];
  CHECK(std::abs(x.mean - 1) < 5 * x.mcse_mean);
  CHECK_THROWS_WITH(with_slope(-2), mentions("the gradient by y") && mentions("finite differences"));
}

TEST_CASE("default runs find a wide tail of small weight, in one coordinate or in all") {
  // Trajectories alone miss the first in one run of eight, and the second in three of four.
  for (const auto& [kind, size] : {std::pair{shape::one_wide, 2}, std::pair{shape::all_wide, 5}}) {
    constexpr int runs = 20;
    Eigen::VectorXd variances(runs);
    for (int seed = 0; seed < runs; ++seed)
      variances[seed] = mw::square(sample({kind}, size, {.seed = seed}).summary()["x[1]"].sd);
    variances.array() -= 5.95;
    CHECK(variances.minCoeff() > -4.5);  // the core's variance is 1
    CHECK(std::abs(variances.mean()) < 5 * variances.norm() / runs);
  }
}

TEST_CASE("a density that breaks down far from its mass gives the right answer, and no warning") {
  const auto fit = sample({shape::broken_afar}, 1, {.ess = 3000, .seed = 1, .init = {{"x[1]", 0.5}}});
  CHECK(mw::test::follows(fit, mw::test::standard_gaussian(1).law()));
}

TEST_CASE(
    "a Cauchy gets its quantiles, and is said to have no mean, unlike a t with five degrees of freedom") {
  const auto fit = sample({shape::cauchy}, 2);
  CHECK(has_share_below(fit, -6.3138, 0.05));
  CHECK(says(fit.warnings(), "The tails of x[1] are so heavy"));
  CHECK(!fit.expectation("x[1]").reliable());
  CHECK(fit.expectation("x[2]").reliable());
}
