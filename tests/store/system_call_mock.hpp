// Replaces the C library's file functions, to make them fail. For one source file of a program, on Linux.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstddef>
#include <cstdlib>
#include <dlfcn.h>
#include <fcntl.h>
#include <string>
#include <string_view>
#include <unistd.h>

namespace mixwell::test {

/// Active while it exists.
struct system_call_mock {
  static constexpr int full_sync_command = 51;  ///< F_FULLFSYNC of macOS
  static inline std::atomic<system_call_mock*> active = nullptr;

  system_call_mock() { active = this; }
  system_call_mock(const system_call_mock&) = delete;
  system_call_mock& operator=(const system_call_mock&) = delete;
  ~system_call_mock() { active = nullptr; }

  int failing_call_index = -1;  ///< among the calls that change or sync a file; it fails with EIO
  int flock_error = 0, full_sync_error = 0;
  std::size_t max_write_bytes = 1 << 30;
  std::string existing_directory_suffix;  ///< mkdir fails with EEXIST for such a path

  std::atomic<const char*> failed_function = nullptr;
  std::atomic<int> call_count = 0, sync_count = 0, unsynced_close_count = 0;
  std::array<std::atomic<bool>, 1024> is_written{}, is_dirty{};  ///< by descriptor

  /// A late error loses the contents of `descriptor`, as on NFS.
  static bool inject_failure(const char* function, int descriptor = -1) {
    system_call_mock* const mock = active;
    if (mock == nullptr || mock->call_count++ != mock->failing_call_index) return false;
    mock->failed_function = function;
    if (descriptor >= 0 && mock->is_written.at(descriptor) && ftruncate(descriptor, 0) != 0) std::abort();
    errno = EIO;
    return true;
  }
};

template <class Signature>
Signature* find_real_function(const char* name) {
  return reinterpret_cast<Signature*>(dlsym(RTLD_NEXT, name));
}

inline int fail_with(int error_number) {
  errno = error_number;
  return -1;
}

// Assembler names, because the C library may define these functions inline or with other attributes.
int mock_open(const char* path, int flags, ...) __asm__("open");
ssize_t mock_write(int descriptor, const void* bytes, std::size_t size) __asm__("write");
int mock_sync_file_range(int descriptor, off64_t offset, off64_t size,
                         unsigned flags) __asm__("sync_file_range");
int mock_fsync(int descriptor) __asm__("fsync");
int mock_close(int descriptor) __asm__("close");
int mock_rename(const char* from, const char* to) __asm__("rename");
int mock_mkdir(const char* path, mode_t mode) __asm__("mkdir");
int mock_unlink(const char* path) __asm__("unlink");
int mock_flock(int descriptor, int operation) __asm__("flock");
int mock_fcntl(int descriptor, int command, ...) __asm__("fcntl");

// NOLINTBEGIN(misc-definitions-in-headers,modernize-avoid-variadic-functions)
int mock_open(const char* path, int flags, ...) {
  std::va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  if ((flags & O_CREAT) != 0 && system_call_mock::inject_failure("open")) return -1;
  const int descriptor = openat(AT_FDCWD, path, flags, mode);
  if (system_call_mock* const mock = system_call_mock::active; mock != nullptr && descriptor >= 0)
    mock->is_written.at(descriptor) = mock->is_dirty.at(descriptor) = (flags & O_ACCMODE) == O_WRONLY;
  return descriptor;
}

ssize_t mock_write(int descriptor, const void* bytes, std::size_t size) {
  static auto* const real = find_real_function<decltype(mock_write)>("write");
  system_call_mock* const mock = system_call_mock::active;
  if (mock == nullptr || !mock->is_written.at(descriptor)) return real(descriptor, bytes, size);
  mock->is_dirty.at(descriptor) = true;
  if (system_call_mock::inject_failure("write")) return -1;
  return real(descriptor, bytes, std::min(size, mock->max_write_bytes));
}

int mock_sync_file_range(int descriptor, off64_t offset, off64_t size, unsigned flags) {
  static auto* const real = find_real_function<decltype(mock_sync_file_range)>("sync_file_range");
  return system_call_mock::inject_failure("sync_file_range", descriptor)
             ? -1
             : real(descriptor, offset, size, flags);
}

int mock_fsync(int descriptor) {
  static auto* const real = find_real_function<decltype(mock_fsync)>("fsync");
  if (system_call_mock* const mock = system_call_mock::active) {
    ++mock->sync_count;
    mock->is_dirty.at(descriptor) = false;
  }
  return system_call_mock::inject_failure("fsync", descriptor) ? -1 : real(descriptor);
}

int mock_close(int descriptor) {
  static auto* const real = find_real_function<decltype(mock_close)>("close");
  system_call_mock* const mock = system_call_mock::active;
  if (mock == nullptr || !mock->is_written.at(descriptor)) return real(descriptor);
  if (mock->is_dirty.at(descriptor)) ++mock->unsynced_close_count;
  const bool fails = system_call_mock::inject_failure("close", descriptor);
  mock->is_written.at(descriptor) = false;
  const int status = real(descriptor);
  return fails ? fail_with(EDQUOT) : status;
}

int mock_rename(const char* from, const char* to) {
  static auto* const real = find_real_function<decltype(mock_rename)>("rename");
  return system_call_mock::inject_failure("rename") ? -1 : real(from, to);
}

int mock_mkdir(const char* path, mode_t mode) {
  static auto* const real = find_real_function<decltype(mock_mkdir)>("mkdir");
  const system_call_mock* const mock = system_call_mock::active;
  if (mock != nullptr && !mock->existing_directory_suffix.empty() &&
      std::string_view(path).ends_with(mock->existing_directory_suffix))
    return fail_with(EEXIST);
  return system_call_mock::inject_failure("mkdir") ? -1 : real(path, mode);
}

int mock_unlink(const char* path) {
  return system_call_mock::inject_failure("unlink") ? -1 : unlinkat(AT_FDCWD, path, 0);
}

int mock_flock(int descriptor, int operation) {
  static auto* const real = find_real_function<decltype(mock_flock)>("flock");
  const system_call_mock* const mock = system_call_mock::active;
  return mock != nullptr && mock->flock_error != 0 ? fail_with(mock->flock_error)
                                                   : real(descriptor, operation);
}

int mock_fcntl(int descriptor, int command, ...) {
  static auto* const real = find_real_function<decltype(mock_fcntl)>("fcntl");
  const system_call_mock* const mock = system_call_mock::active;
  if (mock != nullptr && command == system_call_mock::full_sync_command)
    return mock->full_sync_error == 0 ? 0 : fail_with(mock->full_sync_error);
  std::va_list arguments;
  va_start(arguments, command);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);
  return real(descriptor, command, argument);
}
// NOLINTEND(misc-definitions-in-headers,modernize-avoid-variadic-functions)

}  // namespace mixwell::test
