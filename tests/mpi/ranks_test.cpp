// Runs over ranks. Every rank runs every case, and compares with the run that it makes alone. There is no
// REQUIRE, which would take one rank out of step.
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "mpi/samplers.hpp"
#include "mpi/traffic.hpp"
#include "store/files.hpp"
#include "support/catch.hpp"

namespace mw = mixwell;
namespace fs = std::filesystem;
using namespace std::chrono_literals;
using namespace mixwell::test;

namespace {

mw::mpi alone() { return mw::mpi(MPI_COMM_SELF); }
bool on_last_rank() { return mw::mpi{}.rank() == mw::mpi{}.size() - 1; }

double over_ranks(MPI_Op operation, double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
  return value;
}
bool agreed(double value) { return over_ranks(MPI_MAX, value) == over_ranks(MPI_MIN, value); }

/// The leader's path, on all ranks.
fs::path shared(const fs::path& own) {
  std::array<char, 1024> text{};
  own.string().copy(text.data(), text.size() - 1);
  MPI_Bcast(text.data(), text.size(), MPI_CHAR, 0, MPI_COMM_WORLD);
  return text.data();
}

/// Throws on the last rank, at its call number `fatal`.
hook failing(int fatal) {
  return [fatal, last = on_last_rank(), calls = std::make_shared<std::atomic<int>>()] {
    // Otherwise one rank might take all the calls while the others wait for a core.
    if (!last) std::this_thread::yield();
    if (last && ++*calls == fatal) throw std::domain_error("the solver gave up");
  };
}

void check_all_end(const auto& run) {
  const std::string prefix = on_last_rank() ? "" : "rank " + std::to_string(mw::mpi{}.size() - 1) + ": ";
  CHECK_THROWS_WITH(run(), prefix + "the solver gave up");
}

/// Packs take different numbers of calls, so they pause and end at different times.
struct uneven_walk {
  static constexpr bool narrow_only = true;

  static void step(auto& view, auto& random) {
    do {
      view.proposal()[0] = view.position()[0] + random.normal();
      static_cast<void>(mw::metropolis(view, random));
    } while (random.uniform().lane(0) < 0.5);
  }
};

void check_resumes(const auto& run, std::int64_t chains) {
  const mw::mpi all;
  const scratch_directory scratch;
  const fs::path path = shared(scratch / "parts");
  const auto up_to = [&](std::int64_t draws) { return mw::options{.chains = chains, .draws = draws}; };
  MPI_Comm others = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, all.rank() == 0 ? 0 : 1, 0, &others);

  CHECK(run(path, {.chains = chains, .draws = 100, .seed = 1}, all).record().draws == 100);
  if (all.rank() > 0) CHECK(run(path, up_to(170), mw::mpi(others)).record().draws == 170);
  MPI_Barrier(MPI_COMM_WORLD);
  const auto parts = run(path, up_to(300), all);
  CHECK(same(parts, run(scratch / "whole", {.chains = chains, .draws = 300, .seed = 1}, alone())));
  CHECK(same(parts, mw::load(path)));
  CHECK(parts.template get<mw::store>().statistics() == mw::load(path).get<mw::store>().statistics());
  MPI_Barrier(MPI_COMM_WORLD);

  const auto judged = run(path, {.ess = 400}, all);
  CHECK(same(judged, run(scratch / "whole", {.ess = 400}, alone())));
  CHECK_THROWS_WITH(run(path, {.chains = 5}, all), mentions("was made with .chains"));
  MPI_Comm_free(&others);
}

}  // namespace

TEST_CASE("ranks share the single calls of a double target, and change no bit", "[calls]") {
  const mw::mpi all;
  std::atomic<int> calls = 0;
  const auto target = hooked_target([&] { ++calls; });
  for (const std::int64_t chains : {8, 19}) {
    const auto expected = mw::sample(target, {.chains = chains, .ess = 100, .seed = 1}, alone());
    const int serial_calls = calls.exchange(0);
    for (const std::int64_t threads : {1, 2}) {
      CHECK(same(mw::sample(target, {.chains = chains, .ess = 100, .seed = 1, .threads = threads}, all),
                 expected));
      CHECK(calls > serial_calls / 40);
      const int checks_of_the_data = all.size() > 1 ? all.size() : 0;
      CHECK(over_ranks(MPI_SUM, calls.exchange(0)) == serial_calls + checks_of_the_data);
    }
  }
}

