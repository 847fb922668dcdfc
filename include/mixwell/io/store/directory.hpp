// A writer's claim on a directory: that it is a store or empty, and that nobody else writes it.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <thread>

#include <mixwell/core/team.hpp>
#include <mixwell/io/store/file_batch.hpp>
#include <mixwell/io/store/lease.hpp>
#include <mixwell/io/store/zarr.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

class store_directory {
 public:
  /// Only the leader of `ranks` looks at the disk.
  explicit store_directory(const std::filesystem::path& path, team ranks = {})
      : path_(ranks.leads() ? vetted(path) : std::filesystem::absolute(path)), ranks_(ranks) {
    if (!ranks.leads()) return;
    open_file& lock = lock_.emplace(path_ / lock_name, O_RDWR | O_CREAT | O_NOFOLLOW);
    // A writer that has just been killed takes a moment to go.
    lock_status status = lock.try_lock();
    for (int attempt = 0; status == lock_status::busy; ++attempt, status = lock.try_lock()) {
      if (attempt == 50) throw_store_in_use(path_);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    // Another machine may mount the same directory without flock.
    if (status == lock_status::unsupported || std::filesystem::exists(path_ / lease_name))
      lease_.emplace(path_ / lease_name);
  }

  /// Call before each change to a file, since a lease can expire.
  void require_ownership() const {
    if (lease_ && !lease_->is_owner()) throw_store_in_use(path_);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] team ranks() const { return ranks_; }
  [[nodiscard]] bool has_save() const {
    return ranks_.any(ranks_.leads() && std::filesystem::exists(path_ / "zarr.json"));
  }

  /// Between these two the directory has no zarr.json, and only the mark tells it from somebody else's.
  void begin_first_save() const {
    file_batch files;
    static_cast<void>(files.create_file(path_ / unborn_mark));
    files.add_directory(path_);
    files.add_directory(path_ / "..");
    files.sync_and_close();
  }
  void end_first_save() const { remove_file(path_ / unborn_mark); }

 private:
  static constexpr const char* lock_name = "mixwell.lock";
  static constexpr const char* lease_name = "mixwell.lease";
  static constexpr const char* unborn_mark = "mixwell.unsaved";

  static void create_directories_durably(const std::filesystem::path& absolute_path) {
    if (std::filesystem::exists(absolute_path)) return;
    create_directories_durably(absolute_path.parent_path());
    if (make_directory(absolute_path)) sync_directory(absolute_path.parent_path());
  }

  static std::filesystem::path vetted(const std::filesystem::path& path) {
    namespace fs = std::filesystem;
    require(!fs::exists(path) || fs::is_directory(path), path.string(),
            " is a file, and a store is a directory");
    create_directories_durably(fs::absolute(path));
    bool foreign = false;
    for (const fs::directory_entry& entry : fs::directory_iterator(path))
      foreign = foreign || (entry.path().filename() != lock_name && entry.path().filename() != lease_name);
    // In this order, because a first save makes zarr.json and then removes its mark.
    const bool unborn = fs::exists(path / unborn_mark);
    if (fs::exists(path / "zarr.json")) {
      static_cast<void>(read_manifest(path));
    } else {
      require(unborn || !foreign, path.string(),
              " is neither a mixwell store nor empty, and is left as it is");
    }
    return fs::absolute(path);
  }

  std::filesystem::path path_;
  team ranks_;
  std::optional<open_file> lock_;
  std::optional<file_lease> lease_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
