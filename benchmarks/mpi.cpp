// Threads and ranks on slow calls of uneven cost, what ranks send, and what that implies for 1000 of them.
// It starts its own ranks, by tools/on_ranks.sh, so run it from the root.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <queue>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <mixwell/mixwell.hpp>
#include <mixwell/mpi.hpp>

#include "mpi/traffic.hpp"
#include "support/race.hpp"

namespace mw = mixwell;
using mw::detail::message;

namespace {

using clock_type = std::chrono::steady_clock;
using seconds = std::chrono::duration<double>;

enum class law : std::uint8_t { constant, by_position, at_random };
constexpr std::array law_names{"constant", "tenfold by position", "tenfold at random"};

/// Log-uniform over a factor of ten, with a mean of 1.
double tenfold(double uniform) { return std::pow(10, uniform) * std::log(10) / 9; }

struct job {
  std::int64_t chains;  ///< 8 for `sample`, 9 for a custom state, or else walkers
  std::int64_t steps;
  law cost;
  double mean_seconds;
  int workers;

  static constexpr std::int64_t custom = 9;

  /// Calls sleep where there are more workers than this machine may have cores.
  void take_time(double x, std::atomic<std::int64_t>& nanoseconds) const {
    const double hashed = std::fmod(std::abs(x) * 1e7, 1);
    const double share = cost == law::at_random ? hashed : std::erfc(-x / std::sqrt(2)) / 2;
    const seconds length(mean_seconds * (cost == law::constant ? 1 : tenfold(share)));
    nanoseconds += static_cast<std::int64_t>(1e9 * length.count());
    const auto end = clock_type::now() + length;
    if (workers > 2) std::this_thread::sleep_until(end);
    while (clock_type::now() < end) {
    }
  }

  [[nodiscard]] std::string name() const {
    const std::string who = chains == 8        ? "`sample`, 8 chains"
                            : chains == custom ? "custom state, 16 chains"
                                               : message("`ensemble`, ", chains, " walkers");
    return message(who, ", ", law_names.at(static_cast<std::size_t>(cost)));
  }
};

auto black_box(std::function<void(double)> work) {
  return mw::density(
      [work = std::move(work)](const Eigen::VectorXd& x) { return work(x[0]), -x.squaredNorm() / 2; },
      mw::real("x", 4));
}

void run(const job& given, std::int64_t threads, const std::function<void(double)>& work,
         const mw::mpi& ranks) {
  mw::options options{.chains = given.chains,
                      .warmup = 0,
                      .draws = given.steps,
                      .seed = 1,
                      .threads = threads,
                      .progress = false};
  if (given.chains == 8) {
    options.warmup = options.draws = given.steps / 2;
    static_cast<void>(mw::sample(black_box(work), options, ranks));
  } else if (given.chains == job::custom) {
    options.chains = 16;
    const auto state = mw::custom_state([](mw::generator& random) { return random.normal(); },
                                        mw::observable("x", [](double x) { return x; }));
    static_cast<void>(
        mw::sampler{state, mw::updates(1, [&](double& x, mw::attempt&) { work(x); })}.run(options, ranks));
  } else {
    static_cast<void>(mw::sampler{black_box(work), mw::ensemble{}}.run(options, ranks));
  }
}

/// The share of the workers' time that goes into calls. On two of them, the median of three runs.
double efficiency(const job& given, std::int64_t threads, MPI_Comm communicator) {
  const mw::mpi ranks(communicator);
  std::vector<double> shares(given.workers > 2 ? 1 : 3);
  for (double& share : shares) {
    std::atomic<std::int64_t> own = 0;
    MPI_Barrier(communicator);
    const auto begin = clock_type::now();
    run(given, threads, [&](double x) { given.take_time(x, own); }, ranks);
    const double wall = seconds(clock_type::now() - begin).count();
    std::int64_t all = own;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT64_T, MPI_SUM, communicator);
    share = 1e-9 * static_cast<double>(all) / (wall * static_cast<double>(threads * ranks.size()));
  }
  std::ranges::sort(shares);
  return shares[shares.size() / 2];
}

std::vector<job> jobs() {
  std::vector<job> all;
  for (const job& each : {job{8, 30, {}, 1e-3, 2}, job{64, 4, {}, 1e-3, 2}, job{8, 20, {}, 1e-2, 4},
                          job{8, 20, {}, 1e-2, 8}, job{256, 3, {}, 1e-2, 16}}) {
    for (const law cost : {law::constant, law::by_position, law::at_random})
      all.push_back({each.chains, each.steps, cost, each.mean_seconds, each.workers});
  }
  all.insert(all.begin() + 6, {job::custom, 60, law::by_position, 1e-3, 2});
  return all;
}

/// Of one step, as the difference between a long run and a short one.
std::array<double, 4> cost_of_step(const auto& run_for) {
  const auto measure = [&](std::int64_t steps) {
    const auto begin = clock_type::now();
    const auto sent = mw::test::traffic::of([&] { run_for(steps); });
    return std::array{sent.collectives, sent.atomics, sent.bytes,
                      1e6 * seconds(clock_type::now() - begin).count()};
  };
  std::array cost = measure(20);
  std::ranges::transform(measure(420), cost, cost.begin(),
                         [](double more, double less) { return (more - less) / 400; });
  return cost;
}

