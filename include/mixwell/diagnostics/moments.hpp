// Means and variances, in memory that does not grow with the run.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <mixwell/diagnostics/stored/statistics.hpp>
#include <mixwell/diagnostics/streamed/running_sums.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// `of(i)` for each i below `size`.
template <class F>
[[nodiscard]] Eigen::VectorXd vector_of(std::size_t size, const F& of) {
  Eigen::VectorXd values(size);
  for (std::size_t i = 0; i < size; ++i) values[static_cast<Eigen::Index>(i)] = of(i);
  return values;
}

/// Over all chains, a value for each quantity. It is NaN while there are too few draws.
class pooled_moments {
 public:
  explicit pooled_moments(std::size_t quantities) : pooled_(quantities) {}

  [[nodiscard]] std::size_t size() const { return pooled_.size(); }
  [[nodiscard]] std::int64_t count() const { return static_cast<std::int64_t>(count_); }
  [[nodiscard]] Eigen::VectorXd mean() const {
    return vector_of(size(), [&](std::size_t i) { return mean_of(i); });
  }
  /// Divides by `count() - 1`.
  [[nodiscard]] Eigen::VectorXd variance() const {
    return vector_of(size(), [&](std::size_t i) { return variance_of(i); });
  }
  [[nodiscard]] Eigen::VectorXd sd() const {
    return vector_of(size(), [&](std::size_t i) { return std::sqrt(variance_of(i)); });
  }

  /// By the formula of Chan, Golub and LeVeque (1979).
  template <class T>
  void merge(const running_sums<T>& pack, const placement& place) {
    const T* const columns = pack.columns();
    for (std::size_t lane = 0; lane < place.reported(); ++lane) {
      const double count = pack.count().lane(lane);
      if (count == 0) continue;
      const double share = count / (count_ + count);
      for (std::size_t i = 0; i < size(); ++i) {
        const double origin = columns[i].lane(lane);
        const double sum = columns[size() + i].lane(lane);
        const double squares = columns[(2 * size()) + i].lane(lane);
        totals& all = pooled_[i];
        const double gap = origin - all.mean + (sum / count);
        all.mean += gap * share;
        all.squares += squares - (sum * sum / count) + (count_ * share * gap * gap);
        all.whole = all.whole && whole(origin) && whole(sum) && squares == std::floor(squares);
        if (sum == 0 && squares == 0 && count > 1) all.resting.push_back(static_cast<int>(place.chain(lane)));
      }
      count_ += count;
      ++chains_;
    }
  }

  /// Fills in a row that no other diagnostic has begun.
  void describe(std::size_t quantity, statistics& row) const {
    if (!std::isnan(row.mean) || !row.reason.empty()) return;
    const totals& all = pooled_[quantity];
    if (count_ == 0 || !std::isfinite(all.mean)) {
      row.reason = count_ == 0 ? no_draws : not_finite;
      return;
    }
    row.mean = all.mean;
    row.sd = std::sqrt(variance_of(quantity));
    row.constant = all.resting.size() == chains_ && all.squares == 0;
    row.discrete = all.whole && !row.constant;
    if (row.constant) {
      row.reason = all_the_same;
      return;
    }
    row.stuck_chains = all.resting;
    if (count_ > 1 && !(row.sd > 0 && row.sd < infinity)) {
      row.sd = not_a_number;
      row.reason = "the draws are too few, too large or too small for their squares to be summed";
    }
  }

 protected:
  [[nodiscard]] double mean_of(std::size_t i) const { return count_ > 0 ? pooled_[i].mean : not_a_number; }
  [[nodiscard]] double variance_of(std::size_t i) const {
    return count_ > 1 ? std::max(pooled_[i].squares, 0.0) / (count_ - 1) : not_a_number;
  }

 private:
  struct totals {
    double mean = 0, squares = 0;
    bool whole = true;
    std::vector<int> resting;
  };

  // From 2^52 on, every double is a whole number.
  static bool whole(double x) { return x == std::floor(x) && std::abs(x) < 0x1p52; }

  heap_array<totals> pooled_;
  double count_ = 0;
  std::size_t chains_ = 0;
};

}  // namespace detail

/// Gives the summary's `mean` and `sd`, and notices stuck chains.
struct moments {
  template <lane_number T>
  using accumulator = detail::running_sums<T>;

  struct result : detail::pooled_moments {
    result(const moments& /*policy*/, const run_shape& shape) : pooled_moments(shape.quantities->size()) {}
  };
};

}  // namespace mixwell::inline MIXWELL_ABI
