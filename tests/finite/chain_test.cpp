// Finite chains against closed forms and against plain dense algebra.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/finite.hpp>
#include <mixwell/random/generator.hpp>
// clang-format off
#include <Eigen/SparseCore>
// clang-format on

#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using moves = std::vector<std::pair<Index, double>>;

Approx close_to(double value, double relative = 1e-10) { return Approx(value).epsilon(relative).scale(0); }

/// `moves_from(i)` lists moves to distinct other states. What is left over stays.
sparse sparse_matrix(Index size, const std::function<moves(Index)>& moves_from) {
  sparse p(size, size);
  for (Index i = 0; i < size; ++i) {
    moves row = moves_from(i);
    double staying = 1;
    for (const auto& move : row) staying -= move.second;
    if (staying > 1e-14) row.emplace_back(i, staying);
    std::ranges::sort(row);
    p.startVec(i);
    for (const auto& [j, probability] : row) p.insertBack(i, j) = probability;
  }
  p.finalize();
  return p;
}

mw::finite_chain chain_of(Index size, const std::function<moves(Index)>& moves_from) {
  return mw::finite_chain(sparse_matrix(size, moves_from));
}

mw::finite_chain ring(Index n, double up, double down) {
  return chain_of(n, [&](Index i) { return moves{{(i + 1) % n, up}, {(i + n - 1) % n, down}}; });
}

VectorXd by_state(Index size, const std::function<double(Index)>& f) {
  VectorXd values(size);
  for (Index i = 0; i < size; ++i) values[i] = f(i);
  return values;
}

/// A ring, so that it is irreducible, a loop, so that it is aperiodic, and other moves with this chance.
MatrixXd random_transitions(Index n, double density, mw::generator& random) {
  MatrixXd p(n, n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j)
      p(i, j) = j == i || j == (i + 1) % n || random.uniform() < density ? random.exponential() : 0;
    p.row(i) /= p.row(i).sum();
  }
  return p;
}

}  // namespace

TEST_CASE("Two states follow their closed forms, however rarely they switch") {
  const auto [a, b] = GENERATE(std::pair{0.3, 0.1}, std::pair{0.9, 0.8}, std::pair{0.25, 0.75},
                               std::pair{1e-20, 3e-20}, std::pair{1e-100, 1e-90});
  const mw::finite_chain chain(MatrixXd{{1 - a, a}, {b, 1 - b}});
  const double share = a / (a + b);
  CHECK(chain.reversible());
  CHECK(chain.stationary()[1] == close_to(share));
  CHECK(chain.spectral_gap() == close_to(std::min(a + b, 2 - a - b)));
  CHECK(chain.asymptotic_variance(Eigen::Vector2d{1e9, 1e9 + 1}) ==
        close_to(share * (1 - share) * (2 - a - b) / (a + b)));
  CHECK(chain.after(2, 0)[1] == close_to(a * (2 - a - b)));
  CHECK(chain.after(1'000'000'000'000'000'000, 0)[1] ==
        close_to(a + b < 1 ? -share * std::expm1(1e18 * std::log1p(-a - b)) : share));
}

TEST_CASE("Random chains agree with sums over their powers") {
  const auto [n, density] = GENERATE(std::pair{1, 1.0}, std::pair{5, 0.5}, std::pair{70, 1.0},
                                     std::pair{150, 0.03}, std::pair{600, 0.01});
  const bool reversible = GENERATE(false, true);
  mw::generator random(n);
  MatrixXd p = random_transitions(n, density, random);
  const VectorXd weights = by_state(n, [&](Index) { return 0.5 + random.uniform(); });
  if (reversible) {
    MatrixXd q = p + p.transpose();
    for (Index i = 0; i < n; ++i) q.row(i) /= q.row(i).sum();
    p = mw::metropolis_hastings_chain(q, weights).transitions();
  }
  const mw::finite_chain chain(p);
  CAPTURE(n, reversible);
  CHECK(chain.irreducible());
  CHECK(chain.period() == 1);
  CHECK(chain.reversible() == (reversible || n == 1));

  const VectorXd pi = chain.stationary();
  CHECK((chain.after(1, pi) - pi).norm() < 1e-14);
  CHECK((chain.after(3000, 0) - pi).norm() < 1e-13);
  CHECK((chain.after(1, 0) - p.row(0).transpose()).norm() < 1e-15);
  if (reversible) CHECK((pi - weights / weights.sum()).norm() < 1e-14);

  const VectorXd f = by_state(n, [&](Index) { return random.normal(); });
  const VectorXd h = f.array() - pi.dot(f);
  double variance = -pi.dot(h.cwiseAbs2());
  for (VectorXd ahead = h; ahead.norm() > 1e-13; ahead = p.lazyProduct(ahead).eval())
    variance += 2 * pi.dot(h.cwiseProduct(ahead));
  CHECK(chain.asymptotic_variance(f) == close_to(variance));
  // Two methods that share nothing.
  if (reversible && n <= 150) {
    const mw::detail::transition_graph<double> graph(p, "p");
    CHECK(chain.spectral_gap() == close_to(mw::detail::gap_by_squaring(graph, pi)));
  }
}

