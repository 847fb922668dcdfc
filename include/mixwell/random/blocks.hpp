// Variates of one law, made a block at a time at full vector width, from a place that can be returned to.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/random/variates.hpp>
#include <mixwell/random/xoshiro.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// With several lanes, each has a generator. A single lane has `narrow_width` of them and reads them in turn,
/// so it too gets its numbers at vector speed. Nothing is seeded or made until the first block is asked for.
/// Width and law are run-time values, so that this is compiled once.
class variate_blocks {
 public:
  using generator = xoshiro<variate_lanes>;
  static constexpr std::size_t rows = 32;

  /// Fills `rows` rows, `stride` apart, and moves `from` on.
  using filler = void (*)(generator& from, variate_lanes* to, std::size_t stride);

  template <class Law>
  [[gnu::flatten]] static void fill_by(generator& from, variate_lanes* to, std::size_t stride) {
    generator local = from;
    for (std::size_t row = 0; row < rows; row += Law::rows) Law::draw(local, to + (row * stride), stride);
    from = local;
  }

  /// Lane i belongs to chain `first_chain + i`.
  variate_blocks(std::uint64_t key, std::uint64_t first_chain, std::size_t width)
      : key_(key), first_chain_(first_chain), width_(width) {}

  /// The blocks made so far.
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] const double* data() const { return reinterpret_cast<const double*>(block_.data()); }

  [[gnu::noinline]] void make_next(filler fill) {
    if (count_ == 0) seed();
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      group& own = groups_[i];
      if (count_ == marked_count_) own.marked = own.current;
      own.current = own.next;
      fill(own.next, &block_[i], groups_.size());
    }
    ++count_;
  }

  /// Makes the present block the earliest that `seek` can return to.
  void mark() { marked_count_ = count_; }

  [[gnu::noinline]] void seek(std::uint64_t wanted, filler fill) {
    if (wanted < count_) {
      count_ = marked_count_ == 0 ? 0 : marked_count_ - 1;
      for (group& own : groups_) own.next = own.marked;
    }
    while (count_ < wanted) make_next(fill);
  }

  void serialize(auto& archive, filler fill) {
    archive(key_, first_chain_, count_);
    if (count_ == 0) return;
    if (archive.loading()) seed();
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      archive(groups_[i].current);
      groups_[i].next = groups_[i].current;
      fill(groups_[i].next, &block_[i], groups_.size());
    }
  }

 private:
  /// `narrow_width` generators, as they stood before this block, the next, and the one that holds the mark.
  struct group {
    generator current, next, marked;
  };

  [[gnu::noinline]] void seed() {
    groups_ = heap_array<group>(std::max<std::size_t>(1, width_ / narrow_width));
    block_ = heap_array<variate_lanes>(rows * groups_.size());
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const std::uint64_t key = width_ == 1 ? subkey(key_, first_chain_) : key_;
      const std::uint64_t first = width_ == 1 ? 0 : first_chain_ + (i * narrow_width);
      groups_[i].next = generator::seeded([&](std::size_t lane) { return subkey(key, first + lane); });
    }
  }

  heap_array<variate_lanes> block_;
  heap_array<group> groups_;
  std::uint64_t key_, first_chain_;
  std::size_t width_;
  std::uint64_t count_ = 0, marked_count_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
