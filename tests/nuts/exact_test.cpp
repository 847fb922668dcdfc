// What holds exactly of the integrator, the tree and the metric, and the faults that the harness must catch.
#include <array>
#include <cmath>
#include <random>
#include <vector>

#include <mixwell/core/normal_quantile.hpp>
#include <mixwell/kernel/nuts.hpp>

#include "nuts/recursive_nuts.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace mw = mixwell;
using mw::test::fault;
using mw::test::recursive_nuts;

namespace {

using pack = mw::lanes<mw::narrow_width>;
constexpr std::size_t size = 3;

/// x[1] is the log of an exponential, x[2] is normal about it, and x[3] is standard normal. It is NaN far
/// out.
template <class T>
T skewed(const T* x, T* gradient) {
  const T gap = x[1] - x[0];
  gradient[0] = 1 - mw::exp(x[0]) + gap;
  gradient[1] = -gap;
  gradient[2] = -x[2];
  return mw::select(x[2] > 40, T(mw::not_a_number),
                    x[0] - mw::exp(x[0]) - (0.5 * ((gap * gap) + (x[2] * x[2]))));
}

const mw::test::known_law skewed_law{
    size,
    [](const Eigen::VectorXd& u) {
      const double first = std::log(-std::log1p(-u[0]));
      return Eigen::Vector3d(first, first + mw::detail::normal_quantile(u[1]),
                             mw::detail::normal_quantile(u[2]));
    },
    [](const Eigen::VectorXd& x) {
      return Eigen::Vector3d(-std::expm1(-std::exp(x[0])), mw::test::normal_cdf(x[1] - x[0]),
                             mw::test::normal_cdf(x[2]));
    }};

/// Just what the integrator asks of a view.
template <class T>
struct bare_view {
  std::vector<T> here, there = here, slope = here;
  mw::evaluation<T> known{skewed(here.data(), slope.data()), {}};

  [[nodiscard]] typename T::mask live() const { return typename T::mask(true); }
  [[nodiscard]] std::span<const T> position() const { return here; }
  [[nodiscard]] std::span<T> proposal() { return there; }
  [[nodiscard]] std::span<const T> gradient() const { return slope; }
  [[nodiscard]] const mw::evaluation<T>& evaluated() const { return known; }
  mw::evaluation<T> evaluate(const typename T::mask& /*wanted*/, std::span<T> to) {
    return {skewed(there.data(), to.data()), {}};
  }
  void move_to(const typename T::mask& lanes, std::span<const T> to, const mw::evaluation<T>& /*found*/,
               std::span<const T> /*gradient*/) {
    mw::detail::take_lanes(lanes, to, here);
  }
};

/// Gives set momenta, and each lane the uniforms of a generator of its own.
template <class T>
struct scripted_random {
  std::vector<T> momentum;
  std::vector<std::mt19937> bits;

  void each_normal(std::size_t count, auto visit) {
    for (std::size_t i = 0; i < count; ++i) visit(i, momentum[i]);
  }
  T uniform() {
    T u = 0;
    for (std::size_t lane = 0; lane < T::width; ++lane)
      u.set_lane(lane, std::uniform_real_distribution<>()(bits[lane]));
    return u;
  }
};

std::vector<pack> normals(mw::basic_generator<pack>& random) {
  return {random.normal(), random.normal(), random.normal()};
}

Eigen::VectorXd lane_of(const std::vector<pack>& values, std::size_t lane) {
  return Eigen::Vector3d(values[0].lane(lane), values[1].lane(lane), values[2].lane(lane));
}

template <class T>
mw::hamiltonian_transition<T> grow_tree(bare_view<T>& view, scripted_random<T> random, double step) {
  mw::detail::leapfrog<T> path(size);
  const mw::detail::pack_tuning tuning{.metric = {{1, 1, 1}}, .place = {}};
  return mw::detail::doubling_tree<T>(5, size)(view, random, path, tuning, T(step));
}

recursive_nuts reference(std::mt19937& bits, double step, fault planted = fault::none) {
  return {[](recursive_nuts::point& at) { at.log_density = skewed(at.x.data(), at.g.data()); },
          [&bits] { return std::uniform_real_distribution<>()(bits); }, step, 5, planted};
}

std::vector<std::mt19937> generators(unsigned first) {
  std::vector<std::mt19937> all;
  for (unsigned lane = 0; lane < pack::width; ++lane) all.emplace_back(first + lane);
  return all;
}

const std::vector<mw::metric_factor> metrics{{{0.5, 2, 1}},
                                             {{0.5, 2, 1}, {0.6, 0, 0.8}, {0.3}},
                                             {{1, 1, 1}, {}, {}, {1, 0, 0, 0.7, 0.5, 0, -0.2, 0.1, 2}}};

/// Jumps between independent draws of a Gaussian with this factor of its covariance.
mw::detail::jumps<pack> gaussian_jumps(const mw::metric_factor& exact, std::size_t batches) {
  const std::size_t count = exact.size();
  mw::basic_generator<pack> random(1);
  mw::detail::jumps<pack> seen(count, batches);
  const Eigen::MatrixXd whole = mw::inverse_metric(mw::hamiltonian_tuning{exact});
  mw::detail::square_matrix<double> covariance(count);
  mw::detail::square_matrix<double> identity(count);
  std::copy_n(whole.data(), count * count, covariance[0]);
  for (std::size_t i = 0; i < count; ++i) identity[i][i] = 1;
  const auto inverse_root = covariance.root().solve(identity);
  const auto inverse = inverse_root.times(inverse_root.transposed());
  std::vector<pack> z(count);
  for (std::size_t batch = 0; batch < batches; ++batch) {
    for (pack& each : z) each = random.normal();
    mw::detail::colour(exact, z.data(), seen.step(batch));
    mw::detail::multiply<pack>({inverse[0], count, count, count, 1}, seen.step(batch), seen.change(batch));
  }
  return seen;
}

}  // namespace

