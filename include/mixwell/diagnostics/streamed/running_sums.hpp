// The one accumulator behind moments, batch means, ESS, R-hat and expectations.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <span>

#include <mixwell/diagnostics/streamed/batch_tally.hpp>
#include <mixwell/diagnostics/streamed/thinned_rows.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// How many snapshots of its sums a chain keeps. With half as many, the standard error is too noisy, and its
/// 95% interval covers only 93% of the time.
[[nodiscard]] inline std::size_t snapshots_per_chain(std::size_t chains) {
  return std::max<std::size_t>(64, 1024 / std::bit_floor(chains));
}

/// Sums and sums of squares about each chain's first draw: as accurate as Welford's update, with no division.
/// They are never reset. A batch is the difference of two snapshots, so batches cost nothing per draw and
/// cannot change the sums.
template <lane_number T>
class running_sums {
 public:
  explicit running_sums(std::size_t quantities) : columns_(3 * quantities) {}
  running_sums(const auto& policy, const run_shape& shape, const placement& /*place*/)
      : running_sums(shape.quantities->size()) {
    serve(policy, shape);
  }

  /// Makes this the accumulator of one more policy.
  void serve(const auto& policy, const run_shape& shape) {
    if constexpr (requires { policy.ask(*this, shape); }) policy.ask(*this, shape);
  }

  void keep_snapshots(const run_shape& shape) {
    if (snapshots_.data() == nullptr)
      snapshots_ = {snapshots_per_chain(shape.chains), 2 * size(), shape, "the batches"};
    take_ = &take_due;
  }
  /// Tallies batches of `length` in place 0 or 1.
  void keep_tally(std::size_t place, std::size_t length) {
    tallies_[place] = {length, size()};
    take_ = &take_due;
  }

  [[gnu::always_inline]] void observe(const auto& draw) {
    add<all_together<decltype(draw)>>(draw.kept, draw.values);
  }

  template <bool Together>
  [[gnu::always_inline]] void add(const typename T::mask kept, const std::span<const T> values) {
    if (Together ? count_.lane(0) == due_.lane(0) : any(kept & (count_ == due_))) [[unlikely]] {
      pause(kept, values.data());
    }
    T* const origin = columns_.data();
    T* const sum = origin + values.size();
    T* const squares = sum + values.size();
    count_ += kept;
    for (std::size_t i = 0; i < values.size(); ++i) {
      T change = values[i] - origin[i];
      if constexpr (!Together) change = select(kept, change, 0);
      sum[i] += change;
      squares[i] = fma(change, change, squares[i]);
    }
  }

  [[nodiscard]] std::size_t size() const { return columns_.size() / 3; }
  [[nodiscard]] const T& count() const { return count_; }
  /// The origins, then the sums, then the sums of squares.
  [[nodiscard]] const T* columns() const { return columns_.data(); }
  /// Each row has the sums, then the sums of squares.
  [[nodiscard]] const T* snapshots() const { return snapshots_.data(); }
  [[nodiscard]] const T* tally(std::size_t place) const { return tallies_[place].data(); }

  /// A copy in which the batches that the last draw filled are closed, as the next draw would close them.
  [[nodiscard]] std::shared_ptr<const running_sums> settled() const {
    const auto copy = std::make_shared<running_sums>(*this);
    take_due(*copy, typename T::mask(true));
    return copy;
  }

  void serialize(archive& archive) { archive(count_, due_, columns_, snapshots_, tallies_); }

 private:
  [[gnu::noinline]] void pause(typename T::mask kept, const T* values) {
    if (const auto first = kept & (count_ == 0); any(first)) {
      for (std::size_t i = 0; i < size(); ++i) columns_[i] = select(first, values[i], columns_[i]);
      due_ = select(first, infinity, due_);
    }
    if (take_ != nullptr) take_(*this, kept);
  }

  static void take_due(running_sums& self, typename T::mask lanes) {
    const T* const sums = self.columns() + self.size();
    self.snapshots_.take(lanes, self.count_, sums);
    self.due_ = self.snapshots_.due();
    for (batch_tally<T>& each : self.tallies_) {
      each.take(lanes, self.count_, sums);
      self.due_ = min(self.due_, each.due());
    }
  }

  T count_ = 0, due_ = 0;
  heap_array<T> columns_;
  // A pointer, so that a program with only moments does not compile what it points to.
  void (*take_)(running_sums&, typename T::mask) = nullptr;
  thinned_rows<T> snapshots_;
  std::array<batch_tally<T>, 2> tallies_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
