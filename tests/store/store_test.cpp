// Runs on disk: continuing them, refusing them, and what kills and damage do.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <functional>
#include <future>
#include <limits>
#include <locale>
#include <random>
#include <string>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <vector>

#include <mixwell/diagnostics/moments.hpp>
#include <mixwell/io/store.hpp>
#include <mixwell/kernel/random_walk.hpp>
#include <mixwell/run/sampler.hpp>
#include <mixwell/target.hpp>

#include "store/changed_model_cases.hpp"
#include "store/file_system_cases.hpp"
#include "store/files.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace mw = mixwell;
namespace fs = std::filesystem;
using namespace std::chrono_literals;
using namespace mixwell::test;

namespace {

/// One chain at a time, which is quick to compile.
struct single_walk : mw::random_walk {
  static constexpr mw::calling called = mw::calling::one_at_a_time;
};

/// A walk that reports what a gradient kernel does.
struct reporting_walk {
  static constexpr const char* name = "reporting_walk";
  double size = 0.3;

  template <class T>
  struct info : mw::transition<T> {
    T accept_stat = 0.5, step_size = 0, tree_depth = 2, leapfrog_steps = 3, divergent = 0, energy = 7;
  };

  template <class View>
  auto step(View& view, mw::generator_for<View>& random) {
    for (std::size_t i = 0; i < view.dimension(); ++i)
      view.proposal()[i] = view.position()[i] + (size * random.normal());
    info<typename View::number> told{mw::metropolis(view, random)};
    told.step_size = size;
    told.divergent = 1 - told.accepted;
    return told;
  }
  void serialize(mw::archive& archive) { archive(size); }
};

/// `s` is exponential, `m` normal with means 10i + j, and `v` and the hidden `h` are standard normal.
struct model {
  std::array<std::string, 3> names = {"s", "m", "v"};
  int length = 12;
  double rate = 1, upper = mw::infinity;
  std::function<void()> hook = [] {};
  mw::store::settings saving = {.draws_per_chunk = 64};

  [[nodiscard]] auto target() const {
    const auto density = [*this](double s, const Eigen::MatrixXd& m, const Eigen::VectorXd& v, double h) {
      hook();
      double squares = v.squaredNorm() + (h * h);
      for (int i = 0; i < 3; ++i) {
        for (int j = 0; j < 2; ++j) squares += mw::square(m(i, j) - ((10 * (i + 1)) + j + 1));
      }
      return (-rate * s) - (squares / 2);
    };
    return mw::density(density, mw::bounded(names[0], 0, upper), mw::real(names[1], 3, 2),
                       mw::real(names[2], length), mw::real("h").hidden());
  }

  [[nodiscard]] auto run(const fs::path& path, const mw::options& given,
                         const mw::random_walk::settings& walk = {}) const {
    return mw::sampler{target(), single_walk{mw::random_walk{walk}}, mw::store{path, saving}, mw::moments{}}
        .run(given);
  }
  [[nodiscard]] auto report(const fs::path& path, const mw::options& given) const {
    return mw::sampler{target(), reporting_walk{}, mw::store{path, saving}, mw::moments{}}.run(given);
  }
};

/// Counts its way through `values`, whatever they are.
struct tape {
  std::vector<double> values;
  std::size_t at = 0;
  void serialize(mw::archive& archive) { archive(values, at); }
};
struct wind {
  static void step(auto& view, mw::generator& /*random*/) { ++view.state().at; }
};
auto play(const fs::path& path, const std::vector<double>& values, const mw::options& given,
          double factor = 1, const std::string& name = "x") {
  const auto read = [factor](const tape& t) { return factor * t.values[t.at % t.values.size()]; };
  return mw::sampler{mw::custom_state(tape{values}, mw::observable(name, read)), wind{},
                     mw::store{path, {.draws_per_chunk = 4096}}}
      .run(given);
}

/// Whether `part` has the very bits that `whole` begins with.
bool begins(const mw::stored_run& whole, const mw::stored_run& part, std::size_t quantities) {
  for (std::size_t i = 0; i <= quantities; ++i) {
    const Eigen::MatrixXd all = i < quantities ? whole.draws(i) : whole.statistic("lp");
    const Eigen::MatrixXd some = i < quantities ? part.draws(i) : part.statistic("lp");
    if (some.rows() > all.rows() || some != all.topRows(some.rows())) return false;
  }
  return true;
}
bool begins(const auto& whole, const auto& part) {
  return begins(whole.template get<mw::store>(), part.template get<mw::store>(), whole.quantities().size());
}
bool same(const auto& a, const auto& b) {
  return a.record().draws == b.record().draws && a.record().warmup == b.record().warmup &&
         a.seed() == b.seed() && a.record().acceptance == b.record().acceptance && begins(a, b);
}

std::string said(const auto& fit) {
  std::string all;
  for (const auto& lines : {fit.warnings(), fit.notes()}) {
    for (const std::string& line : lines) all += line + '\n';
  }
  return all;
}

/// A model that requests a stop at its nth call.
model stopping_after(int calls, std::atomic<bool>& stop) {
  return {.hook = [&stop, left = std::make_shared<int>(calls)] {
    if (--*left == 0) stop = true;
    if (*left % 16 == 0) std::this_thread::sleep_for(50us);
  }};
}

pid_t in_child(const auto& work) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child > 0) return child;
  try {
    _exit(work());
  } catch (...) {
    _exit(99);
  }
}
int status_of(pid_t child) {
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

}  // namespace