TEST_CASE("a kernel with many calls to a step, on a noisy target") {
  const auto estimate = [](double x, mw::generator& random) { return (0.3 * random.normal()) - (x * x); };
  const mw::sampler sampler{mw::noisy_density(estimate, mw::real("x")), uneven_walk{}};
  const mw::options given{.chains = 21, .warmup = 10, .draws = 200, .seed = 1};
  CHECK(same(sampler.run(given, mw::mpi{}), sampler.run(given)));
}

TEST_CASE("an ensemble's walkers are spread by calls or by packs") {
  const auto check = [](const auto& target) {
    const mw::sampler sampler{target, mw::ensemble{{.walkers = 10, .ensembles = 3}}};
    const mw::options given{.draws = 200, .seed = 1};
    CHECK(same(sampler.run(given, mw::mpi{}), sampler.run(given)));
  };
  check(hooked_target());
  check(in_lanes());
}

TEST_CASE("a slow rank is given fewer calls") {
  if (mw::mpi{}.size() == 1) return;
  int calls = 0;
  const auto target = hooked_target([&, pause = on_last_rank() ? 20ms : 1ms] {
    ++calls;
    std::this_thread::sleep_for(pause);
  });
  static_cast<void>(mw::sample(target, {.chains = 64, .warmup = 0, .draws = 3, .seed = 1}, mw::mpi{}));
  const double even_share = over_ranks(MPI_SUM, calls) / mw::mpi{}.size();
  if (on_last_rank()) CHECK(calls < 0.8 * even_share);
}

TEST_CASE("a tempered custom state is spread by packs") {
  int moves = 0;
  const auto count = [&](double /*beta*/) { ++moves; };
  const mw::options given{.chains = 3, .warmup = 300, .draws = 400, .thin = 2, .seed = 1};
  const auto expected = tempered_spins(count).run(given);
  const int serial_moves = std::exchange(moves, 0);
  const auto fit = tempered_spins(count).run(given, mw::mpi{});
  CHECK(same(fit, expected));
  CHECK(fit.ladder().draws(2, "energy") == expected.ladder().draws(2, "energy"));
  CHECK(over_ranks(MPI_SUM, moves) == serial_moves);
}

TEST_CASE("packs change ranks to even out the load, and take their draws along") {
  if (mw::mpi{}.size() != 2) return;
  // With one chain, rungs 0 and 2 are slow, and are first dealt to one rank.
  int slow_moves = 0;
  const auto uneven = [&](double beta) {
    if (beta != 0.5 && beta != 0.125) return;
    ++slow_moves;
    std::this_thread::sleep_for(500us);
  };
  const mw::options given{.chains = 1, .warmup = 0, .draws = 100, .seed = 1};
  const auto fit = tempered_spins(uneven).run(given, mw::mpi{});
  CHECK(slow_moves > 0);
  CHECK(same(fit, tempered_spins().run(given)));
}

TEST_CASE("packs are dealt longest first, in each half of an ensemble") {
  using mw::detail::balanced_owners, mw::detail::makespan;
  const std::vector<std::size_t> in_turn{0, 1, 0, 1};
  const std::vector<mw::detail::pack_seconds> uneven{{10, 0}, {1, 0}, {10, 0}, {1, 0}};
  CHECK(makespan(balanced_owners(in_turn, uneven, 2), uneven, 2) == 11);
  const std::vector<mw::detail::pack_seconds> halves{{3, 0}, {0, 3}, {2, 0}, {0, 2}};
  CHECK(makespan(balanced_owners(in_turn, halves, 2), halves, 2) == 6);
  const std::vector<mw::detail::pack_seconds> even(4, {1, 1});
  CHECK(balanced_owners(in_turn, even, 2) == in_turn);
}

