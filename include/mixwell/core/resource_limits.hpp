// The processors and memory that this process may use, under CPU affinity and Linux control groups.
//
// Every program includes this, so it avoids <filesystem> and <fstream>, which are slow to compile.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <sstream>
#include <string>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include <mixwell/core/system.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Empty if the file cannot be read.
[[nodiscard, gnu::noinline]] inline std::string read_system_file(const std::string& path) {
  std::string text;
  if (std::FILE* const file = std::fopen(path.c_str(), "r")) {
    for (int byte = std::fgetc(file); byte != EOF; byte = std::fgetc(file)) text += static_cast<char>(byte);
    std::fclose(file);
  }
  return text;
}

/// Replaces the octal escapes of a path in mountinfo, such as `\040` for a space.
[[nodiscard]] inline std::string unescape_mount_path(std::string path) {
  for (std::size_t i = path.find('\\'); i < path.size(); i = path.find('\\', i + 1))
    path.replace(i, 4, 1, static_cast<char>(std::strtol(path.substr(i + 1, 3).c_str(), nullptr, 8)));
  return path;
}

/// Infinite where no control group sets a limit.
struct cgroup_limits {
  double cpu_count = std::numeric_limits<double>::infinity();  ///< the CPU quota divided by its period
  double memory_bytes = std::numeric_limits<double>::infinity();

  /// Applies the limits of one group, of version 1 or 2. "max" and -1 mean no limit.
  [[gnu::noinline]] void apply_group(const std::string& directory) {
    const auto read = [&](const char* name) { return read_system_file(directory + name); };
    const auto apply = [](double& limit, const std::string& text) {
      char* rest = nullptr;
      const auto amount = static_cast<double>(std::strtoll(text.c_str(), &rest, 10));
      const auto period = static_cast<double>(std::strtoll(rest, nullptr, 10));
      if (amount > 0) limit = std::min(limit, amount / std::max(1.0, period));
    };
    apply(cpu_count, read("/cpu.max"));
    apply(cpu_count, read("/cpu.cfs_quota_us") + read("/cpu.cfs_period_us"));
    apply(memory_bytes, read("/memory.max"));
    apply(memory_bytes, read("/memory.limit_in_bytes"));
  }
};

/// The lowest limits among this process's groups and their mounted ancestors; see cgroups(7) and
/// proc_pid_mountinfo(5). `root` is prefixed to every path.
[[nodiscard, gnu::noinline]] inline cgroup_limits read_cgroup_limits(const std::string& root = "") {
  cgroup_limits limits;
  const std::string memberships = read_system_file(root + "/proc/self/cgroup");
  std::istringstream mounts(read_system_file(root + "/proc/self/mountinfo"));
  for (std::string mount; std::getline(mounts, mount);) {
    const bool is_version_2 = mount.contains(" - cgroup2 ");
    if (!is_version_2 && !mount.contains(" - cgroup ")) continue;
    std::string mounted_group;
    std::string mount_point;
    std::istringstream(mount) >> mount_point >> mount_point >> mount_point >> mounted_group >> mount_point;
    mounted_group = mounted_group == "/" ? "" : unescape_mount_path(mounted_group);
    const std::string mount_options = mount.substr(mount.rfind(' ') + 1) + ',';

    std::istringstream lines(memberships);
    for (std::string id, controllers, group;
         std::getline(std::getline(std::getline(lines, id, ':'), controllers, ':'), group);) {
      if (is_version_2 ? !controllers.empty() : !mount_options.contains(',' + controllers + ',')) continue;
      if (!(group + '/').starts_with(mounted_group + '/')) continue;
      for (group = group.substr(mounted_group.size()) + '/'; !group.empty();) {
        group.erase(group.rfind('/'));
        limits.apply_group(std::string(root).append(unescape_mount_path(mount_point)).append(group));
      }
    }
  }
  return limits;
}

/// Read once per process.
[[nodiscard, gnu::noinline]] inline const cgroup_limits& get_cgroup_limits() {
  static const cgroup_limits limits = read_cgroup_limits();
  return limits;
}

/// The number of threads, started from the calling thread, that can run at once.
[[nodiscard, gnu::noinline]] inline std::size_t count_usable_cpus(
    const cgroup_limits& limits = get_cgroup_limits()) {
  double cpu_count = std::thread::hardware_concurrency();
#ifdef __linux__
  std::array<cpu_set_t, 8> affinity{};  // Linux supports 8192 CPUs, and one set holds 1024
  if (sched_getaffinity(0, sizeof(affinity), affinity.data()) == 0)
    cpu_count = CPU_COUNT_S(sizeof(affinity), affinity.data());
#endif
  return static_cast<std::size_t>(std::max(1.0, std::min(cpu_count, std::ceil(limits.cpu_count))));
}

/// In bytes. An allocation beyond this may succeed, and the process be killed when it uses the pages.
[[nodiscard]] inline double get_memory_limit(const cgroup_limits& limits = get_cgroup_limits()) {
  return std::min(physical_memory(), limits.memory_bytes);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
