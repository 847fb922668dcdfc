// Tasks, and the parts that they offer to idle threads.
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <stdexcept>
#include <thread>

#include <mixwell/core/executor.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;
using namespace std::chrono_literals;
using mw::detail::task_ref;

namespace {

/// Whether `wanted` threads were all inside at once.
bool meet(std::atomic<int>& inside, int wanted) {
  ++inside;
  for (int waits = 0; inside < wanted && waits < 20'000; ++waits) std::this_thread::sleep_for(1ms);
  return inside >= wanted;
}

}  // namespace

TEST_CASE("threads with no task take the parts of the others") {
  mw::detail::thread_pool pool;
  std::atomic<int> inside = 0;
  std::atomic<int> met = 0;
  const auto part = [&](std::size_t /*i*/) { met += meet(inside, 7) ? 1 : 0; };
  const auto task = [&](std::size_t i) { mw::detail::thread_pool::around()->offer(3 + i, task_ref(&part)); };
  pool.run(7, 2, task_ref(&task));
  CHECK(met == 7);
  CHECK(mw::detail::thread_pool::around() == nullptr);
}

TEST_CASE("every part runs once, and an exception in one reaches the caller") {
  mw::detail::thread_pool pool;
  std::array<std::atomic<int>, 15> runs{};
  std::size_t fatal = runs.size();
  const auto task = [&](std::size_t i) {
    const auto part = [&](std::size_t j) {
      if ((5 * i) + j == fatal) throw std::runtime_error("from a part");
      ++runs[(5 * i) + j];
    };
    mw::detail::thread_pool::around()->offer(5, task_ref(&part));
  };
  for (int round = 0; round < 300; ++round) pool.run(4, 3, task_ref(&task));
  for (const auto& count : runs) CHECK(count == 300);
  fatal = 8;
  CHECK_THROWS_WITH(pool.run(4, 3, task_ref(&task)), "from a part");
}

TEST_CASE("threads that were asked for share the very first tasks") {
  mw::executor threads(3);
  std::atomic<int> inside = 0;
  std::atomic<int> met = 0;
  threads.for_each(3, [&](std::size_t /*i*/) { met += meet(inside, 3) ? 1 : 0; });
  CHECK(met == 3);
}