TEST_CASE("the checksum is that of RFC 3720") {
  CHECK(mw::detail::crc32c(mw::detail::bytes_of("123456789")) == 0xE3069283);
  std::string rising(32, 0);
  for (std::size_t i = 0; i < rising.size(); ++i) rising[i] = static_cast<char>(i);
  CHECK(mw::detail::crc32c(mw::detail::bytes_of(rising)) == 0x46DD794E);
}

TEST_CASE("a store gives back its run, with values under their labels") {
  const scratch_directory in;
  const auto fit = model{.length = 70}.run(
      in / "a", {.chains = 3, .warmup = 20'000, .draws = 250, .thin = 4, .seed = 1, .threads = 2});
  const auto loaded = mw::load(in / "a");
  CHECK(same(fit, loaded));
  CHECK(mw::detail::message(fit.summary()) == mw::detail::message(loaded.summary()));
  CHECK(loaded.get<mw::store>().statistics() == std::vector<std::string>{"lp", "acceptance_rate"});
  REQUIRE(loaded.summary().size() == 77);
  for (std::size_t i = 0; i < 77; ++i) {
    const Eigen::MatrixXd draws = loaded.draws(loaded.quantities().label(i));
    REQUIRE((draws.rows() == 250 && draws.cols() == 3));
    CHECK(draws.mean() == Approx(fit.get<mw::moments>().mean()[i]).margin(1e-10));
  }
  CHECK(std::abs(loaded.summary()["m[3,1]"].mean - 31) < 3);
  CHECK(loaded.over({51, {}, 15}).draws("v[10]").row(0) == loaded.draws("v[10]").row(59));
  const auto twice = [](double s) { return 2 * s; };
  CHECK(loaded.over().draws(twice, "s") == 2 * loaded.draws("s"));

  // Zarr has the last index fastest: element 1 of a chunk is m[1,2].
  double value = 0;
  std::memcpy(&value, &contents(in / "a/posterior/m/c.0.1.0.0")[8], 8);
  CHECK(value == loaded.draws("m[1,2]")(64, 0));
  CHECK(mw::detail::json::parse(contents(in / "a/posterior/m/zarr.json"))["shape"].dump() == "[3,250,3,2]");
}

TEST_CASE("a run stopped anywhere, in warm-up too, goes on to the same bits") {
  const scratch_directory in;
  const mw::options given{.chains = 2, .warmup = 500, .draws = 250, .thin = 3, .seed = 2};
  const auto whole = model{}.run(in / "whole", given);
  int in_warm_up = 0;
  int in_draws = 0;
  for (bool done = false; !done;) {
    std::atomic<bool> stop = false;
    mw::options stoppable = in_warm_up == 0 ? given : mw::options{.draws = 250};
    stoppable.stop = &stop;
    const auto part = stopping_after(333, stop).run(in / "parts", stoppable);
    done = !part.record().stopped;
    ++(part.record().warming_up ? in_warm_up : in_draws);
    CHECK((done || said(mw::load(in / "parts")).contains("A request to stop")));
    if (done) CHECK(part.get<mw::moments>().mean() == whole.get<mw::moments>().mean());
  }
  CHECK((in_warm_up > 0 && in_draws > 1));
  CHECK(same(whole, mw::load(in / "parts")));
  CHECK(files_in(in / "whole/posterior") == files_in(in / "parts/posterior"));
  CHECK(same(whole, model{}.run(in / "parts", {.draws = 100})));

  const auto in_lanes = model{}.report(in / "lanes", {.chains = 11, .warmup = 9, .draws = 1000, .seed = 3});
  static_cast<void>(model{}.report(in / "lane parts", {.chains = 11, .warmup = 9, .draws = 333, .seed = 3}));
  CHECK(same(in_lanes, model{}.report(in / "lane parts", {.draws = 1000, .threads = 2})));
}

TEST_CASE("the stopping rule ends a continued run where it ends an unbroken one") {
  const scratch_directory in;
  const model small{.length = 1, .saving = {}};
  const auto whole = small.run(in / "whole", {.chains = 4, .ess = 400, .seed = 4});
  CHECK(whole.warnings().empty());
  mw::options limited{.chains = 4, .ess = 400, .seed = 4, .time_limit = 1ms};
  while (small.run(in / "parts", limited).record().timed_out) *limited.time_limit *= 1.3;
  CHECK(same(whole, mw::load(in / "parts")));
  CHECK(same(whole, small.run(in / "parts", {.ess = 400})));
  const auto longer = small.run(in / "parts", {.ess = 3000});
  CHECK((longer.summary()["s"].ess_bulk >= 3000 && begins(longer, whole)));
}

TEST_CASE("a run goes on under another kernel or release, and says from where") {
  const scratch_directory in;
  const auto first = model{}.run(in / "a", {.chains = 1, .warmup = 3000, .draws = 100, .seed = 5});
  const auto untouched = files_in(in / "a");
  CHECK(same(first, model{}.report(in / "a", {.draws = 100})));
  CHECK(files_in(in / "a") == untouched);

  const auto second = model{}.report(in / "a", {.warmup = 0, .draws = 150});
  CHECK(begins(second, first));
  CHECK_THAT(said(second),
             mentions("After 100 draws") && mentions("another kernel") && !mentions("cover only"));
  CHECK(second.get<mw::moments>().mean()[0] == Approx(second.draws("s").mean()));
  CHECK(std::abs(second.draws("m[3,2]")(100) - first.draws("m[3,2]")(99)) < 2);

  const mw::random_walk::settings fixed{.scale = 0.2, .adapt = false};
  static_cast<void>(model{}.run(in / "a", {.warmup = 10, .draws = 200}, fixed));
  static_cast<void>(model{}.run(in / "a", {.draws = 220}, fixed));
  static_cast<void>(model{}.run(in / "a", {.warmup = 0, .draws = 250}, {.scale = 0.4, .adapt = false}));

  auto manifest = manifest_in(in / "a");
  manifest["sampler"]["stamp"] = manifest["diagnostics"]["stamp"] = "mixwell 0.0.0\n";
  put_manifest(in / "a", manifest.dump());
  CHECK_THAT(said(model{}.run(in / "a", {.warmup = 5, .draws = 300})),
             mentions("another release") && mentions("only the draws after 250"));

  const auto loaded = mw::load(in / "a");
  const mw::stored_run& stored = loaded.get<mw::store>();
  std::string segments;
  for (const auto& each : stored.segments())
    segments += mw::detail::message(each.first_draw, " ", each.kernel, ", ");
  CHECK(segments == "1 random_walk, 101 reporting_walk, 151 random_walk, 221 random_walk, 251 random_walk, ");
  CHECK((begins(loaded, second) && loaded.record().warmup == 3015 && loaded.seed() == 5));
  const Eigen::ArrayXd sizes = stored.statistic("step_size");
  CHECK((sizes.head(100).isNaN().all() && (sizes.segment(100, 50) == 0.3).all() &&
         sizes.tail(150).isNaN().all()));
  const Eigen::ArrayXd s = loaded.draws("s");
  CHECK(stored.statistic("diverging").sum() == (s.segment(100, 50) == s.segment(99, 50)).count());
  CHECK_THROWS_WITH(stored.statistic("lp__"), mentions("there are lp, acceptance_rate, step_size"));
}

TEST_CASE("a store of another model, or a directory of something else, is refused and left untouched") {
  const scratch_directory in;
  static_cast<void>(model{}.run(in / "a", {.chains = 2, .warmup = 50, .draws = 10, .seed = 6}));
  fs::create_directories(in / "mine");
  put(in / "mine/thesis.tex", "years of work");
  fs::create_directories(in / "zarr");
  put(in / "zarr/zarr.json", R"({"zarr_format": 3, "node_type": "group"})");
  const auto before = files_in(in / "");
  const mw::options more{.draws = 20};
  CHECK_THROWS_WITH(model{.length = 11}.run(in / "a", more),
                    mentions("'v' of size 12 where this target has 'v' of size 11"));
  CHECK_THROWS_WITH((model{.names = {"t", "m", "v"}}.run(in / "a", more)), mentions("other parameters"));
  CHECK_THROWS_WITH(model{.rate = 1.001}.run(in / "a", more), mentions("model or its data have changed"));
  CHECK_THROWS_WITH(model{.rate = mw::infinity}.report(in / "a", more), mentions("log density is -inf"));
  CHECK_THROWS_WITH(model{.upper = 1000}.run(in / "a", more), mentions("other bounds or constraints on s"));
  CHECK_THROWS_WITH(model{}.run(in / "a", {.chains = 3}), mentions(".chains = 2, not 3"));
  CHECK_THROWS_WITH(model{}.run(in / "a", {.thin = 2}), mentions(".thin = 1, not 2"));
  CHECK_THROWS_WITH(model{}.run(in / "a", {.seed = 7}), mentions(".seed = 6, not 7"));
  CHECK_THROWS_WITH(model{}.run(in / "mine", more), mentions("neither a mixwell store nor empty"));
  CHECK_THROWS_WITH(model{}.run(in / "mine/thesis.tex", more), mentions("is a file"));
  CHECK_THROWS_WITH(model{}.run(in / "zarr", more), mentions("not a mixwell store"));
  CHECK_THROWS_WITH(mw::load(in / "nowhere"), mentions("no mixwell store"));
  CHECK_THROWS_WITH(mw::store(""), mentions("must not be empty"));
  CHECK(files_in(in / "") == before);

  fs::remove(in / "a/zarr.json");
  CHECK_THROWS_WITH(model{}.run(in / "a", more), mentions("neither a mixwell store nor empty"));
}

TEST_CASE("names stay text") {
  const scratch_directory in;
  const std::vector<std::array<std::string, 3>> cases{
      {"../x", "a/b", "chain"},
      {"zarr.json", "..", "draw"},
      {"a_b", "a/b", "A_B"},
      {"v_dim_0", "__m", "v"},
      {"θ \"1\"\n", std::string(300, 'x'), std::string(301, 'x')},
      {std::string("a\0b", 3), "/", "."}};
  for (const auto& names : cases) {
    const auto fit = model{.names = names}.run(in / "a", {.chains = 1, .warmup = 0, .draws = 70, .seed = 8});
    const auto loaded = mw::load(in / "a");
    CHECK((same(fit, loaded) && loaded.quantities().variables() == fit.quantities().variables()));
    CHECK(loaded.draws(names[0]).mean() == Approx(fit.get<mw::moments>().mean()[0]));
    CHECK(std::distance(fs::directory_iterator(in / "a/posterior"), {}) == 8);
    CHECK(std::distance(fs::directory_iterator(in / "a"), {}) == 5);
    fs::remove_all(in / "a");
    CHECK(fs::is_empty(in / ""));
  }
  CHECK_THROWS_WITH(play(in / "a", {1}, {.draws = 1}, 1, "\xE9"), mentions("must be UTF-8"));
}

TEST_CASE("a custom state goes on, and its doubles come back exactly under any locale") {
  struct comma : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] std::string do_grouping() const override { return "\1"; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new comma));
  const scratch_directory in;
  const std::vector<double> values{1e6 + 0.1234567891, mw::infinity, mw::not_a_number, 1.5e-322, -0.0};
  static_cast<void>(play(in / "a", values, {.chains = 2, .warmup = 0, .draws = 5000}));
  CHECK_THROWS_WITH(play(in / "a", values, {.draws = 6000}, 2), mentions("has other observables"));
  static_cast<void>(play(in / "a", values, {.draws = 6000}));
  const auto loaded = mw::load(in / "a");
  std::locale::global(before);
  const Eigen::MatrixXd x = loaded.draws("x");
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < 6000; ++i)
    wrong +=
        std::bit_cast<std::uint64_t>(x(i, 1)) == std::bit_cast<std::uint64_t>(values[(i + 1) % 5]) ? 0 : 1;
  CHECK(wrong == 0);
  CHECK(loaded.get<mw::store>().statistics() == std::vector<std::string>{"acceptance_rate"});
}