TEST_CASE("the leapfrog retraces its steps under every metric") {
  mw::basic_generator<pack> random(1);
  for (const mw::metric_factor& metric : metrics) {
    bare_view<pack> view{normals(random)};
    mw::detail::leapfrog<pack> path(size);
    mw::hamiltonian_transition<pack> info;
    path.start(view, metric, random);
    for (const double step : {0.1, -0.1}) {
      const mw::detail::stride<pack> by(step, pack(pack::indices() < 4));
      for (int i = 0; i < 10; ++i) CHECK(all(path.step(view, metric, by, view.live(), info)));
      CHECK(all(abs(view.there[0] - view.here[0]) < 1e-12) == (step < 0));
    }
    CHECK(all(abs(path.energy - path.initial_energy) < 1e-12));
    CHECK(all(info.energy_error < 0.5));
  }
}

TEST_CASE("the fitted leapfrog turns a standard normal with no error") {
  for (const double step : {0.1, 1.0, 1.8}) {
    const mw::detail::stride<mw::lanes<1>> by(step, 1);
    const double halfway = 0.4 - (by.kick.lane(0) * 1.3);
    const double x = 1.3 + (by.drift.lane(0) * halfway);
    const double p = halfway - (by.kick.lane(0) * x);
    CHECK(std::hypot(x, p) == Approx(std::hypot(1.3, 0.4)).epsilon(1e-14));
    CHECK(std::atan2(0.4, 1.3) - std::atan2(p, x) == Approx(step).epsilon(0.01));
  }
}

TEST_CASE("the tree in lanes, the tree in one lane and the recursive tree choose the same point") {
  mw::basic_generator<pack> random(2);
  std::array<int, 6> depths{};
  int seams = 0;
  double divergences = 0;
  for (unsigned trial = 0; trial < 300; ++trial) {
    const double step = 0.1 * std::pow(1.5, trial % 9);
    const bare_view<pack> start{normals(random)};
    const scripted_random<pack> script{normals(random), generators(8 * trial)};
    bare_view<pack> view = start;
    const auto info = grow_tree(view, script, step);
    for (std::size_t lane = 0; lane < pack::width; ++lane) {
      const Eigen::VectorXd x = lane_of(start.here, lane);
      const Eigen::VectorXd p = lane_of(script.momentum, lane);
      std::mt19937 bits = script.bits[lane];
      recursive_nuts plain = reference(bits, step);
      const Eigen::VectorXd expected = plain.transition(x, p);
      REQUIRE((lane_of(view.here, lane) - expected).norm() < 1e-8);
      REQUIRE(info.leapfrog_steps.lane(lane) == plain.steps);
      REQUIRE(info.tree_depth.lane(lane) == plain.depth);

      bare_view<mw::lanes<1>> single{{x[0], x[1], x[2]}};
      grow_tree<mw::lanes<1>>(single, {{p[0], p[1], p[2]}, {script.bits[lane]}}, step);
      REQUIRE(std::abs(single.here[1].lane(0) - expected[1]) < 1e-8);
      ++depths.at(plain.depth);
      seams += plain.turned_only_at_seam ? 1 : 0;
      divergences += info.divergent.lane(lane);
    }
  }
  for (const int count : depths) CHECK(count > 0);
  CHECK(seams > 0);
  CHECK(divergences > 0);
}

