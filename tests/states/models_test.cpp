// The Ising model and hard disks against their exact answers.
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>

#include "hard_disks.hpp"
#include "ising.hpp"
#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

template <unsigned L>
using spins = ising::lattice<std::int8_t, L>;

/// One type for several updates, so that their sampler is compiled once.
template <unsigned L>
using any_update = std::function<void(spins<L>&, mw::attempt&)>;

template <unsigned L>
auto whole_lattice(double beta) {
  return mw::custom_state(spins<L>{}, mw::inverse_temperature(beta), mw::total_energy(ising::energy));
}

template <unsigned L>
auto lattice_per_lane(double beta) {
  return mw::lane_state(ising::lattice<double, L>{}, mw::inverse_temperature(beta),
                        mw::total_energy(ising::energy));
}

void check_near(const Eigen::MatrixXd& draws, double exact, double most_error) {
  const double error = mw::mcse_mean(draws);
  CHECK(error < most_error);
  CHECK(std::abs(draws.mean() - exact) < 4.5 * error);
}

/// Per site, from Kaufman's (1949) partition function.
struct exact_values {
  double beta, energy, specific_heat;
};

void check_thermodynamics(const mw::fit<mw::trace>& fit, double sites, const exact_values& exact) {
  CHECK(fit.warnings().empty());
  const Eigen::MatrixXd energy = fit.draws("energy") / sites;
  check_near(energy, exact.energy, 0.004);
  check_near(sites * (exact.beta * (energy.array() - exact.energy)).square(), exact.specific_heat,
             0.025 * exact.specific_heat);
}

/// Pearson's chi-squared of 4 x 4 energies against the exact counts of states, as a standard normal number
/// (Wilson and Hilferty 1931). Energies of 8 and more, which are rare, share a bin.
double misfit(const Eigen::MatrixXd& energies, double beta) {
  const std::map<int, double> states{{0, 20524}, {4, 13568}, {8, 6688}, {12, 1728},
                                     {16, 424},  {20, 64},   {24, 32},  {32, 2}};
  std::map<int, double> weights;
  double total = 0;
  for (int energy = -32; energy <= 32; energy += 4) {
    if (!states.contains(std::abs(energy))) continue;
    const double weight = states.at(std::abs(energy)) * std::exp(-beta * energy);
    weights[std::min(energy, 8)] += weight;
    total += weight;
  }
  double chi_squared = 0;
  for (const auto& [energy, weight] : weights) {
    const double expected = weight / total * energies.size();
    chi_squared += mw::square((energies.array().min(8) == energy).count() - expected) / expected;
  }
  const double freedom = weights.size() - 1;
  return (std::cbrt(chi_squared / freedom) - 1 + (2 / (9 * freedom))) / std::sqrt(2 / (9 * freedom));
}

void check_small_lattice(auto make_target, const auto& kernel, int chains = 8) {
  constexpr double beta = 0.25;
  const Eigen::MatrixXd energies =
      mw::sampler{make_target(beta), kernel}
          .run({.chains = chains, .draws = 40'000 / chains, .thin = 20, .seed = 1})
          .draws("energy");
  CHECK(misfit(energies, beta) < 4.5);
  CHECK(misfit(energies, 1.03 * beta) > 4.5);
  check_thermodynamics(
      mw::sampler{make_target(ising::critical), kernel}.run({.chains = chains, .ess = 20'000, .seed = 2}), 16,
      {ising::critical, -1.5656237876, 0.78326683});
}

}  // namespace

TEST_CASE("the 4 x 4 Ising model visits each energy as often as its count of states says") {
  SECTION("Metropolis") { check_small_lattice(whole_lattice<4>, mw::moves(16, ising::flip)); }
  SECTION("heat bath") { check_small_lattice(whole_lattice<4>, mw::updates(16, ising::heat_bath)); }
  SECTION("Wolff") { check_small_lattice(whole_lattice<4>, mw::updates(2, any_update<4>(ising::wolff()))); }
  SECTION("Metropolis and Wolff in turn") {
    check_small_lattice(whole_lattice<4>,
                        mw::in_turn{mw::moves(16, ising::flip), mw::updates(1, ising::wolff())});
  }
  SECTION("in lanes") {
    check_small_lattice(lattice_per_lane<4>, mw::moves(16, ising::flip), GENERATE(1, 11));
  }
}

TEST_CASE("the 16 x 16 Ising model has Kaufman's energy and specific heat") {
  const exact_values exact = GENERATE(exact_values{0.3, -0.7045326709, 0.28651900},
                                      exact_values{ising::critical, -1.4530648528, 1.49870496},
                                      exact_values{0.5, -1.7455306690, 0.72550877});
  const auto check = [&](const auto& kernel) {
    check_thermodynamics(mw::sampler{whole_lattice<16>(exact.beta), kernel}.run({.ess = 5000, .seed = 3}),
                         256, exact);
  };
  check(mw::moves(256, ising::flip));
  check(mw::updates(256, any_update<16>(ising::heat_bath)));
  check(mw::updates(4, any_update<16>(ising::wolff())));
}

TEST_CASE("lattices in lanes share their sites, and are still uncorrelated") {
  const auto fit =
      mw::sampler{lattice_per_lane<4>(0.3), mw::moves(16, ising::flip)}.run({.draws = 50'000, .seed = 4});
  Eigen::ArrayXXd energy = fit.draws("energy");
  energy -= energy.mean();
  energy /= std::sqrt(energy.square().mean());
  for (int lag = 0; lag < 2; ++lag) {
    check_near(energy.topLeftCorner(49'999, 4) * energy.block(lag, 4, 49'999, 4), 0, 0.01);
  }
}

TEST_CASE("hard disks have the pressure of the virial series, and never overlap") {
  using hard_disks::box;
  const auto target = mw::custom_state(box{}, mw::observable("pressure", &box::pressure));
  auto live =
      mw::sampler{target, mw::moves(box::disks, hard_disks::displace)}.start({.ess = 4000, .seed = 5});
  const auto fit = live.draw_until_converged();
  CHECK(fit.warnings().empty());
  CHECK(fit.summary()["pressure"].mcse_mean < 0.005);
  CHECK(fit.summary()["pressure"].mean == Approx(2.06).epsilon(0.01));
  for (const box& b : live.state()) {
    int overlapping = 0;
    for (unsigned i = 0; i < box::disks; ++i) overlapping += b.fits(i, b.x[i], b.y[i]) ? 0 : 1;
    CHECK(overlapping == 0);
  }
}