TEST_CASE("memory does not grow with the draws") {
  const scratch_directory in;
  const auto bytes = [&](std::int64_t draws) {
    const auto run = [&] {
      static_cast<void>(play(in / std::to_string(draws), {1, 2}, {.chains = 4, .warmup = 0, .draws = draws}));
    };
    return static_cast<double>(allocations_in(run).bytes);
  };
  CHECK(bytes(64 * 4096) - bytes(4096) < 0.25 * 64 * 4096 * 4 * sizeof(double));
}

TEST_CASE("a reader sees whole saves while a run writes, and a second writer is refused") {
  const scratch_directory in;
  const mw::options given{.chains = 2, .warmup = 20, .draws = 200, .seed = 9};
  const auto whole = model{}.run(in / "whole", given);
  std::atomic<bool> refused = false;
  std::atomic<bool> done = false;
  const auto wait = [&] {
    while (!refused && fs::exists(in / "a/zarr.json")) std::this_thread::sleep_for(1ms);
  };
  auto writer = std::async(std::launch::async, [&] {
    static_cast<void>(model{.hook = wait, .saving = {0s, 24}}.run(in / "a", given));
    done = true;
  });
  while (!fs::exists(in / "a/zarr.json")) std::this_thread::sleep_for(1ms);
  CHECK_THROWS_WITH(model{}.run(in / "a", given), mentions("another run is writing"));
  CHECK_THAT(said(mw::load(in / "a")), mentions("had not ended"));
  refused = true;
  int wrong = 0;
  while (!done) wrong += begins(whole, mw::load(in / "a")) ? 0 : 1;
  writer.get();
  CHECK(wrong == 0);
  CHECK(same(whole, mw::load(in / "a")));
}

