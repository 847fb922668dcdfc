// A store refuses changed data behind every kind of target, and continues with unchanged data.
// Part of store_test.cpp, so that the store is compiled once.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <mixwell/distribution.hpp>
#include <mixwell/formula.hpp>
#include <mixwell/integrate/leave_one_out.hpp>
#include <mixwell/io/store.hpp>
#include <mixwell/kernel/gibbs.hpp>
#include <mixwell/run/sampler.hpp>
#include <mixwell/target.hpp>

#include "store/files.hpp"
#include "support/catch.hpp"

namespace mixwell::test {

namespace mw = mixwell;
namespace fs = std::filesystem;

/// Compiled for one width.
template <class Kernel>
struct narrow_kernel : Kernel {
  static constexpr bool narrow_only = true;
};

using stored_fit = mw::fit<mw::store>;
using run_function = std::function<stored_fit(const fs::path&, std::int64_t draws)>;

stored_fit run_stored(const auto& target, const auto& kernel, const fs::path& path, std::int64_t draws) {
  return mw::sampler{target, kernel, mw::store{path, {.draws_per_chunk = 64}}}.run(
      {.chains = 2, .warmup = 10, .draws = draws, .seed = 1});
}

inline run_function make_gibbs_run(double mean, double sd = 1,
                                   const std::function<double(double)>& derive = std::negate{}) {
  return [=](const fs::path& path, std::int64_t draws) {
    const auto mu = mw::real("mu");
    const auto conditional = [=](auto /*mu*/) { return mw::normal(mean, sd); };
    const mw::gibbs kernel{mw::draw(mu, mw::given(mu), conditional)};
    const auto target = mw::unknowns(mu, mw::derived("d", [=](double x) { return derive(x); }));
    return run_stored(target, narrow_kernel{kernel}, path, draws);
  };
}

struct scalar_walk {
  static constexpr mw::calling called = mw::calling::one_at_a_time;
  double step_size = 1;

  auto step(auto& view, auto& random) const {
    view.proposal()[0] = view.position()[0] + (step_size * random.normal());
    return mw::metropolis(view, random);
  }
};

inline run_function make_noisy_run(const std::function<double(double, mw::generator&)>& estimate,
                                   double step_size = 1) {
  return [=](const fs::path& path, std::int64_t draws) {
    const auto target = mw::noisy_density(
        [=](double x, mw::generator& random) { return estimate(x, random); }, mw::real("x"));
    return run_stored(target, scalar_walk{step_size}, path, draws);
  };
}

/// Redraws every site as 1 with the given probability.
struct bernoulli_sweep {
  double probability;

