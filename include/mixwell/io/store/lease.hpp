// Mutual exclusion on a file system without flock, by a lease (Gray and Cheriton 1989).
#pragma once

#include <chrono>
#include <filesystem>
#include <future>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include <mixwell/io/store/file.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

[[noreturn]] inline void throw_store_in_use(const std::filesystem::path& directory) {
  throw store_error("another run is writing the store " + directory.string());
}

/// The owner creates a file exclusively and keeps updating its modification time. The lease has expired if
/// that time does not change for `timeout`, which needs no agreement between the clocks of two machines.
class file_lease {
 public:
  /// Throws if the lease has a live owner. After a killed one it blocks for `timeout`.
  explicit file_lease(const std::filesystem::path& path,
                      std::chrono::milliseconds timeout = std::chrono::seconds(10))
      : path_(path) {
    const auto renewal_interval = timeout / 20;
    if (const auto first_time = read_renewal_time()) {
      for (std::chrono::milliseconds waited{}; waited < timeout; waited += renewal_interval) {
        std::this_thread::sleep_for(renewal_interval);
        const auto time = read_renewal_time();
        if (!time) break;
        if (time != first_time) throw_store_in_use(path.parent_path());
        if (waited + renewal_interval >= timeout) remove_file(path);
      }
    }
    const open_file* const file = &file_.emplace(path, O_WRONLY | O_CREAT | O_EXCL);
    renewer_ = std::thread([file, renewal_interval, released = released_.get_future()] {
      while (released.wait_for(renewal_interval) == std::future_status::timeout)
        file->update_modification_time();
    });
  }
  file_lease(const file_lease&) = delete;
  file_lease& operator=(const file_lease&) = delete;
  ~file_lease() {
    released_.set_value();
    renewer_.join();
    const bool was_owner = is_owner();
    file_.reset();  // NFS keeps an unlinked file under another name while it is open
    if (was_owner) ::unlink(path_.c_str());
  }

  /// False if another process took over while this one was suspended.
  [[nodiscard]] bool is_owner() const { return file_ && file_->is_linked_at_path(); }

 private:
  [[nodiscard]] std::optional<std::filesystem::file_time_type> read_renewal_time() const {
    // Opening a file makes NFS refresh its cached attributes.
    const int descriptor = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0) ::close(descriptor);
    std::error_code error;
    const auto time = std::filesystem::last_write_time(path_, error);
    if (error == std::errc::no_such_file_or_directory) return std::nullopt;
    if (error) throw_file_error("read", path_, error.value());
    return time;
  }

  std::filesystem::path path_;
  std::optional<open_file> file_;
  std::promise<void> released_;
  std::thread renewer_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