TEST_CASE("a process killed 200 times loses no save, and ends with the bits of one never killed") {
  const scratch_directory in;
  mw::options given{.chains = 2, .warmup = 6, .draws = 3000, .seed = 10};
  const auto whole = model{.saving = {}}.run(in / "whole", given);
  const model hasty{.saving = {0s, 5}};
  // Kills are spread over the time of a few saves, whatever that is on this disk.
  const auto begin = std::chrono::steady_clock::now();
  static_cast<void>(hasty.run(in / "timed", {.chains = 2, .warmup = 0, .draws = 7}));
  const auto span = std::chrono::steady_clock::now() - begin;
  std::mt19937 random(10);
  std::int64_t all_draws = 0;
  for (int round = 0; round < 10; ++round) {
    const fs::path path = in / std::to_string(round);
    std::int64_t draws = 0;
    for (int kills = 0; kills < 20; ++kills) {
      const pid_t child = in_child([&] { return hasty.run(path, given).record().draws > 0 ? 0 : 1; });
      std::this_thread::sleep_for(span * std::uniform_real_distribution(0.0, kills < 3 ? 0.4 : 1.0)(random));
      kill(child, SIGKILL);
      const int status = status_of(child);
      REQUIRE((WIFSIGNALED(status) || status == 0));
      if (draws == 0 && !fs::exists(path / "zarr.json")) continue;
      const auto loaded = mw::load(path);
      REQUIRE((begins(whole, loaded) && loaded.record().draws >= draws));
      draws = loaded.record().draws;
    }
    all_draws += draws;
    const auto finished = model{}.run(
        path, {.chains = 2, .warmup = 6, .draws = std::min<std::int64_t>(3000, draws + 20), .seed = 10});
    CHECK((begins(whole, finished) && finished.get<mw::store>().segments().size() == 1));
  }
  CHECK(all_draws > 0);
}

