// Writes files durably: each is synced through the descriptor that wrote it, and its close is checked.
//
// A sync through a later descriptor can miss a writeback error, and NFS may report one only at close.
#pragma once

#include <cstddef>
#include <cstdio>
#include <deque>
#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/io/store/file.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The files are all written before any is synced, so that they share the wait for the disk.
class file_batch {
 public:
  /// Always a new file, so that nothing is written through a link. It stays open until the next call.
  [[nodiscard]] const open_file& create_file(const std::filesystem::path& path) {
    if (!open_files_.empty()) open_files_.back().start_writeback();
    remove_file(path);
    return open(path, O_WRONLY | O_CREAT | O_EXCL);
  }

  /// A file that `rename_files` moves to `path`.
  [[nodiscard]] const open_file& create_replacement(const std::filesystem::path& path) {
    return create_file(renames_.emplace_back(path.string() + ".new", path).first);
  }

  /// Includes the directory's entries in the next sync.
  void add_directory(const std::filesystem::path& path) { open(path, O_RDONLY); }

  void sync_and_close() {
    for (; !open_files_.empty(); open_files_.pop_front()) {
      // Flushing the drive's cache is slow, and covers every earlier file.
      open_files_.front().sync(open_files_.size() == 1 ? full_sync_command : std::nullopt);
      open_files_.front().close();
    }
  }

  /// Each replacement is atomic.
  void rename_files() {
    sync_and_close();
    for (const auto& [temporary_path, path] : std::exchange(renames_, {})) {
      if (std::rename(temporary_path.c_str(), path.c_str()) != 0) throw_file_error("replace", path);
    }
  }

 private:
  static constexpr std::size_t max_open_files = 32;  // three batches stay below macOS's limit of 256

  const open_file& open(const std::filesystem::path& path, int flags) {
    if (open_files_.size() == max_open_files) sync_and_close();
    return open_files_.emplace_back(path, flags);
  }

  std::deque<open_file> open_files_;
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> renames_;
};

inline void sync_directory(const std::filesystem::path& path) {
  file_batch batch;
  batch.add_directory(path);
  batch.sync_and_close();
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
