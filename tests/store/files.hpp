// Scratch directories, and the edits that tests make to stores.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <string>

#include <mixwell/io/store/zarr.hpp>

namespace mixwell::test {

class scratch_directory {
 public:
  /// In memory if the system allows, where thousands of saves wait for no disk, unless TMPDIR names a place.
  scratch_directory() {
    const bool in_memory = std::getenv("TMPDIR") == nullptr && access("/dev/shm", W_OK) == 0;
    std::string name = (in_memory ? "/dev/shm" : std::filesystem::temp_directory_path()) / "mixwell-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    path_ = name;
  }
  scratch_directory(const scratch_directory&) = delete;
  scratch_directory& operator=(const scratch_directory&) = delete;
  ~scratch_directory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

inline std::string contents(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

inline void put(const std::filesystem::path& path, const std::string& bytes) {
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
}

/// Each file's contents, by its path from `directory`.
inline std::map<std::string, std::string> files_in(const std::filesystem::path& directory) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(directory)] = contents(entry.path());
  }
  return files;
}

inline detail::json manifest_in(const std::filesystem::path& store) {
  const auto root = detail::json::parse(contents(store / "zarr.json"));
  return detail::json::parse(root["attributes"]["mixwell_run"].get<std::string>());
}

/// With a right checksum, as another program or release might write it.
inline void put_manifest(const std::filesystem::path& store, const std::string& text) {
  put(store / "zarr.json", detail::root_text(text, detail::json::object()));
}

inline std::filesystem::path format_1() { return std::filesystem::path(__FILE__).parent_path() / "format_1"; }

}  // namespace mixwell::test
