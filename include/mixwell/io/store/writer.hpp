// Streams draws to a store. The chains fill one block of rows while other threads write the two before.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <future>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/core/dynamics.hpp>
#include <mixwell/io/store/commit.hpp>
#include <mixwell/io/store/reader.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// It changes no file until a chunk fills or `save` is called, and none at all unless its rank leads.
class store_writer {
 public:
  /// `tail` holds the draws of `run` after its last full chunk.
  store_writer(const store_directory& directory, manifest run, const row_block& tail)
      : directory_(&directory),
        run_(std::move(run)),
        room_(run_.draws_per_chunk),
        saved_(run_.record.draws),
        chunk_(run_.full_chunks()),
        filling_(run_.chains(), room_, run_.columns()) {
    for (job& each : jobs_) {
      if (writes()) each.rows = row_block(run_.chains(), room_, run_.columns());
    }
    if (run_.tail() > 0) filling_.copy_from(tail, run_.chains(), run_.tail());
  }

  [[nodiscard]] std::int64_t saved_draws() const { return saved_; }

  [[nodiscard]] std::size_t columns() const { return filling_.columns(); }

  /// These two are for the chains' threads, during a stretch.
  [[nodiscard]] double* row(std::size_t chain, std::int64_t draw) const {
    return filling_.row(chain, static_cast<std::size_t>(draw - (chunk_ * room_)));
  }
  void saw_gradient_statistics() { gradient_statistics_.store(true, std::memory_order_relaxed); }

  /// With `draws` taken so far, returns how many more there is room for.
  std::int64_t make_room(std::int64_t draws) {
    if (draws == (chunk_ + 1) * room_) {
      add_statistics();
      if (writes()) hand_over();
      ++chunk_;
    }
    return ((chunk_ + 1) * room_) - draws;
  }

  /// Waits for the other threads, and throws what they threw.
  [[nodiscard]] manifest& run() {
    for (std::size_t i = 0; i < jobs_.size(); ++i) finish(job_of(chunk_ + static_cast<std::int64_t>(i)));
    return run_;
  }

  /// The first `draws`, which are all so far, saved or not.
  [[nodiscard]] std::shared_ptr<const store_reader> snapshot(std::int64_t draws) {
    settle(draws);
    directory_->ranks().follow_leader(*this);
    row_block tail(run_.chains(), run_.tail(), run_.columns());
    tail.copy_from(filling_, run_.chains(), run_.tail());
    return std::make_shared<const store_reader>(directory_->path(), run_, std::move(tail));
  }

  /// What the other ranks lack, to read the full chunks.
  void serialize(archive& archive) {
    for (stored_array& array : run_.arrays) archive(array.full_sums);
  }

  /// For the leader alone.
  void save(const run_record& record, resume_contents contents) {
    settle(record.draws);
    run_.record = record;
    drop_large_metric(run_.record.found);
    if (run_.saves == 0) lay_out(*directory_, run_);
    if (run_.tail() > 0 && record.draws > saved_) {
      const checksums sums =
          write_chunks(filling_, chunk_, static_cast<std::int64_t>(run_.tail()), jobs_[0].bytes);
      for (std::size_t i = 0; i < sums.size(); ++i) run_.arrays[i].tail_sums = sums[i];
    }
    commit(*directory_, run_, std::move(contents));
    saved_ = record.draws;
  }

 private:
  using checksums = std::vector<std::vector<std::uint32_t>>;  // by array, and then by block

  struct job {
    row_block rows;
    std::vector<std::byte> bytes;
    std::future<checksums> sums;  // last, so that its thread ends before the rest goes
  };

  [[nodiscard]] bool writes() const { return directory_->ranks().leads(); }

  /// As text it would outweigh the draws. A run that goes on has it from `resume/`.
  static void drop_large_metric(findings& found) {
    constexpr std::size_t most = 1 << 18;
    if (!found.dynamics) return;
    const metric_factor& metric = found.dynamics->tuning.metric;
    if (metric.size() + metric.directions.size() + metric.triangle.size() <= most) return;
    const auto lighter = std::make_shared<dynamics_report>(*found.dynamics);
    lighter->tuning.metric = {};
    found.dynamics = lighter;
  }

  void hand_over() {
    job& next = job_of(chunk_);
    finish(next);
    std::swap(filling_, next.rows);
    next.sums = std::async(std::launch::async, [this, &next, chunk = chunk_] {
      return write_chunks(next.rows, chunk, room_, next.bytes);
    });
  }

  [[nodiscard]] job& job_of(std::int64_t chunk) {
    return jobs_[static_cast<std::size_t>(chunk) % jobs_.size()];
  }

  /// Jobs must be finished in the order of their chunks.
  void finish(job& done) {
    if (!done.sums.valid()) return;
    const checksums sums = done.sums.get();
    for (std::size_t i = 0; i < sums.size(); ++i) {
      std::vector<std::uint32_t>& full = run_.arrays[i].full_sums;
      std::ranges::transform(full, sums[i], full.begin(), followed_by);
    }
  }

  void settle(std::int64_t draws) {
    make_room(draws);
    add_statistics();
    run().record.draws = draws;
  }

  // Whether a kernel has them shows only once it has taken a step.
  void add_statistics() {
    const std::size_t quantities = run_.quantities();
    if (!gradient_statistics_ || run_.arrays.back().declared.offset >= quantities + first_gradient_statistic)
      return;
    for (std::size_t i = first_gradient_statistic; i < stored_statistic_names.size(); ++i) {
      run().arrays.push_back(statistic_array(i, quantities, chunk_));
      if (writes()) make_directory(directory_->path() / run_.arrays.back().key());
    }
  }

  // A chunk that a save refers to is replaced at a stroke. One beyond the last save has no readers.
  checksums write_chunks(const row_block& rows, std::int64_t chunk, std::int64_t filled,
                         std::vector<std::byte>& bytes) const {
    const std::filesystem::path& root = directory_->path();
    file_batch files;
    checksums sums;
    for (const stored_array& array : run_.arrays) {
      sums.emplace_back(array.blocks());
      if (array.blocks() == 0) continue;
      const chunk_file_layout layout(run_, array);
      for (std::size_t block = 0; block < array.blocks();) {
        directory_->require_ownership();
        const std::filesystem::path path = root / array.chunk_key(chunk, block);
        const open_file& file = filled < room_ || chunk * room_ < saved_ ? files.create_replacement(path)
                                                                         : files.create_file(path);
        for (const std::size_t end = block + layout.get_blocks_per_file(); block < end; ++block) {
          sums.back()[block] = run_.codec(array, block).encode(rows, static_cast<std::size_t>(filled), bytes);
          file.write(bytes);
        }
        file.write(layout.encode_index());
      }
    }
    files.sync_and_close();
    directory_->require_ownership();
    files.rename_files();
    return sums;
  }

  const store_directory* directory_;
  manifest run_;
  std::int64_t room_, saved_;
  std::int64_t chunk_;  // the one being filled
  row_block filling_;
  std::atomic<bool> gradient_statistics_ = false;
  std::array<job, 2> jobs_;  // last, so that their threads end before anything they use
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
