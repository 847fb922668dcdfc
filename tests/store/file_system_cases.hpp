// The store's files: their number and names, and what happens when the file system fails or lacks a feature.
// Part of store_test.cpp, so that the store is compiled once.
#pragma once

#include <algorithm>
#include <chrono>
#include <clocale>
#include <cstring>
#include <cwctype>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "store/files.hpp"
#include "store/uniform_run.hpp"
#include "support/catch.hpp"

#ifdef __linux__
#include "store/system_call_mock.hpp"
#endif

namespace mixwell::test {

namespace mw = mixwell;
namespace fs = std::filesystem;

inline bool is_prefix(const mw::fit<mw::store>& prefix, const mw::fit<mw::store>& whole) {
  for (std::size_t i = 0; i < whole.quantities().size(); ++i) {
    const Eigen::MatrixXd expected = whole.get<mw::store>().draws(i);
    const Eigen::MatrixXd actual = prefix.get<mw::store>().draws(i);
    if (actual.rows() > expected.rows() || actual != expected.topRows(actual.rows())) return false;
  }
  return true;
}

inline bool is_in_range(const mw::fit<mw::store>& fit, std::size_t scalar) {
  return (fit.get<mw::store>().draws(scalar).array().floor() == static_cast<double>(scalar)).all();
}

inline std::size_t count_files(const fs::path& directory) {
  return std::ranges::count_if(fs::recursive_directory_iterator(directory),
                               [](const fs::directory_entry& entry) { return entry.is_regular_file(); });
}

TEST_CASE("100,000 scalars take no more files than 33") {
  const scratch_directory directory;
  static_cast<void>(uniform_run{.row_count = 1000, .column_count = 100}.run(directory / "wide", 5));
  static_cast<void>(uniform_run{}.run(directory / "narrow", 5));
  CHECK(count_files(directory / "wide") == count_files(directory / "narrow"));
  CHECK(count_files(directory / "wide/posterior/x") == 4);
  const auto loaded = mw::load(directory / "wide");
  for (const std::size_t scalar : {0, 1, 32, 33, 1000, 1001, 54'321, 100'000})
    CHECK(is_in_range(loaded, scalar));
}

TEST_CASE("a shard's index lists its chunks with the last axis fastest, and damage to a shard is detected") {
  const scratch_directory directory;
  static_cast<void>(uniform_run{.row_count = 40, .column_count = 3}.run(directory / "a", 3));
  const fs::path path = directory / "a/posterior/x/c.0.0.0.0";
  const std::string shard = contents(path);
  // Six chunks of 2 draws x 20 rows x 1 column, and their offsets and sizes.
  std::array<std::uint64_t, 12> index{};
  REQUIRE(shard.size() == (6 * 324) + sizeof(index) + 4);
  std::memcpy(index.data(), &shard[6 * 324], sizeof(index));
  std::vector<int> first_scalars;
  for (std::size_t entry = 0; entry < 6; ++entry) {
    double value = 0;
    std::memcpy(&value, &shard.at(index[2 * entry]), sizeof(value));
    first_scalars.push_back(static_cast<int>(value));
    CHECK(index[(2 * entry) + 1] == 324);
  }
  CHECK(first_scalars == std::vector{1, 41, 81, 21, 61, 101});

  for (std::size_t offset = 0; offset < shard.size(); offset += 17) {
    std::string damaged = shard;
    damaged[offset] ^= 1;
    put(path, damaged);
    CHECK_THROWS_WITH(mw::load(directory / "a"), mentions(path));
  }
}

// Release 0.1.0 wrote format_1_blocks, by uniform_run{}.run(path, 3).
TEST_CASE("a store of format 1 with a file for each block opens and continues") {
  const scratch_directory directory;
  const fs::path original = format_1().parent_path() / "format_1_blocks";
  fs::copy(original, directory / "a", fs::copy_options::recursive);
  const auto old = mw::load(original);
  REQUIRE(old.record().draws == 3);
  const auto continued = uniform_run{}.run(directory / "a", 6);
  CHECK_THAT(mw::detail::message(continued.summary()),
             mentions("first 3 draws were not checked") && mentions("another release"));
  static_cast<void>(uniform_run{}.run(directory / "a", 9));
  const auto loaded = mw::load(directory / "a");
  CHECK((loaded.record().draws == 9 && is_prefix(old, loaded) && is_prefix(continued, loaded)));
  CHECK(loaded.get<mw::store>().segments().size() == 2);
  for (std::size_t scalar = 0; scalar < 34; ++scalar) CHECK(is_in_range(loaded, scalar));
  // The old draws have no such value, and false would be wrong for some of them.
  CHECK(loaded.get<mw::store>().statistics().back() == "energy");
}

TEST_CASE("reached_max_treedepth is stored as a bool") {
  const scratch_directory directory;
  static_cast<void>(uniform_run{}.run(directory / "a", 7, 3));
  static_cast<void>(uniform_run{}.run(directory / "a", 21, 3));
  const auto loaded = mw::load(directory / "a");
  const Eigen::MatrixXd expected = (loaded.draws("a").array() > 0.5).cast<double>();
  CHECK(loaded.get<mw::store>().statistic("reached_max_treedepth") == expected);
  CHECK_THAT(contents(directory / "a/sample_stats/reached_max_treedepth/zarr.json"),
             mentions(R"("data_type":"bool")"));
}

TEST_CASE("names that differ only in case get different directories, in any script") {
  const scratch_directory directory;
  const auto fit = uniform_run{.names = {"σ", "Σ"}}.run(directory / "a", 3);
  CHECK((fs::exists(directory / "a/posterior/σ") && fs::exists(directory / "a/posterior/Σ_2")));
  CHECK(mw::load(directory / "a").draws("Σ[2,1]") == fit.get<mw::store>().draws(2));
  using mw::detail::node_names;
  CHECK(node_names({{"Größe"}, {"grÖße"}, {"ς"}, {"Σ"}, {"Жук"}, {"жук"}, {"θ"}, {"φ"}, {"é"}, {"e"}}) ==
        std::vector<std::string>{"Größe", "grÖße_2", "ς", "Σ_3", "Жук", "жук_4", "θ", "φ", "é", "e"});
  CHECK(node_names({{"Σ", {2}}, {"σ_dim_0"}})[1] == "σ_dim_0_2");
}

#ifdef __linux__
TEST_CASE("case folding agrees with the C library") {
  const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  REQUIRE(unicode != nullptr);
  int mismatch_count = 0;
  // Later scripts and letters depend on the C library's version of Unicode.
  for (char32_t c = 0; c < 0x19B; ++c) {
    for (const char32_t first : {0x0, 0x370, 0x1E00, 0x1F00, 0x10400}) {
      const char32_t code_point = first + c;
      const auto expected = static_cast<char32_t>(towlower_l(towupper_l(code_point, unicode), unicode));
      mismatch_count += mw::detail::fold_case(code_point) == mw::detail::fold_case(expected) ? 0 : 1;
    }
  }
  freelocale(unicode);
  CHECK(mismatch_count == 0);
}

TEST_CASE("two names that the file system takes for one are refused before any draw") {
  const scratch_directory directory;
  system_call_mock mock;
  mock.existing_directory_suffix = "/ss";
  CHECK_THROWS_WITH((uniform_run{.names = {"ß", "ss"}}.run(directory / "a", 3)),
                    mentions("does not distinguish 'posterior/ss'"));
  CHECK(uniform_run{}.run(directory / "a", 3).record().draws == 3);
}

TEST_CASE("a failure of any one system call is reported, and the last save survives") {
  const scratch_directory directory;
  const uniform_run model{.settings = {.save_every = std::chrono::hours(1), .draws_per_chunk = 2}};
  const auto expected = model.run(directory / "expected", 7);
  static_cast<void>(model.run(directory / "saved", 3));
  const fs::path path = directory / "parent/run";
  std::set<std::string> failed_functions;
  for (const bool has_save : {false, true}) {
    for (int call_index = 0;; ++call_index) {
      fs::remove_all(path.parent_path());
      if (has_save) {
        fs::create_directory(path.parent_path());
        fs::copy(directory / "saved", path, fs::copy_options::recursive);
      }
      std::string error_message;
      const char* failed_function = nullptr;
      {
        system_call_mock mock;
        mock.failing_call_index = call_index;
        try {
          static_cast<void>(model.run(path, has_save ? 7 : 1));
        } catch (const mw::store_error& error) {
          error_message = error.what();
        }
        failed_function = mock.failed_function;
      }
      if (failed_function == nullptr) break;
      failed_functions.insert(failed_function);
      CAPTURE(has_save, call_index, failed_function);
      REQUIRE_THAT(error_message, mentions("cannot ") && mentions((directory / "").parent_path()));
      if (has_save) {
        const auto loaded = mw::load(path);
        REQUIRE((loaded.record().draws >= 3 && is_prefix(loaded, expected)));
      }
      static_cast<void>(model.run(path, 7));
      REQUIRE(is_prefix(expected, mw::load(path)));
    }
  }
  CHECK(failed_functions == std::set<std::string>{"close", "fsync", "mkdir", "open", "rename",
                                                  "sync_file_range", "unlink", "write"});
}

TEST_CASE("every file is synced through the descriptor that wrote it, and short writes are completed") {
  const scratch_directory directory;
  const auto expected = uniform_run{}.run(directory / "expected", 7);
  system_call_mock mock;
  mock.max_write_bytes = 7;
  static_cast<void>(uniform_run{}.run(directory / "a", 7));
  CHECK((mock.sync_count > 0 && mock.unsynced_close_count == 0));
  CHECK(is_prefix(expected, mw::load(directory / "a")));
}

TEST_CASE("F_FULLFSYNC replaces fsync unless the file system lacks it") {
  const scratch_directory directory;
  const mw::detail::open_file file(directory / "file", O_WRONLY | O_CREAT);
  system_call_mock mock;
  file.sync(system_call_mock::full_sync_command);
  CHECK(mock.sync_count == 0);
  mock.full_sync_error = ENOTSUP;
  file.sync(system_call_mock::full_sync_command);
  CHECK(mock.sync_count == 1);
  mock.full_sync_error = EIO;
  CHECK_THROWS_WITH(file.sync(system_call_mock::full_sync_command), mentions("cannot flush"));
}

TEST_CASE("a store works without flock, and still refuses a second writer") {
  const scratch_directory directory;
  const auto expected = uniform_run{}.run(directory / "expected", 7);
  system_call_mock mock;
  std::int64_t draws = 0;
  for (const int error_number : {ENOSYS, ENOLCK, EOPNOTSUPP}) {
    mock.flock_error = error_number;
    CHECK(is_prefix(uniform_run{}.run(directory / "a", draws += 2), expected));
    CHECK(!fs::exists(directory / "a/mixwell.lease"));
  }
  const mw::detail::store_directory first_writer(directory / "a");
  CHECK_THROWS_WITH(uniform_run{}.run(directory / "a", 7), mentions("another run is writing"));
}

TEST_CASE("a writer that has lost its lease changes nothing") {
  const scratch_directory directory;
  system_call_mock mock;
  mock.flock_error = ENOSYS;
  static_cast<void>(uniform_run{}.run(directory / "a", 3));
  auto expected_files = files_in(directory / "a");
  const std::string& new_owner = expected_files["mixwell.lease"] = "another process";
  const auto take_over = [&] {
    if (contents(directory / "a/mixwell.lease") != new_owner) put(directory / "a/mixwell.lease", new_owner);
  };
  CHECK_THROWS_WITH(uniform_run{.on_step = take_over}.run(directory / "a", 9),
                    mentions("another run is writing"));
  CHECK(files_in(directory / "a") == expected_files);
}
#endif

TEST_CASE("the lease of a killed writer expires") {
  const scratch_directory directory;
  put(directory / "lease", "");
  const mw::detail::file_lease lease(directory / "lease", std::chrono::milliseconds(40));
  CHECK(lease.is_owner());
}

}  // namespace mixwell::test