TEST_CASE("traffic per step does not grow with the run") {
  const auto bytes = [](std::int64_t draws) {
    const mw::options given{.chains = 3, .warmup = 0, .draws = draws, .seed = 1};
    return traffic::of([&] { static_cast<void>(tempered_spins().run(given, mw::mpi{})); }).bytes;
  };
  CHECK(bytes(800) <= 8.4 * bytes(100));
}

TEST_CASE("idle ranks are noted") {
  const auto fit =
      mw::sample(hooked_target(), {.chains = 2, .warmup = 20, .draws = 20, .seed = 1}, mw::mpi{});
  CHECK(printed(fit).contains("2 of the 3 ranks") == (mw::mpi{}.size() == 3));
}

TEST_CASE("a store of shared calls goes on with other ranks") {
  check_resumes([](const fs::path& path, const mw::options& given,
                   const mw::mpi& ranks) { return stored_calls(path, given, ranks); },
                4);
}

TEST_CASE("a store of shared packs goes on with other ranks") {
  check_resumes([](const fs::path& path, const mw::options& given,
                   const mw::mpi& ranks) { return stored_packs(path, given, ranks); },
                35);
}

TEST_CASE("a store keeps the ladder, the evidence and the dynamics") {
  const scratch_directory own;
  const auto tempered = stored_calls(own / "ladder", {.draws = 2000, .seed = 1}, alone());
  const mw::chain_estimate evidence = mw::load(own / "ladder").log_evidence();
  CHECK(mw::detail::message(evidence) == mw::detail::message(tempered.log_evidence()));
  CHECK(evidence.value == tempered.log_evidence().value);
  CHECK(mw::load(own / "ladder").ladder().swap_rates == tempered.ladder().swap_rates);
  CHECK(mw::load(own / "ladder").ladder().round_trips == tempered.ladder().round_trips);

  const auto glided = stored_packs(own / "dynamics", {.draws = 100, .seed = 1}, alone());
  const auto loaded = mw::load(own / "dynamics");
  CHECK(loaded.dynamics().ebfmi == glided.dynamics().ebfmi);
  CHECK(loaded.dynamics().leapfrog_steps == glided.dynamics().leapfrog_steps);
  CHECK(loaded.tuning().step_size == glided.tuning().step_size);
  CHECK(loaded.tuning().metric.scales == glided.tuning().metric.scales);
}

TEST_CASE("only the leader needs the store's disk") {
  const scratch_directory own;
  for (const std::int64_t draws : {100, 200})
    CHECK(stored_packs(own / "run", {.chains = 24, .draws = draws}, mw::mpi{}).record().draws == draws);
  CHECK(fs::exists(own / "run") == (mw::mpi{}.rank() == 0));
}

TEST_CASE("the seed, the time limit, a stop and progress are the same on all ranks") {
  const mw::mpi all;
  int reports = 0;
  int calls = 0;
  std::atomic<bool> stop = false;
  const auto target = hooked_target([&] { stop = ++calls > 300; });
  const mw::options endless{
      .warmup = 50, .draws = 1'000'000, .progress = [&](const mw::progress&) { ++reports; }};

  mw::options timed = endless;
  timed.time_limit = on_last_rank() ? 300ms : 1h;
  const auto cut = mw::sample(target, timed, all);
  CHECK(cut.record().timed_out);
  CHECK(agreed(static_cast<double>(cut.seed())));
  CHECK(agreed(static_cast<double>(cut.record().warmup + cut.record().draws)));
  CHECK((reports > 0) == (all.rank() == 0));

  calls = 0;
  stop = false;
  mw::options told = endless;
  if (on_last_rank()) told.stop = &stop;
  const auto stopped = mw::sample(target, told, all);
  CHECK(stopped.record().stopped);
  CHECK(agreed(static_cast<double>(stopped.record().warmup + stopped.record().draws)));
}