TEST_CASE("The gap of a walk on a ring comes from its complex or negative eigenvalues too") {
  const auto [n, up, down] =
      GENERATE(std::tuple{7, 0.6, 0.1}, std::tuple{40, 0.9, 0.05}, std::tuple{9, 0.5, 0.5},
               std::tuple{5, 6e-14, 1e-14}, std::tuple{20'001, 0.5, 0.5});
  double gap = 1;
  for (int k = 1; k < n; ++k) {
    // 1 - |λ|², in a form that does not cancel.
    const double angle = 2 * std::numbers::pi * k / n;
    const double sine = std::sin(angle);
    const double loss = 2 * (up + down) * std::pow(std::sin(angle / 2), 2);
    const double lack =
        up + down == 1 ? 4 * up * down * sine * sine : loss * (2 - loss) - std::pow((up - down) * sine, 2);
    gap = std::min(gap, -std::expm1(std::log1p(-lack) / 2));
  }
  CHECK(ring(n, up, down).spectral_gap() == close_to(gap, 1e-9));
}

TEST_CASE("A hypercube of 16384 states needs no elimination") {
  constexpr int bits = 14;
  const auto chain = chain_of(1 << bits, [](Index i) {
    moves flips;
    for (int bit = 0; bit < bits; ++bit) flips.emplace_back(i ^ (1 << bit), 0.5 / bits);
    return flips;
  });
  CHECK(chain.spectral_gap() == close_to(1.0 / bits));
  CHECK(chain.asymptotic_variance(by_state(1 << bits, [](Index i) { return i % 2; })) ==
        close_to((2.0 * bits - 1) / 4));
}

TEST_CASE("Two wells balance across a barrier too high for a double") {
  constexpr Index n = 4001;
  const auto chain = chain_of(n, [](Index i) {
    moves steps;
    if (i > 0) steps.emplace_back(i - 1, i <= n / 2 ? 0.4 : 0.1);
    if (i < n - 1) steps.emplace_back(i + 1, i >= n / 2 ? 0.4 : 0.1);
    return steps;
  });
  const VectorXd pi = chain.stationary();
  CHECK(pi[0] == close_to(0.375));
  CHECK(pi[n - 1] == close_to(0.375));
  CHECK(pi[400] == close_to(0.375 * std::pow(0.25, 400)));
  CHECK_THROWS_WITH(chain.spectral_gap(), mentions("below 1e-150"));
}

TEST_CASE("A long chain that falls back to a hub is solved in linear time") {
  constexpr Index n = 100'000;
  static constexpr double on = 0.999;
  const auto chain = chain_of(n, [](Index i) {
    moves steps;
    if (i > 0) steps.emplace_back(0, 1 - on);
    if (i < n - 1) steps.emplace_back(i + 1, on);
    return steps;
  });
  CHECK_FALSE(chain.reversible());
  CHECK(chain.stationary()[50'000] == close_to((1 - on) * std::pow(on, 50'000)));
  // Visits to the hub are independent.
  CHECK(chain.asymptotic_variance(VectorXd::Unit(n, 0)) == close_to(on * (1 - on), 1e-8));
  CHECK_THROWS_WITH(chain.spectral_gap(), mentions("limited to 2000 states"));
}

TEST_CASE("Two loosely joined cycles keep every digit") {
  constexpr double leak = 1e-18;
  const auto chain = chain_of(6, [](Index i) {
    moves steps{{(i / 3 * 3) + ((i + 1) % 3), 0.5}};
    if (i % 3 == 0) steps.emplace_back(3 - i, i == 0 ? leak : 3 * leak);
    return steps;
  });
  CHECK(chain.stationary()[4] == close_to(1.0 / 12, 1e-14));
  CHECK(chain.spectral_gap() == close_to(4 * leak / 3));
  CHECK(chain.asymptotic_variance(by_state(6, [](Index i) { return i >= 3; })) ==
        close_to(2 * (3.0 / 16) / (4 * leak / 3)));
}

TEST_CASE("Cycles, blocks and transient states are told apart") {
  const mw::finite_chain cycle(MatrixXd{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}});
  CHECK(cycle.irreducible());
  CHECK(cycle.period() == 3);
  CHECK_FALSE(cycle.reversible());
  CHECK(cycle.stationary().isConstant(1.0 / 3));
  CHECK(cycle.imbalance(VectorXd::Ones(3)) == close_to(1.0 / 3));
  CHECK(cycle.spectral_gap() == 0);
  CHECK(cycle.after(1'000'000'000'000, 0)[1] == 1);
  CHECK(cycle.asymptotic_variance(Eigen::Vector3d{1, 5, 2}) < 1e-14);
  CHECK(ring(6, 0.5, 0.5).period() == 2);

  const mw::finite_chain blocks(MatrixXd{{0.5, 0.5, 0}, {0.5, 0.5, 0}, {0, 0, 1}});
  CHECK_FALSE(blocks.irreducible());
  CHECK(blocks.closed_classes() == std::vector<std::vector<Index>>{{0, 1}, {2}});
  CHECK(blocks.spectral_gap() == 0);
  CHECK_THROWS_WITH(blocks.stationary(), mentions("reducible") && mentions("states 0 and 2"));

  const mw::finite_chain leaking(MatrixXd{{0.9, 0.1, 0}, {0, 0.5, 0.5}, {0, 0.5, 0.5}});
  CHECK_FALSE(leaking.irreducible());
  CHECK(leaking.stationary() == Eigen::Vector3d{0, 0.5, 0.5});
  CHECK(leaking.spectral_gap() == close_to(0.1));
  CHECK(leaking.asymptotic_variance(Eigen::Vector3d{100, 0, 2}) == close_to(1));
}

