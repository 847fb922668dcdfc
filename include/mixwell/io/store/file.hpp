// The POSIX file calls that a store needs and standard C++ lacks: flushing to disk, and locking.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <fcntl.h>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>
#include <sys/file.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>
#include <utility>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/core/memory.hpp>
#include <mixwell/io/store/crc32c.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A store is damaged or in use, or the system could not read or write it. The message names the file.
class store_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

[[noreturn]] void damaged(const std::filesystem::path& path, const auto&... cause) {
  throw store_error(message("the store is damaged: ", path.string(), " ", cause...));
}

[[noreturn]] inline void throw_file_error(const char* verb, const std::filesystem::path& path,
                                          int error_number = errno) {
  throw store_error(
      message("cannot ", verb, " ", path.string(), ": ", std::generic_category().message(error_number)));
}

/// The `fcntl` command that flushes the drive's cache, where `fsync` does not, as on macOS.
#ifdef F_FULLFSYNC
inline constexpr std::optional<int> full_sync_command = F_FULLFSYNC;
#else
inline constexpr std::optional<int> full_sync_command;
#endif

enum class lock_status : std::uint8_t { acquired, busy, unsupported };

class open_file {
 public:
  // Without O_NONBLOCK, a pipe in a file's place would hang the program.
  open_file(std::filesystem::path path, int flags)
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)) {
    if (descriptor_ < 0 && errno == ENOENT && flags == O_RDONLY) damaged(path_, "is missing");
    if (descriptor_ < 0) fail("open");
  }
  open_file(const open_file&) = delete;
  open_file& operator=(const open_file&) = delete;
  /// A file that was written needs `close`, which reports errors.
  ~open_file() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  [[nodiscard]] std::size_t size() const {
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) fail("read");
    if (!S_ISREG(status.st_mode)) damaged(path_, "is not a file");
    return static_cast<std::size_t>(status.st_size);
  }

  void require_size(std::size_t expected) const {
    if (size() != expected) damaged(path_, "has ", size(), " bytes, where ", expected, " were written");
  }

  void read(std::span<std::byte> bytes, std::size_t offset = 0) const {
    for (std::size_t done = 0; done < bytes.size();) {
      const auto count =
          ::pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
      if (count == 0) damaged(path_, "is cut short");
      done += transferred(count, "read");
    }
  }

  void write(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
      const auto count = ::write(descriptor_, bytes.data(), bytes.size());
      if (count == 0) throw_file_error("write", path_, ENOSPC);
      bytes = bytes.subspan(transferred(count, "write"));
    }
  }

  /// Leaves a later `sync` less to wait for. Errors that only say the call is unavailable are ignored.
  void start_writeback() const {
#ifdef __linux__
    if (::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE) != 0 && is_storage_error(errno))
      fail("write");
#endif
  }

  /// Falls back to `fsync` on a file system without `fcntl_command`. EINVAL means it has nothing to sync.
  void sync(std::optional<int> fcntl_command = full_sync_command) const {
    if (fcntl_command) {
      if (::fcntl(descriptor_, *fcntl_command) != -1) return;
      if (is_storage_error(errno)) fail("flush");
    }
    while (::fsync(descriptor_) != 0 && errno != EINVAL) {
      if (errno != EINTR) fail("flush");
    }
  }

  /// After EINTR the descriptor is closed all the same, and `sync` has reported any error.
  void close() {
    if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail("close");
  }

  /// The system releases the lock when the file is closed, however the process ends. File systems without
  /// locks differ in the error that they return.
  [[nodiscard]] lock_status try_lock() const {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return lock_status::acquired;
    return errno == EWOULDBLOCK || errno == EINTR ? lock_status::busy : lock_status::unsupported;
  }

  void update_modification_time() const { ::futimens(descriptor_, nullptr); }

  /// False if the file has been removed or replaced since it was opened.
  [[nodiscard]] bool is_linked_at_path() const {
    struct stat opened{};
    struct stat linked{};
    return ::fstat(descriptor_, &opened) == 0 && ::stat(path_.c_str(), &linked) == 0 &&
           opened.st_ino == linked.st_ino;
  }

 private:
  [[nodiscard]] static bool is_storage_error(int error_number) {
    return error_number == EIO || error_number == ENOSPC || error_number == EDQUOT;
  }

  [[nodiscard]] std::size_t transferred(ssize_t count, const char* verb) const {
    if (count < 0 && errno != EINTR) fail(verb);
    return count < 0 ? 0 : static_cast<std::size_t>(count);
  }

  [[noreturn]] void fail(const char* verb) const { throw_file_error(verb, path_); }

  std::filesystem::path path_;
  int descriptor_;
};

/// Does nothing if there is no such file.
inline void remove_file(const std::filesystem::path& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) throw_file_error("remove", path);
}

/// Returns false if `path` exists already.
inline bool make_directory(const std::filesystem::path& path) {
  if (::mkdir(path.c_str(), 0777) == 0) return true;
  if (errno != EEXIST) throw_file_error("create", path);
  return false;
}

/// Reads `size` bytes that `seal` has ended with a checksum, and returns that. They are at `offset` in a file
/// of `file_size` bytes, or else the whole file.
inline std::uint32_t read_sealed(const std::filesystem::path& path, std::size_t size,
                                 std::vector<std::byte>& bytes, std::size_t offset = 0,
                                 std::optional<std::size_t> file_size = {}) {
  std::uint32_t sum = 0;
  const open_file file(path, O_RDONLY);
  file.require_size(file_size.value_or(size + sizeof(sum)));
  require_memory(static_cast<double>(size), "the contents of a store's file", "use a larger machine");
  bytes.resize(size);
  file.read(bytes, offset);
  file.read(std::as_writable_bytes(std::span(&sum, 1)), offset + size);
  if (sum != crc32c(bytes)) damaged(path, "fails its checksum");
  return sum;
}

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
