// The memory that holds one pack's draws.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/system.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Rows of draws as the lanes give them: by draw, then quantity, then chain. Rows are never moved or changed
/// once written, so fits and copies of the chains share them.
class draw_rows {
 public:
  draw_rows(std::size_t quantities, std::size_t chains) : quantities_(quantities), chains_(chains) {}
  // A copy must not write into the room that the original has left.
  draw_rows(const draw_rows& other)
      : segments_(other.segments_), quantities_(other.quantities_), chains_(other.chains_) {}
  draw_rows(draw_rows&&) noexcept = default;
  draw_rows& operator=(const draw_rows& other) { return *this = draw_rows(other); }
  draw_rows& operator=(draw_rows&&) noexcept = default;
  ~draw_rows() = default;

  [[nodiscard]] std::size_t chains() const { return chains_; }
  [[nodiscard]] std::size_t row_size() const { return quantities_ * chains_; }
  [[nodiscard]] std::size_t size() const {
    return segments_.empty() ? 0 : segments_.back().first + segments_.back().rows;
  }

  /// Makes sure that `rows` more lie end to end, with slack after them for one whole pack of lanes.
  void reserve(std::size_t rows) {
    if (rows <= room_) return;
    const std::size_t room = std::max(rows, std::min<std::size_t>(size(), 4096));
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): see `segment`
    segments_.push_back({std::shared_ptr<double[]>(new double[(room * row_size()) + wide_width]), size(), 0});
    prefer_huge_pages(segments_.back().values.get(), room * row_size() * sizeof(double));
    room_ = room;
  }

  [[nodiscard]] double* append() {
    --room_;
    segment& last = segments_.back();
    return last.values.get() + (last.rows++ * row_size());
  }

  /// Row `index`, which is in the last segment, and at most one past the end.
  [[nodiscard]] double* row(std::size_t index) {
    return index == size() ? append()
                           : segments_.back().values.get() + ((index - segments_.back().first) * row_size());
  }

  [[nodiscard]] const double* written(std::size_t index) const {
    const auto begins_later = [](std::size_t at, const segment& each) { return at < each.first; };
    const segment& owner =
        std::upper_bound(segments_.data(), segments_.data() + segments_.size(), index, begins_later)[-1];
    return owner.values.get() + ((index - owner.first) * row_size());
  }

  /// Writes one quantity into `chains()` consecutive columns, each `size()` long.
  void copy_out(std::size_t quantity, double* columns) const {
    const std::size_t length = size();
    constexpr std::size_t stretch = 128;  // rows that stay in the cache while each chain takes its values
    for (const segment& each : segments_) {
      for (std::size_t begin = 0; begin < each.rows; begin += stretch) {
        for (std::size_t chain = 0; chain < chains_; ++chain) {
          const double* const from = each.values.get() + (quantity * chains_) + chain;
          double* const to = columns + (chain * length) + each.first;
          for (std::size_t i = begin; i < std::min(begin + stretch, each.rows); ++i)
            to[i] = from[i * row_size()];
        }
      }
    }
  }

  void serialize(auto& archive) {
    const std::size_t rows = archive.count(size() * row_size()) / std::max<std::size_t>(1, row_size());
    if (archive.loading()) {
      *this = draw_rows(quantities_, chains_);
      reserve(rows);
      for (std::size_t i = 0; i < rows; ++i) static_cast<void>(append());
    }
    for (const segment& each : segments_) archive.block(each.values.get(), each.rows * row_size());
  }

 private:
  struct segment {
    std::shared_ptr<double[]> values;  // NOLINT(modernize-avoid-c-arrays): a vector would write it twice
    std::size_t first, rows;
  };

  std::vector<segment> segments_;
  std::size_t quantities_, chains_, room_ = 0;
};

/// One quantity of all packs: a row per draw and a column per chain.
[[nodiscard]] inline Eigen::MatrixXd column_of(const std::vector<draw_rows>& packs, std::size_t quantity,
                                               std::size_t chains) {
  Eigen::MatrixXd columns(packs[0].size(), chains);
  double* to = columns.data();
  for (const draw_rows& pack : packs)
    pack.copy_out(quantity, std::exchange(to, to + (pack.size() * pack.chains())));
  return columns;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
