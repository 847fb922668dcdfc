// The task counter and the fiber stacks, without a sampler. It runs on 4 ranks.
#include <array>
#include <csetjmp>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <sys/resource.h>
#include <vector>

#include <mixwell/mpi/call_pool.hpp>
#include <mixwell/mpi/world.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;
using namespace mixwell::detail;

namespace {

struct mpi_mock {
  std::int64_t counter_error = 0;  ///< added to every value that the task counter returns
  bool has_two_nodes = false;      ///< even and odd ranks of a communicator appear to be on different nodes
  int atomic_count = 0;
} mock;

/// Shares `task_count` calls, and returns each call's result, which is `offset` plus its index.
std::vector<int> share_calls(channel& ranks, std::size_t task_count, int offset = 0) {
  std::vector<std::uint8_t> lanes(task_count);
  std::vector<int> results(task_count, -1);
  const auto call = [&](std::size_t i) { results[i] = offset + static_cast<int>(i); };
  const auto transfer = [&](std::size_t i, mw::archive& archive) { archive(results[i]); };
  call_pool(ranks, 1).share({lanes, task_ref(&call), transfer_ref(&transfer), {}, 1});
  return results;
}

bool has_correct_results(channel& ranks, int offset) {
  std::vector<int> expected(40);
  std::iota(expected.begin(), expected.end(), offset);
  return share_calls(ranks, expected.size(), offset) == expected;
}

/// Writes the lowest addresses of its frame, which is where an overflow skips a small guard region.
template <std::size_t Bytes>
[[gnu::noinline]] int use_stack() {
  std::array<volatile char, Bytes> array;
  for (std::size_t i = 0; i < Bytes; i += 512) array[i] = 1;
  return array[0];
}

sigjmp_buf before_overflow;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-*)
int MPI_Fetch_and_op(const void* step, void* before, MPI_Datatype type, int rank, MPI_Aint displacement,
                     MPI_Op operation, MPI_Win window) {
  ++mock.atomic_count;
  PMPI_Fetch_and_op(step, before, type, rank, displacement, operation, window);
  const int status = PMPI_Win_flush(rank, window);
  *static_cast<std::int64_t*>(before) += mock.counter_error;
  return status;
}

int MPI_Comm_split_type(MPI_Comm ranks, int type, int key, MPI_Info info, MPI_Comm* node) {
  if (!mock.has_two_nodes) return PMPI_Comm_split_type(ranks, type, key, info, node);
  return PMPI_Comm_split(ranks, ask_mpi(MPI_Comm_rank, ranks) % 2, key, node);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-*)

TEST_CASE("sibling communicators on one node have separate task counters") {
  const std::size_t rank = world::own_channel()->rank();
  MPI_Comm sibling = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, static_cast<int>(rank % 2), 0, &sibling);
  mock = {};
  int wrong_count = 0;
  for (int run = 0; run < 300; ++run) {
    MPI_Barrier(MPI_COMM_WORLD);  // the counters collide only if they are created at the same time
    channel ranks(sibling);
    for (int round = 0; round < 3; ++round) wrong_count += has_correct_results(ranks, run) ? 0 : 1;
  }
  CHECK(wrong_count == 0);
  CHECK(mock.atomic_count > 0);
  MPI_Comm_free(&sibling);
}

TEST_CASE("a task that ran twice or never is an error on every rank") {
  static_cast<void>(world::own_channel());
  for (const auto& [error, expected] :
       {std::pair{1, "task 4 of 40 ran 0 times"}, {-1, "task 3 of 40 ran 2 times"}}) {
    channel ranks(MPI_COMM_WORLD);
    mock = {.counter_error = error};
    CHECK_THROWS_WITH(share_calls(ranks, 40), mentions(expected));
    mock = {};
  }
}

TEST_CASE("ranks on several nodes use a task counter only where it cannot collide") {
  const bool is_member = world::own_channel()->rank() > 0;
  MPI_Comm subset = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, is_member ? 0 : MPI_UNDEFINED, 0, &subset);
  mock = {.has_two_nodes = true};
  if (is_member) {
    channel ranks(subset);
    CHECK(has_correct_results(ranks, 0));
    CHECK((mock.atomic_count == 0) == window_files_can_collide);
    MPI_Comm_free(&subset);
  }
  mock = {.has_two_nodes = true};
  channel ranks(MPI_COMM_WORLD);
  CHECK(has_correct_results(ranks, 0));
  CHECK(mock.atomic_count > 0);
  mock = {};
}

TEST_CASE("a 3 MB array fits on a fiber's stack") {
  std::array<fiber, 4> fibers;
  std::size_t intact_count = 0;
  const auto body = [&](std::size_t index) {
    std::array<volatile std::size_t, 1 << 17> canary;
    for (auto& word : canary) word = index;
    fibers[index].pause();
    static_cast<void>(use_stack<(3 << 20)>());
    intact_count += std::ranges::all_of(canary, [&](std::size_t word) { return word == index; }) ? 1 : 0;
  };
  const task_ref task(&body);
  for (std::size_t i = 0; i < fibers.size(); ++i) fibers[i].start(task, i);
  for (fiber& each : fibers) each.resume();
  CHECK(intact_count == fibers.size());
}

TEST_CASE("a frame that exceeds a fiber's stack faults at its first write") {
  rlimit original{};
  getrlimit(RLIMIT_STACK, &original);
  const rlimit limit{std::min<rlim_t>(8 << 20, original.rlim_max), original.rlim_max};
  setrlimit(RLIMIT_STACK, &limit);
  std::array<fiber, 32> fibers;  // mapped next to each other
  setrlimit(RLIMIT_STACK, &original);

  std::vector<char> signal_stack(1 << 18);
  const stack_t alternate{.ss_sp = signal_stack.data(), .ss_flags = 0, .ss_size = signal_stack.size()};
  stack_t previous_stack{};
  sigaltstack(&alternate, &previous_stack);
  static const char* volatile fault_address = nullptr;
  static const char* volatile frame_address = nullptr;
  struct sigaction handler{};
  struct sigaction previous_handler{};
  handler.sa_flags = SA_ONSTACK | SA_SIGINFO;
  handler.sa_sigaction = [](int /*signal*/, siginfo_t* info, void* /*context*/) {
    fault_address = static_cast<const char*>(info->si_addr);
    siglongjmp(before_overflow, 1);
  };
  sigaction(SIGSEGV, &handler, &previous_handler);
  const auto body = [](std::size_t /*index*/) {
    frame_address = static_cast<const char*>(__builtin_frame_address(0));
    static_cast<void>(use_stack<(21 << 20)>());
  };
  const task_ref task(&body);
  if (sigsetjmp(before_overflow, 1) == 0) fibers[8].start(task, 0);
  sigaction(SIGSEGV, &previous_handler, nullptr);
  sigaltstack(&previous_stack, nullptr);

  // The first write is at the end of the frame, or with -fstack-clash-protection at the end of the stack.
  const double depth_in_mb = static_cast<double>(frame_address - fault_address) / (1 << 20);
  CHECK((depth_in_mb == Approx(21).margin(0.1) || depth_in_mb == Approx(8).margin(0.1)));
}
