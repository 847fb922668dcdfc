// What a store adds to a run, and how fast it writes. An argument chooses one row. It writes under TMPDIR.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <mixwell/io.hpp>
#include <mixwell/mixwell.hpp>

#include "support/race.hpp"

namespace mw = mixwell;

namespace {

struct narrow_walk : mw::random_walk {
  static constexpr bool narrow_only = true;
};

struct row {
  int dimension;
  int work;  ///< calls of exp and log in the density
  std::int64_t draws;
};

double seconds_of(const auto& work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

/// The disk at its best: one file, written in large pieces that start for the disk at once, and flushed once.
void write_plainly(const std::filesystem::path& path, double bytes) {
  const std::vector<std::byte> piece(1 << 22, std::byte{1});
  mw::detail::open_file file(path, O_WRONLY | O_CREAT);
  for (std::size_t done = 0; static_cast<double>(done) < bytes; done += piece.size()) {
    file.write(piece);
    file.start_writeback();
  }
  file.sync();
  file.close();
}

void measure(const row& given, const std::filesystem::path& folder, mw::bench::table& table) {
  const auto target = mw::density(
      [work = given.work](const auto& x) {
        auto total = -x.squaredNorm() / 2;
        for (int i = 0; i < work; ++i) total -= 1e-9 * log(1 + exp(x[0] + (1e-3 * i)));
        return total;
      },
      mw::real("x", given.dimension));
  const narrow_walk walk{mw::random_walk{{.scale = 2.4 / std::sqrt(given.dimension), .adapt = false}}};
  const mw::options options{.warmup = 0, .draws = given.draws, .seed = 1, .progress = false};
  const double steps = 8.0 * given.draws;
  const double bytes = steps * (given.dimension + 2) * sizeof(double);
  // Each is the best of three, taken in turns.
  double bare = mw::infinity;
  double stored = mw::infinity;
  double plain = mw::infinity;
  for (int round = 0; round < 3; ++round) {
    bare = std::min(bare, seconds_of([&] {
                      mw::sampler{target, walk}.start({.warmup = 0, .seed = 1}).step(given.draws);
                    }));
    stored = std::min(
        stored, seconds_of([&] {
          benchmark::DoNotOptimize(mw::sampler{target, walk, mw::store{folder / "run"}}.run(options).seed());
        }));
    plain = std::min(plain, seconds_of([&] { write_plainly(folder / "plain", bytes); }));
    std::filesystem::remove_all(folder);
    std::filesystem::create_directory(folder);
    mw::detail::sync_directory(folder);
  }
  table.add(
      mw::detail::message("d = ", given.dimension),
      {1e9 * bare / steps, stored, 100 * (stored - bare) / bare, bytes / 1e6 / stored, bytes / 1e6 / plain});
}

}  // namespace

int main(int count, char** arguments) {
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / mw::detail::message("mixwell-", getpid());
  if (!std::filesystem::create_directory(folder)) return 1;
  const std::array<row, 5> rows{
      {{10, 1000, 200'000}, {100, 1000, 150'000}, {1, 0, 2'000'000}, {10, 0, 500'000}, {100, 0, 60'000}}};
  mw::bench::table table("8 chains", {"step, ns", "stored run, s", "added, %", "store, MB/s", "disk, MB/s"});
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (count < 2 || arguments[1] == std::to_string(i + 1)) measure(rows[i], folder, table);
  }
  std::filesystem::remove(folder);
}