TEST_CASE("a density that throws, or a disk that takes no more, leaves the last save") {
  const scratch_directory in;
  const mw::options given{.chains = 2, .warmup = 20, .draws = 400, .seed = 11};
  const auto whole = model{}.run(in / "whole", given);
  int calls = 0;
  const auto fail = [&] {
    if (++calls == 400) throw std::domain_error("the solver failed");
  };
  CHECK_THROWS_WITH((model{.hook = fail, .saving = {0s, 64}}.run(in / "a", given)), "the solver failed");
  const auto saved = mw::load(in / "a");
  CHECK((saved.record().draws > 0 && begins(whole, saved)));

  // The limits fall in a small chunk, in the root's metadata, and in the largest chunk.
  for (const rlim_t limit : {500, 7000, 12'000}) {
    CHECK(status_of(in_child([&] {
            std::signal(SIGXFSZ, SIG_IGN);
            const rlimit most{limit, limit};
            setrlimit(RLIMIT_FSIZE, &most);
            try {
              static_cast<void>(model{}.run(in / "a", given));
            } catch (const mw::store_error& error) {
              return std::string(error.what()).starts_with("cannot write") ? 0 : 1;
            }
            return 2;
          })) == 0);
    CHECK(same(saved, mw::load(in / "a")));
  }
  CHECK(same(whole, model{}.run(in / "a", given)));
}

TEST_CASE("Ctrl-C and SIGTERM stop a run, which is saved") {
  const scratch_directory in;
  for (const int signal : {SIGINT, SIGTERM}) {
    const mw::stop_on_signal signals;
    int calls = 0;
    const auto hook = [&] {
      if (++calls == 100) std::raise(signal);
    };
    const auto fit = model{.hook = hook, .saving = {}}.run(
        in / "a", {.chains = 1, .warmup = 0, .draws = 1'000'000'000'000, .stop = signals.token()});
    CHECK((fit.record().stopped && mw::load(in / "a").record().draws == fit.record().draws));
  }
}

TEST_CASE("progress tells the phase, the time left, the acceptance and a rough ESS") {
  const scratch_directory in;
  const auto fit = model{.length = 1}.run(in / "a", {.chains = 2, .draws = 20'000, .seed = 14});
  CHECK(fit.get<mw::store>().latest(3, 200) == fit.get<mw::store>().draws(3).bottomRows(200));
  CHECK(
      mw::detail::fit_access::contents(fit).rough_ess_per_draw(1e9) * 20'000 ==
      Approx(std::min({fit.row(0).ess_bulk, fit.row(2).ess_bulk, fit.row(4).ess_bulk, fit.row(6).ess_bulk})));

  std::vector<mw::progress> heard;
  std::FILE* const log = std::fopen((in / "log").c_str(), "w");
  mw::log_lines lines(1h, log);
  const auto listen = [&](const mw::progress& now) {
    heard.push_back(now);
    lines(now);
  };
  const model slow{.hook = [&] { std::this_thread::sleep_for(heard.size() == 2 ? 1ms : 0ms); }};
  const auto watched =
      slow.run(in / "b", {.chains = 1, .warmup = 10, .draws = 400, .seed = 15, .progress = listen});
  std::fclose(log);
  CHECK(same(watched, model{}.run(in / "c", {.chains = 1, .warmup = 10, .draws = 400, .seed = 15})));
  const auto midway =
      std::ranges::find_if(heard, [](const auto& now) { return !now.warming_up && now.done > 0; });
  REQUIRE(midway != heard.end());
  CHECK((midway->done < 400 && midway->seconds_left > 0 && midway->acceptance >= 0));
  CHECK((heard.back().last && heard.back().acceptance == Approx(watched.acceptance_rate()) &&
         heard.back().ess > 0));
  CHECK(contents(in / "log") ==
        "mixwell: warm-up 0 of 10\nmixwell: draws 0 of 400\nmixwell: " + heard.back().text() + "\n");
  CHECK(mw::progress{false, 45, 100, 600, 0.234, 830.2}.text() ==
        "draws 45 of 100, 10 min left, acceptance 23%, ESS ~830");
}

TEST_CASE("the store of format 1 opens whole, and goes on") {
  const scratch_directory in;
  fs::copy(format_1(), in / "a", fs::copy_options::recursive);
  const auto old = mw::load(format_1());
  const mw::stored_run& stored = old.get<mw::store>();
  CHECK(
      (old.seed() == 12 && old.record().draws == 6 && old.record().thin == 2 && old.record().warmup == 3000));
  CHECK(stored.segments().at(1).first_draw == 6);
  // As zarr-python reads them.
  CHECK(old.draws("s")(0, 0) == 0x1.cc5cc70db7134p+0);
  CHECK(old.draws("m[3,1]")(5, 1) == 0x1.f2dddcf07c7b1p+4);
  CHECK(old.draws("a/b[2]")(3, 1) == -0x1.110b3639f88a8p-1);
  CHECK(stored.statistic("lp")(4, 0) == -0x1.34f43dfeafad0p+1);
  CHECK(stored.statistic("n_steps")(5, 0) == 3);
  const auto longer =
      model{.names = {"s", "m", "a/b"}, .length = 2}.run(in / "a", {.warmup = 10, .draws = 20});
  CHECK((longer.record().draws == 20 && begins(longer, old)));
  CHECK_THAT(said(longer), mentions("another release"));

  std::string root = contents(in / "a/zarr.json");
  put(in / "a/zarr.json", root.replace(root.find("\"mixwell_format\":2"), 18, "\"mixwell_format\":3"));
  CHECK_THROWS_WITH(mw::load(in / "a"), mentions("needs a later mixwell"));
}

TEST_CASE("damage is named, and never read as numbers") {
  const scratch_directory in;
  const fs::path path = in / "a";
  fs::copy(format_1(), path, fs::copy_options::recursive);
  const auto sound = mw::load(format_1());
  const auto files = files_in(path);
  const auto any_file = [&](std::mt19937& random) {
    return *std::next(files.begin(), random() % files.size());
  };
  std::mt19937 random(13);
  for (int trial = 0; trial < 1500; ++trial) {
    auto [name, bytes] = trial % 3 == 0 ? *files.find("zarr.json") : any_file(random);
    std::string broken = bytes;
    const auto kind = random() % 4;
    if (kind == 0) broken.resize(random() % bytes.size());
    if (kind == 1) broken[random() % bytes.size()] ^= static_cast<char>(1 << (random() % 8));
    if (kind == 2) broken = any_file(random).second;
    put(path / name, broken);
    if (kind == 3) fs::remove(path / name);
    CAPTURE(trial, name);
    try {
      const auto loaded = mw::load(path);
      CHECK(same(sound, loaded));
    } catch (const std::exception& error) {
      CHECK_THAT(error.what(), mentions(name == "zarr.json" ? path : (path / name).parent_path()));
    }
    put(path / name, bytes);
  }

  // Sizes are refused before they are believed, even under a right checksum.
  const auto manifest = manifest_in(path);
  for (const char* field : {"/chains", "/draws", "/draws_per_chunk", "/arrays/1/shape/0",
                            "/arrays/1/block_shape/1", "/arrays/0/first_chunk", "/parameters/1/shape/1"}) {
    for (const std::int64_t claim : {std::int64_t{-1}, std::int64_t{1} << 27, std::int64_t{1} << 52,
                                     std::numeric_limits<std::int64_t>::max()}) {
      auto edited = manifest;
      edited[mw::detail::json::json_pointer(field)] = claim;
      put_manifest(path, edited.dump());
      CAPTURE(field, claim);
      CHECK(allocations_in([&] { CHECK_THROWS_AS(mw::load(path), mw::store_error); }).bytes < 1'000'000);
    }
  }
  auto edited = manifest;
  edited["arrays"][0]["node"] = "../../elsewhere";
  put_manifest(path, edited.dump());
  CHECK_THROWS_WITH(mw::load(path), mentions("cannot name a folder"));
}

// How tests/store/format_1 was made. Leave that store as it is: it stands for those that users have.
TEST_CASE("write a store like the one of format 1", "[.]") {
  const model small{.names = {"s", "m", "a/b"}, .length = 2, .saving = {.draws_per_chunk = 4}};
  static_cast<void>(
      small.run("new_format", {.chains = 2, .warmup = 3000, .draws = 5, .thin = 2, .seed = 12}));
  CHECK(small.report("new_format", {.warmup = 0, .draws = 6}).record().draws == 6);
}