/// What a launch does: each job for this many ranks, or else the cost of steps. Rank 0 prints the numbers.
void serve(const std::string& what) {
  const mw::mpi ranks;
  const auto print = [&](double value) {
    if (ranks.rank() == 0) std::printf("%.9g\n", value);
  };
  if (what == "steps") {
    for (const std::int64_t chains : {8, 2000, 16'000}) {
      const auto run_for = [&](std::int64_t steps) {
        run({chains, steps, {}, 0, 2}, 1, [](double) {}, ranks);
      };
      std::ranges::for_each(cost_of_step(run_for), print);
    }
    const auto in_lanes = mw::density([](const auto& x) { return -x.squaredNorm() / 2; }, mw::real("x", 4));
    const auto run_for = [&](std::int64_t steps) {
      static_cast<void>(mw::sampler{in_lanes, mw::ensemble{}, mw::moments{}}.run(
          {.chains = 256, .warmup = 0, .draws = steps, .seed = 1, .progress = false}, ranks));
    };
    std::ranges::for_each(cost_of_step(run_for), print);
    return;
  }
  for (const job& each : jobs()) {
    if (what == "threads" && each.workers == 2) print(efficiency(each, 1, MPI_COMM_SELF));
    if (what == "threads") print(efficiency(each, each.workers, MPI_COMM_SELF));
    if (what == "ranks" && each.workers == ranks.size()) print(efficiency(each, 1, MPI_COMM_WORLD));
  }
}

void launch(const std::string& program, int ranks, const char* what, std::queue<double>& numbers) {
  const std::string command = message("tools/on_ranks.sh ", ranks, " '", program, "' ", what);
  // NOLINTNEXTLINE(bugprone-command-processor): it starts the ranks and reads their output
  std::FILE* const pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot run " + command);
  for (std::array<char, 64> line{}; std::fgets(line.data(), line.size(), pipe) != nullptr;)
    numbers.push(std::stod(line.data()));
  if (pclose(pipe) != 0) throw std::runtime_error("failed: " + command);
}

double take(std::queue<double>& numbers) {
  const double first = numbers.front();
  numbers.pop();
  return first;
}

/// The mean time, in mean calls, for 1000 ranks to get through `calls`, each taking the next when it is free.
double round_length(std::int64_t calls, law cost) {
  constexpr int rounds = 50;
  mw::generator random(1);
  double sum = 0;
  for (int round = 0; round < rounds; ++round) {
    std::priority_queue<double, std::vector<double>, std::greater<>> free_at({}, std::vector<double>(1000));
    double last = 0;
    for (std::int64_t call = 0; call < calls; ++call) {
      const double end = free_at.top() + (cost == law::constant ? 1 : tenfold(random.uniform()));
      free_at.pop();
      free_at.push(end);
      last = std::max(last, end);
    }
    sum += last;
  }
  return sum / rounds;
}

void print_steps(const std::string& program) {
  std::queue<double> numbers;
  launch(program, 2, "steps", numbers);
  mw::bench::table sent("A step on 2 ranks, calls being free",
                        {"collectives", "atomics from rank 0", "bytes to each rank", "µs"});
  std::vector<std::vector<double>> steps;
  for (const char* name : {"`sample`, 8 chains", "`ensemble`, 2000 walkers", "`ensemble`, 16,000 walkers",
                           "`ensemble`, 256 walkers in lanes"})
    sent.add(name,
             steps.emplace_back(std::vector{take(numbers), take(numbers), take(numbers), take(numbers)}));

  constexpr double latency = 50e-6;
  constexpr double bytes_per_second = 1e9;
  constexpr double per_atomic = 0.5e-6;
  mw::bench::table expected("Expected efficiency on 1000 ranks, %",
                            {"1 ms a call", "10 ms", "100 ms", "1 s"});
  for (const std::int64_t walkers : {2000, 16'000}) {
    const std::vector<double>& step = steps[walkers == 2000 ? 1 : 2];
    const double overhead = (step[0] * latency) + (walkers > 2000 ? walkers * per_atomic : 0) +
                            ((step[2] + (2 * 998 * sizeof(int))) / bytes_per_second) + (1e-6 * step[3]);
    for (const law cost : {law::constant, law::at_random}) {
      const double length = 2 * round_length(walkers / 2, cost);
      std::vector<double> row;
      for (const double call : {1e-3, 1e-2, 1e-1, 1.0})
        row.push_back(100 * (walkers * call / 1000) / ((length * call) + overhead));
      expected.add(job{walkers, 0, cost, 0, 0}.name(), row);
    }
  }
}

void print_gains(const std::string& program) {
  std::queue<double> threads;
  std::queue<double> ranks;
  launch(program, 1, "threads", threads);
  for (const int count : {2, 4, 8, 16}) launch(program, count, "ranks", ranks);
  mw::bench::table two("Gain over one core, at 1 ms a call", {"2 threads", "2 ranks"});
  for (const job& each : jobs()) {
    if (each.workers > 2) continue;
    const double alone = take(threads);
    two.add(each.name(), {2 * take(threads) / alone, 2 * take(ranks) / alone});
  }
  mw::bench::table many("Efficiency, %, with calls that sleep 10 ms", {"threads", "ranks"});
  for (const job& each : jobs()) {
    if (each.workers > 2)
      many.add(message(each.name(), ", on ", each.workers), {100 * take(threads), 100 * take(ranks)});
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) {
    serve(argv[1]);
  } else {
    print_gains(argv[0]);
    print_steps(argv[0]);
  }
}