TEST_CASE("an exception on one rank ends all with its message, and they can run again") {
  const mw::mpi all;
  const scratch_directory scratch;
  const hook none = [] {};
  for (const int fatal : {1, 150}) {
    for (const std::int64_t threads : {1, 2}) {
      const mw::options given{.chains = 27, .draws = 1000, .threads = threads};
      check_all_end([&] { return mw::sample(hooked_target(failing(fatal)), given, all); });
      check_all_end([&] { return mw::sample(hooked_target(none, failing(fatal)), given, all); });
      check_all_end([&] {
        return stored_packs(scratch / std::to_string(fatal + threads), given, all, failing(fatal));
      });
    }
    check_all_end([&] { return mw::sample(hooked_target(failing(fatal)), {}, all); });
    check_all_end([&] { return tempered_spins([fail = failing(fatal)](double) { fail(); }).run({}, all); });
  }
  check_all_end([&] { return tempered_spins([](double) {}, failing(1)).run({}, all); });
  const auto odd = [] {
    if (on_last_rank()) throw 1;
  };  // NOLINT(hicpp-exception-baseclass)
  CHECK_THROWS(mw::sample(hooked_target(odd), {}, all));
  const auto callback = [](const mw::progress& now) {
    if (now.last) throw std::runtime_error("no terminal");
  };
  CHECK_THROWS_WITH(mw::sample(hooked_target(), {.draws = 10, .progress = callback}, all),
                    mentions("no terminal"));
  CHECK(
      same(mw::sample(hooked_target(), {.seed = 2}, all), mw::sample(hooked_target(), {.seed = 2}, alone())));
}

TEST_CASE("a store that cannot be written ends all ranks") {
  const mw::mpi all;
  const scratch_directory scratch;
  put(scratch / "file", "");
  CHECK_THROWS_WITH(stored_calls(scratch / "file", {}, all), mentions("is a file"));
  // A folder stands where the writer's thread is to put the first chunk.
  const auto obstruct = [&] {
    if (fs::exists(scratch / "run" / "zarr.json"))
      fs::create_directories(scratch / "run" / "posterior" / "x" / "c.0.0" / "in");
  };
  CHECK_THROWS_WITH(stored_calls(scratch / "run", {.warmup = 10, .draws = 500}, all, obstruct),
                    mentions("c.0.0"));
}

TEST_CASE("ranks that are given different runs say so") {
  const mw::mpi all;
  if (all.size() == 1) return;
  const auto run = [&](const mw::options& given) { return mw::sample(hooked_target(), given, all); };
  CHECK_THROWS_WITH(run({.seed = all.rank()}), mentions("same .seed"));
  CHECK_THROWS_WITH(run({.draws = 10 + all.rank()}), mentions(".draws"));
  CHECK_THROWS_WITH(run({.init = {{"x", all.rank()}}}), mentions("different ways"));
  CHECK_THROWS_WITH(mw::mpi(MPI_COMM_NULL), mentions("MPI_COMM_NULL"));
}

TEST_CASE("ranks that are given different data say so") {
  const mw::mpi all;
  if (all.size() == 1) return;
  const double datum = on_last_rank() ? 1.01 : 1;
  const auto refusal = mentions("same model and all of its data");
  CHECK_THROWS_WITH(mw::sample(hooked_target([] {}, [] {}, datum), {}, all), refusal);
  CHECK_THROWS_WITH((mw::sampler{in_lanes([] {}, datum), mw::ensemble{}}.run({}, all)), refusal);
  CHECK_THROWS_WITH(tempered_spins([](double) {}, [] {}, datum).run({}, all), refusal);
}

// Each of these is a launch of its own.

TEST_CASE("a rank whose program ends does not leave the others waiting", "[.][deserter]") {
  if (on_last_rank()) return;
  for (int attempt = 0; attempt < 2; ++attempt)
    CHECK_THROWS_WITH(mw::sample(hooked_target(), {}, mw::mpi{}), mentions("its program ended"));
}

TEST_CASE("a program may start and end MPI itself", "[.][own]") {
  MPI_Init(nullptr, nullptr);
  const mw::mpi all;
  CHECK(
      same(mw::sample(hooked_target(), {.seed = 1}, all), mw::sample(hooked_target(), {.seed = 1}, alone())));
  check_all_end([&] { return mw::sample(hooked_target(failing(100)), {}, all); });
  CHECK_THROWS_WITH(mw::sample(hooked_target(), {.threads = 2}, all), mentions("MPI_THREAD_SERIALIZED"));
  MPI_Finalize();
  CHECK_THROWS_WITH(mw::sample(hooked_target(), {}, all), mentions("MPI_Finalize"));
}
