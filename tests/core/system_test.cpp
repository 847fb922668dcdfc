// CPU affinity and control groups. The groups are mock directory trees.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <string>
#include <thread>

#include <mixwell/core/executor.hpp>
#include <mixwell/core/memory.hpp>

#include "support/catch.hpp"

namespace fs = std::filesystem;
using mixwell::detail::cgroup_limits;

namespace {

cgroup_limits read_mock_limits(const std::map<std::string, std::string>& files) {
  const fs::path root = fs::temp_directory_path() / ("mixwell-" + std::to_string(std::random_device()()));
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const cgroup_limits limits = mixwell::detail::read_cgroup_limits(root.string());
  fs::remove_all(root);
  return limits;
}

}  // namespace

TEST_CASE("the lowest limit among nested cgroups of version 2 applies") {
  const cgroup_limits limits = read_mock_limits({
      {"proc/self/cgroup", "0::/slurm/job:7/step"},
      {"proc/self/mountinfo",
       "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
       "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"},
      {"sys/fs/cgroup/slurm/cpu.max", "250000 100000"},
      {"sys/fs/cgroup/slurm/memory.max", "8000000000"},
      {"sys/fs/cgroup/slurm/job:7/cpu.max", "200000 50000"},
      {"sys/fs/cgroup/slurm/job:7/memory.max", "5000000000"},
      {"sys/fs/cgroup/slurm/job:7/step/cpu.max", "max 100000"},
      {"sys/fs/cgroup/slurm/job:7/step/memory.max", "max"},
      {"sys/fs/cgroup/slurm/other_job/memory.max", "1000"},
  });
  CHECK(limits.cpu_count == 2.5);
  CHECK(limits.memory_bytes == 5e9);
}

TEST_CASE("each cgroup controller of version 1 has its own hierarchy") {
  const cgroup_limits limits = read_mock_limits({
      {"proc/self/cgroup", "5:cpuset:/other\n4:memory:/job/step\n3:cpu,cpuacct:/batch/task\n0::/"},
      {"proc/self/mountinfo",
       "31 30 0:27 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
       "32 30 0:28 / /cg/memory rw - cgroup cgroup rw,memory\n"
       "33 30 0:29 / /cg/unified rw - cgroup2 cgroup2 rw"},
      {"cg/cpu,cpuacct/batch/cpu.cfs_quota_us", "150000"},
      {"cg/cpu,cpuacct/batch/cpu.cfs_period_us", "100000"},
      {"cg/cpu,cpuacct/batch/task/cpu.cfs_quota_us", "-1"},
      {"cg/cpu,cpuacct/batch/task/cpu.cfs_period_us", "100000"},
      {"cg/memory/job/memory.limit_in_bytes", "300000000"},
      {"cg/memory/job/step/memory.limit_in_bytes", "9223372036854771712"},
      {"cg/memory/other/memory.limit_in_bytes", "1000"},
  });
  CHECK(limits.cpu_count == 1.5);
  CHECK(limits.memory_bytes == 3e8);
}

TEST_CASE("a container's cgroup is the root of its mount") {
  CHECK(read_mock_limits({{"proc/self/cgroup", "0::/"},
                          {"proc/self/mountinfo", "30 22 0:26 / /cg ro - cgroup2 cgroup rw"},
                          {"cg/memory.max", "2000"}})
            .memory_bytes == 2000);
  CHECK(read_mock_limits({{"proc/self/cgroup", "4:memory:/pod\\x2d1/worker"},
                          {"proc/self/mountinfo",
                           "32 30 0:28 /pod\\134x2d1 /c\\040g ro - cgroup cgroup rw,memory\n"
                           "33 30 0:28 /pod /other ro - cgroup cgroup rw,memory"},
                          {"c g/worker/memory.limit_in_bytes", "3000"},
                          {"other/memory.limit_in_bytes", "1000"}})
            .memory_bytes == 3000);
}

TEST_CASE("missing or malformed cgroup files set no limit") {
  CHECK(std::isinf(read_mock_limits({}).memory_bytes));
  const cgroup_limits limits = read_mock_limits({{"proc/self/cgroup", "0::/a\nmalformed"},
                                                 {"proc/self/mountinfo", "1 2 0:1 / /cg ro - cgroup2 c rw"},
                                                 {"cg/a/cpu.max", ""},
                                                 {"cg/a/memory.max", "many"}});
  CHECK((std::isinf(limits.cpu_count) && std::isinf(limits.memory_bytes)));
}

TEST_CASE("cgroup limits bound the thread count and the memory") {
  using mixwell::detail::count_usable_cpus, mixwell::detail::get_memory_limit;
  CHECK(count_usable_cpus({.cpu_count = 0.2}) == 1);
  CHECK(count_usable_cpus({.cpu_count = 1.5}) == std::min<std::size_t>(2, count_usable_cpus({})));
  CHECK(get_memory_limit({.memory_bytes = 1e8}) == 1e8);
  CHECK(get_memory_limit({}) == mixwell::detail::physical_memory());
  CHECK_THROWS_WITH(mixwell::detail::require_memory(get_memory_limit(), "the draws", "keep fewer"),
                    mentions(mixwell::detail::message(get_memory_limit() / 1e9, " GB: keep fewer")));
}

#ifdef __linux__
TEST_CASE("the default thread count follows the CPU affinity") {
  int affinity_status = -1;
  bool is_serial = false;
  std::thread([&] {
    cpu_set_t one_cpu{};
    CPU_SET(sched_getcpu(), &one_cpu);
    affinity_status = sched_setaffinity(0, sizeof(one_cpu), &one_cpu);
    mixwell::executor threads(mixwell::executor::all_cores);
    for (int round = 0; round < 2; ++round)
      threads.for_each(2, [](std::size_t) { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
    is_serial = threads.serial();
  }).join();
  REQUIRE(affinity_status == 0);
  CHECK(is_serial);
}
#endif
