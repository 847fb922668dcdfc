// Reads the draws of one save. Full chunks never change, so they stay on disk until they are wanted.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include <Eigen/Core>

#include <mixwell/io/store/chunk_files.hpp>
#include <mixwell/io/store/file.hpp>
#include <mixwell/io/store/manifest.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

class store_reader {
 public:
  /// `tail` holds the draws after the last full chunk.
  store_reader(std::filesystem::path directory, manifest run, row_block tail)
      : directory_(std::move(directory)), run_(std::move(run)), tail_(std::move(tail)) {}

  /// Checks that every chunk is there, with its size. A small store has every checksum checked now, and a
  /// large one as it is read.
  store_reader(std::filesystem::path directory, manifest run)
      : directory_(std::move(directory)), run_(std::move(run)) {
    const double values = static_cast<double>(run_.chains() * run_.quantities()) * run_.record.draws;
    for_each_block([&](const stored_array& array, std::size_t block) {
      if (block == 0 || !array.sharded) check_files(array, block, values <= values_checked_at_once);
      if (values <= values_checked_at_once) read_full_chunks(array, block, [](auto&&...) {});
    });
    read_tail();
  }

  [[nodiscard]] const manifest& run() const { return run_; }
  [[nodiscard]] const row_block& tail() const { return tail_; }

  /// A row per draw and a column per chain. The columns that follow it in its chunks are kept for the next
  /// calls, as far as they fit.
  [[nodiscard]] Eigen::MatrixXd column(std::size_t wanted) const {
    const std::lock_guard lock(mutex_);
    if (!read_ahead_.contains(wanted)) read_ahead_ = read_columns(wanted);
    return std::move(read_ahead_.extract(wanted).mapped());
  }

  /// The last `count` rows of a quantity's `column`, from only the chunks that hold them.
  [[nodiscard]] Eigen::MatrixXd latest(std::size_t wanted, std::int64_t count) const {
    const stored_array& array = array_of(wanted);
    const std::size_t block = array.block_of(wanted);
    const chunk_codec codec = run_.codec(array, block);
    const auto element = std::ranges::find(codec.columns(), wanted) - codec.columns().begin();
    Eigen::MatrixXd values(count, run_.chains());
    std::vector<std::byte> bytes;
    for (std::int64_t i = 0; i < count; ++i) {
      const auto [chunk, draw] = std::div(run_.record.draws - count + i, run_.draws_per_chunk);
      const bool on_disk = chunk < run_.full_chunks();
      if (on_disk && (i == 0 || draw == 0)) read_chunk(array, chunk, block, bytes);
      for (std::size_t chain = 0; chain < run_.chains(); ++chain)
        values(i, chain) =
            on_disk ? codec.value(bytes, chain, draw, element) : tail_.row(chain, draw)[wanted];
    }
    return values;
  }

 private:
  static constexpr double values_checked_at_once = 1 << 25;
  static constexpr double values_read_ahead = 1 << 23;

  void for_each_block(const auto& visit) const {
    for (const stored_array& array : run_.arrays) {
      for (std::size_t block = 0; block < array.blocks(); ++block) visit(array, block);
    }
  }

  void check_files(const stored_array& array, std::size_t block, bool checks_shard_index) const {
    const chunk_file_layout layout(run_, array);
    for (std::int64_t chunk = array.first_chunk; chunk * run_.draws_per_chunk < run_.record.draws; ++chunk) {
      const std::filesystem::path path = directory_ / array.chunk_key(chunk, block);
      const open_file file(path, O_RDONLY);
      file.require_size(layout.get_file_size());
      if (!checks_shard_index) continue;
      std::vector<std::byte> index(layout.get_file_size() - layout.get_index_offset());
      file.read(index, layout.get_index_offset());
      if (index != layout.encode_index()) damaged(path, "has a wrong shard index");
    }
  }

  /// Returns the chunk's checksum.
  std::uint32_t read_chunk(const stored_array& array, std::int64_t chunk, std::size_t block,
                           std::vector<std::byte>& bytes) const {
    const chunk_file_layout layout(run_, array);
    return read_sealed(directory_ / array.chunk_key(chunk, block), layout.get_chunk_size(), bytes,
                       layout.get_chunk_offset(block), layout.get_file_size());
  }