  void step(auto& view, mw::generator& random) const {
    for (int& site : view.state()) site = random.uniform() < probability ? 1 : 0;
  }
};

inline double sum_sites(const std::vector<int>& sites) {
  return std::accumulate(sites.begin(), sites.end(), 0.0);
}

inline run_function make_lattice_run(std::size_t site_count, double probability) {
  return [=](const fs::path& path, std::int64_t draws) {
    const auto read_last = [=](const std::vector<int>& sites) { return sites.at(site_count - 1); };
    const auto target = mw::custom_state(std::vector<int>(site_count), mw::observable("last", read_last));
    return run_stored(target, bernoulli_sweep{probability}, path, draws);
  };
}

inline run_function make_energy_run(const std::vector<int>& start, double probability, double field = 1) {
  return [=](const fs::path& path, std::int64_t draws) {
    const auto energy = [=](const std::vector<int>& sites) { return field * sum_sites(sites); };
    return run_stored(mw::custom_state(start, mw::total_energy(energy)), bernoulli_sweep{probability}, path,
                      draws);
  };
}

inline auto make_normal_model(const std::vector<double>& y) {
  const auto mu = mw::real("mu");
  return mw::model(mu.follows(mw::normal(0, 1)), mw::data(y).follows(mw::normal(mu, 1)),
                   mw::derived("twice", 2 * mu));
}

inline std::string join_lines(const std::vector<std::string>& lines) {
  return std::accumulate(lines.begin(), lines.end(), std::string());
}

/// `changed` is refused whether or not it asks for more draws, and `original` continues to the same bits.
inline void check_refusal(const run_function& original, const run_function& changed,
                          const std::string& expected_cause) {
  const scratch_directory directory;
  static_cast<void>(original(directory / "a", 100));
  static_cast<void>(original(directory / "a", 200));
  const auto files = files_in(directory / "a");
  for (const std::int64_t draws : {200, 300})
    CHECK_THROWS_WITH(changed(directory / "a", draws),
                      mentions("data have changed") && mentions(expected_cause));
  CHECK(files_in(directory / "a") == files);
  const stored_fit continued = original(directory / "a", 300);
  const stored_fit expected = original(directory / "b", 300);
  CHECK(continued.get<mw::store>().draws(0) == expected.get<mw::store>().draws(0));
  CHECK((continued.notes() == expected.notes() && continued.warnings() == expected.warnings()));
}

TEST_CASE("changed data in the conditionals of unknowns are refused") {
  check_refusal(make_gibbs_run(0), make_gibbs_run(5), "the kernel");
  check_refusal(make_gibbs_run(0), make_gibbs_run(0, 1.001), "the kernel");
  check_refusal(make_gibbs_run(1e9), make_gibbs_run(1e9 + 1), "the kernel");
  check_refusal(make_gibbs_run(0, 1e-12), make_gibbs_run(1e-12, 1e-12), "the kernel");
}

TEST_CASE("a changed derived quantity is refused, even if it is the same at the saved states") {
  const auto make_indicator = [](double threshold) {
    return [=](double x) { return x > threshold ? 1.0 : 0.0; };
  };
  check_refusal(make_gibbs_run(0, 1, make_indicator(1.8)), make_gibbs_run(0, 1, make_indicator(5)),
                "d was 1 and is now 0");
  const auto make_scaled = [](double factor) { return [=](double x) { return factor * x; }; };
  check_refusal(make_gibbs_run(0, 1, make_scaled(1e-10)), make_gibbs_run(0, 1, make_scaled(2e-10)),
                "at draw");
}

TEST_CASE("changed data in a noisy density are refused") {
  const auto make_estimator = [](double datum) {
    return [=](double x, mw::generator& random) { return (0.3 * random.normal()) - mw::square(x - datum); };
  };
  check_refusal(make_noisy_run(make_estimator(0)), make_noisy_run(make_estimator(0.001)),
                "the noisy density");
  const auto make_abc_estimator = [](double datum) {
    return [=](double x, mw::generator& random) {
      return std::abs(x + random.normal() - datum) < 0.2 ? 0 : -mw::infinity;
    };
  };
  check_refusal(make_noisy_run(make_abc_estimator(0)), make_noisy_run(make_abc_estimator(0.5)),
                "the noisy density");

  const scratch_directory directory;
  static_cast<void>(make_noisy_run(make_estimator(0))(directory / "a", 10));
  CHECK(make_noisy_run(make_estimator(0), 2)(directory / "a", 20).record().draws == 20);
}

TEST_CASE("a changed size or changed data of a custom state are refused") {
  check_refusal(make_lattice_run(16, 0.5), make_lattice_run(32, 0.5), "had 72 bytes and now has 136");
  check_refusal(make_lattice_run(16, 0.5), make_lattice_run(16, 0.6), "the kernel");
  const std::vector<int> empty_sites(16);
  check_refusal(make_energy_run(empty_sites, 0.5), make_energy_run(std::vector<int>(8), 0.5), "72 bytes");
  check_refusal(make_energy_run(empty_sites, 0.5), make_energy_run(empty_sites, 0.5, 2), "energy was");
  check_refusal(make_energy_run(empty_sites, 0.5), make_energy_run(std::vector<int>(16, 1), 0.5),
                "other observables");

  // The total energy defines the distribution, so the kernel's settings may change.
  const scratch_directory directory;
  static_cast<void>(make_energy_run(empty_sites, 0.5)(directory / "a", 10));
  CHECK(make_energy_run(empty_sites, 0.6)(directory / "a", 20).record().draws == 20);
}

TEST_CASE("deleting the file that a refusal names lets the run continue") {
  const scratch_directory directory;
  static_cast<void>(make_lattice_run(4, 0.5)(directory / "a", 10));
  const std::string name =
      "resume/model." + std::to_string(manifest_in(directory / "a")["saves"].get<int>() % 2);
  CHECK_THROWS_WITH(make_lattice_run(4, 0.9)(directory / "a", 20), mentions("delete its file " + name));
  fs::remove(directory / "a" / name);
  CHECK_THAT(join_lines(make_lattice_run(4, 0.9)(directory / "a", 20).notes()),
             mentions("first 10 draws were not checked"));
  CHECK_THROWS_WITH(make_lattice_run(4, 0.5)(directory / "a", 30), mentions("data have changed"));
}

TEST_CASE("a fingerprint that differs under another release or kernel type is a lasting warning") {
  const std::string stamp = mw::detail::make_fingerprint_stamp<bernoulli_sweep>();
  for (const std::string& other_stamp : {"another " + stamp, stamp + " of another type"}) {
    for (const double probability : {0.5, 0.9}) {
      const scratch_directory directory;
      static_cast<void>(make_lattice_run(4, 0.5)(directory / "a", 10));
      auto manifest = manifest_in(directory / "a");
      manifest["model"]["stamp"] = other_stamp;
      put_manifest(directory / "a", manifest.dump());
      for (const std::int64_t draws : {10, 20, 30}) {
        const std::string warnings =
            join_lines(make_lattice_run(4, probability)(directory / "a", draws).warnings());
        CHECK(warnings.contains("first 10 draws may be of another model") == (probability != 0.5));
      }
    }
  }
}

TEST_CASE("leave_one_out refuses a loaded fit of other data") {
  const scratch_directory directory;
  const auto target = make_normal_model({0.3, -1.1, 0.8});
  static_cast<void>(run_stored(target, scalar_walk{}, directory / "a", 100));
  const stored_fit fit = run_stored(target, scalar_walk{}, directory / "a", 200);
  const stored_fit loaded = mw::load(directory / "a");
  CHECK(mw::leave_one_out(make_normal_model({0.3, -1.1, 0.8}), loaded).elpd.value ==
        mw::leave_one_out(target, fit).elpd.value);
  for (const stored_fit& each : {fit, loaded}) {
    CHECK_THROWS_WITH(mw::leave_one_out(make_normal_model({0.3, -1.1, 0.801}), each),
                      mentions("another model or other data"));
    CHECK_THROWS_WITH(mw::leave_one_out(make_normal_model({0.3, -1.1}), each),
                      mentions("another model or other data"));
  }
}

TEST_CASE("an estimator with its own random numbers continues, with a note") {
  const scratch_directory directory;
  std::mt19937 own_random(1);
  const run_function run = make_noisy_run([&](double x, mw::generator& /*random*/) {
    return std::normal_distribution(0.0, 0.3)(own_random) - (x * x);
  });
  static_cast<void>(run(directory / "a", 10));
  CHECK_THAT(join_lines(run(directory / "a", 20).notes()), mentions("different results for one seed"));
}

}  // namespace mixwell::test