TEST_CASE("a lane that meets NaN stays, and leaves its neighbours as they would be") {
  mw::basic_generator<pack> random(3);
  bare_view<pack> calm{normals(random)};
  scripted_random<pack> script{normals(random), generators(0)};
  bare_view<pack> wild = calm;
  const Eigen::VectorXd start = lane_of(calm.here, 2);
  grow_tree(calm, script, 0.3);
  script.momentum[2].set_lane(2, mw::not_a_number);
  CHECK(grow_tree(wild, script, 0.3).divergent.lane(2) == 1);
  for (std::size_t lane = 0; lane < pack::width; ++lane)
    CHECK(lane_of(wild.here, lane) == (lane == 2 ? start : lane_of(calm.here, lane)));
}

TEST_CASE("the harness passes the recursive tree, and catches each fault planted in it") {
  const auto passes = [](fault planted, bool share_noise = false) {
    std::mt19937 bits(1);
    recursive_nuts kernel = reference(bits, planted == fault::keeps_invalid_subtree ? 0.3 : 0.85, planted);
    const auto move = [&](Eigen::MatrixXd points) {
      for (int step = 0; step < 5; ++step) {
        const std::mt19937 before = bits;
        for (Eigen::Index chain = 0; chain < points.cols(); ++chain) {
          if (share_noise) bits = before;
          const Eigen::VectorXd p =
              Eigen::VectorXd::NullaryExpr(size, [&] { return std::normal_distribution<>()(bits); });
          points.col(chain) = kernel.transition(points.col(chain), p);
        }
      }
      return points;
    };
    return static_cast<bool>(mw::test::keeps_law(move, 8, skewed_law, 1));
  };
  CHECK(passes(fault::none));
  CHECK_FALSE(passes(fault::none, true));
  CHECK_FALSE(passes(fault::keeps_invalid_subtree));
  CHECK_FALSE(passes(fault::jumps_inside_subtrees));
  CHECK_FALSE(passes(fault::no_kinetic_energy));
}

TEST_CASE("eigenvectors put a symmetric matrix back together") {
  std::mt19937 bits(1);
  for (const std::size_t count : {1, 2, 3, 17}) {
    mw::detail::square_matrix<double> a(count);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j <= i; ++j)
        a[i][j] = a[j][i] = j == 1 ? 0 : std::normal_distribution<>()(bits);
    }
    const mw::detail::symmetric_eigen eigen(a);
    const auto diagonal = eigen.vectors.times(a).times(eigen.vectors.transposed());
    const auto identity = eigen.vectors.times(eigen.vectors.transposed());
    for (std::size_t at = 0; at < count * count; ++at) {
      const bool on_diagonal = at / count == at % count;
      REQUIRE(diagonal[0][at] == Approx(on_diagonal ? eigen.values[at / count] : 0).margin(1e-11));
      REQUIRE(identity[0][at] == Approx(on_diagonal ? 1 : 0).margin(1e-12));
    }
  }
}

TEST_CASE("the dense fit recovers a Gaussian, from a metric of any form") {
  const Eigen::MatrixXd exact = mw::inverse_metric(mw::hamiltonian_tuning{metrics[2]});
  const auto seen = gaussian_jumps(metrics[2], 40);
  CHECK(seen.score(metrics[2]).misfit == Approx(1));
  CHECK(seen.score(metrics[0]).misfit > 2);
  for (const mw::metric_factor& before : metrics) {
    const mw::hamiltonian_tuning fitted{mw::detail::fit_dense(seen, before, 320)};
    CHECK((mw::inverse_metric(fitted) - exact).norm() < 1e-3);
    for (Eigen::Index i = 0; i < 3; ++i)
      CHECK(mw::detail::metric_variance(before, i) ==
            Approx(mw::inverse_metric(mw::hamiltonian_tuning{before})(i, i)));
  }
}

TEST_CASE("the simplest metric that fits is chosen") {
  const auto chosen_for = [](const mw::metric_factor& exact, double credit) {
    const mw::metric_factor unit{std::vector<double>(exact.size(), 1)};
    const mw::detail::metric_choice choice(gaussian_jumps(exact, 16), 128, unit, mw::metric_form::automatic,
                                           credit);
    return choice.metric;
  };
  CHECK(chosen_for(metrics[0], 0).form() == mw::metric_form::diagonal);
  CHECK(chosen_for(metrics[2], 0).form() == mw::metric_form::dense);
  const mw::metric_factor wide_one_way{std::vector<double>(100, 1), std::vector<double>(100, 0.1), {30}};
  CHECK(chosen_for(wide_one_way, 1e9).rank() == 1);
  CHECK(chosen_for(wide_one_way, 0).form() == mw::metric_form::diagonal);
}