  void read_full_chunks(const stored_array& array, std::size_t block, const auto& visit) const {
    std::vector<std::byte> bytes;
    std::uint32_t sum = 0;
    for (std::int64_t chunk = array.first_chunk; chunk < run_.full_chunks(); ++chunk) {
      sum = followed_by(sum, read_chunk(array, chunk, block, bytes));
      visit(chunk * run_.draws_per_chunk, bytes);
    }
    if (sum != array.full_sums[block])
      damaged(directory_ / array.key(), "has a chunk from another run or save");
  }

  // A writer may have added to these chunks since the save, so they are cut back before they are compared.
  void read_tail() {
    const std::size_t filled = run_.tail();
    if (filled == 0) return;
    tail_ = row_block(run_.chains(), filled, run_.columns());
    for (std::size_t chain = 0; chain < run_.chains(); ++chain) {
      std::fill_n(tail_.row(chain, 0), filled * run_.columns(), not_a_number);
      for (std::size_t draw = 0; draw < filled; ++draw) {
        double* const statistics = tail_.row(chain, draw) + run_.quantities();
        statistics[diverging_statistic] = statistics[max_depth_statistic] = 0;
      }
    }
    std::vector<std::byte> bytes;
    for_each_block([&](const stored_array& array, std::size_t block) {
      const chunk_codec codec = run_.codec(array, block);
      const std::filesystem::path path = directory_ / array.chunk_key(run_.full_chunks(), block);
      read_chunk(array, run_.full_chunks(), block, bytes);
      codec.decode(bytes, filled, tail_);
      if (codec.encode(tail_, filled, bytes) != array.tail_sums[block])
        damaged(path, "is from another run or save");
    });
  }

  [[nodiscard]] const stored_array& array_of(std::size_t column) const {
    const auto offset = [](const stored_array& array) { return array.declared.offset; };
    if (column >= run_.quantities())
      return *std::ranges::find(run_.arrays.rbegin(), run_.arrays.rend(), column, offset);
    const auto variables = std::span(run_.arrays).first(run_.record.shape.quantities->variables().size());
    return *(std::ranges::upper_bound(variables, column, {}, offset) - 1);
  }

  [[nodiscard]] std::map<std::size_t, Eigen::MatrixXd> read_columns(std::size_t first) const {
    const stored_array& array = array_of(first);
    const std::size_t block = array.block_of(first);
    const chunk_codec codec = run_.codec(array, block);
    const double values = static_cast<double>(run_.chains()) * run_.record.draws;
    require_memory(values * sizeof(double), "the draws of one quantity", "read the store with ArviZ");
    std::map<std::size_t, Eigen::MatrixXd> columns;
    std::vector<std::pair<std::size_t, double*>> elements;
    for (std::size_t element = 0; element < codec.columns().size(); ++element) {
      const std::size_t column = codec.columns()[element];
      if (column == stored_array::beyond || column < first || (column - first) * values > values_read_ahead)
        continue;
      Eigen::MatrixXd& draws = columns[column] = Eigen::MatrixXd(run_.record.draws, run_.chains());
      elements.emplace_back(element, draws.data());
      for (std::size_t chain = 0; chain < run_.chains(); ++chain) {
        double* const to = draws.data() + (chain * run_.record.draws);
        std::fill_n(to, array.first_chunk * run_.draws_per_chunk, array.fill());
        for (std::size_t draw = 0; draw < run_.tail(); ++draw)
          to[run_.record.draws - run_.tail() + draw] = tail_.row(chain, draw)[column];
      }
    }
    read_full_chunks(array, block, [&](std::int64_t first_draw, const std::vector<std::byte>& bytes) {
      for (std::size_t chain = 0; chain < run_.chains(); ++chain) {
        for (const auto& [element, draws] : elements) {
          double* const to = draws + (chain * run_.record.draws) + first_draw;
          for (std::int64_t draw = 0; draw < run_.draws_per_chunk; ++draw)
            to[draw] = codec.value(bytes, chain, draw, element);
        }
      }
    });
    return columns;
  }

  std::filesystem::path directory_;
  manifest run_;
  row_block tail_;
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, Eigen::MatrixXd> read_ahead_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