TEST_CASE("The Metropolis-Hastings matrix is the same from dense and sparse proposals") {
  const MatrixXd q{{0, 0.5, 0.5, 0}, {0.25, 0.25, 0.5, 0}, {0, 0.5, 0, 0.5}, {0, 0, 1, 0}};
  const Eigen::Vector4d weights{1, 4, 2, 0};
  const MatrixXd expected{{0.5, 0.5, 0, 0}, {0.125, 0.625, 0.25, 0}, {0, 0.5, 0.5, 0}, {0, 0, 1, 0}};
  const auto chain = mw::metropolis_hastings_chain(sparse(q.sparseView()), weights);
  CHECK(mw::metropolis_hastings_chain(q, weights).transitions() == expected);
  CHECK(MatrixXd(chain.transitions<sparse>()) == expected);
  CHECK(chain.imbalance(weights) == 0);
  CHECK(chain.stationary().isApprox(weights / 7));
}

TEST_CASE("Bad matrices, vectors and states are refused by name") {
  using mw::finite_chain;
  CHECK_THROWS_WITH(finite_chain(MatrixXd{{0.5, 0.5}}), mentions("square"));
  CHECK_THROWS_WITH(finite_chain(MatrixXd{}), mentions("not empty"));
  CHECK_THROWS_WITH(finite_chain(MatrixXd{{0.5, 0.5}, {0.333, 0.666}}),
                    mentions("row 1") && mentions("0.999"));
  CHECK_THROWS_WITH(finite_chain(MatrixXd{{1.5, -0.5}, {0, 1}}), mentions("-0.5 in row 0, column 1"));
  CHECK_THROWS_WITH(finite_chain(MatrixXd{{mw::not_a_number}}), mentions("no probability"));
  const MatrixXd q{{0, 1}, {1, 0}};
  const finite_chain chain(q);
  CHECK_THROWS_WITH(chain.after(-1, 0), mentions("negative"));
  CHECK_THROWS_WITH(chain.after(1, 2), mentions("no state 2"));
  CHECK_THROWS_WITH(chain.after(1, Eigen::Vector2d{1, 1}), mentions("adds up to 2"));
  CHECK_THROWS_WITH(chain.asymptotic_variance(VectorXd::Ones(3)), mentions("3 elements"));
  CHECK_THROWS_WITH(chain.asymptotic_variance(Eigen::Vector2d{1, mw::not_a_number}), mentions("NaN"));
  CHECK_THROWS_WITH(mw::metropolis_hastings_chain(q, VectorXd::Zero(2)), mentions("all zero"));
  CHECK_THROWS_WITH(mw::metropolis_hastings_chain(q, Eigen::Vector2d{1, -1}), mentions("negative"));
}
