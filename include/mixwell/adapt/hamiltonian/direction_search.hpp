// The low-rank part of a metric: the few directions that a diagonal leaves much too wide or too narrow.
#pragma once

#include <cmath>
#include <cstddef>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/adapt/hamiltonian/jumps.hpp>
#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/simd/across_lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// They are the extreme eigenvectors of the steps' scatter less that of the gradient's changes.
template <class T>
class direction_search {
 public:
  /// The directions come from the batches before `held_out` and their stretches from the rest, where a
  /// direction that was only noise turns out to need none.
  direction_search(const jumps<T>& seen, const metric_factor& diagonal, std::size_t held_out)
      : seen_(&seen), diagonal_(&diagonal), size_(seen.size()), held_out_(held_out) {}

  [[nodiscard]] metric_factor fit(std::size_t rank) {
    // Jumps are themselves a first step of the power method.
    heap_array<T> white(3 * size_);
    for (std::size_t k = 0; k < 2 * rank && k / 2 / T::width < held_out_; ++k) {
      if (k % (2 * T::width) == 0) seen_->whiten(*diagonal_, k / 2 / T::width, white.data());
      for (std::size_t i = 0; i < size_; ++i)
        basis_.push_back(white[((k % 2) * size_) + i].lane(k / 2 % T::width));
    }
    orthonormalise(rank);
    if (rank_ == 0) return *diagonal_;
    power_step();
    rotate_to_eigenvectors();
    metric_factor fitted = *diagonal_;
    const jumps<T> along = projected(held_out_, seen_->batches());
    const double usual = variance_elsewhere(along);
    for (std::size_t k = 0; k < rank_; ++k) {
      const double variance = std::sqrt(along.moment(k, k) / along.moment(rank_ + k, rank_ + k)) / usual;
      if (!(std::isnormal(variance) && (variance > 2 || variance < 0.5))) continue;
      fitted.stretches.push_back(std::sqrt(variance));
      for (std::size_t i = 0; i < size_; ++i) fitted.directions.push_back(row(k)[i]);
    }
    return fitted;
  }

 private:
  using matrix = square_matrix<std::conditional_t<lane_number<T>, double, T>>;

  [[nodiscard]] double* row(std::size_t k) { return basis_.data() + (k * size_); }

  /// Of the directions that were not found. The diagonal misjudges them all if it has to cover a very wide
  /// one.
  [[nodiscard]] double variance_elsewhere(const jumps<T>& along) const {
    heap_array<T> white(3 * size_);
    T steps = 0;
    T changes = 0;
    for (std::size_t batch = 0; batch < along.batches(); ++batch) {
      seen_->whiten(*diagonal_, held_out_ + batch, white.data());
      steps += dot(white.data(), white.data(), size_) - dot(along.step(batch), along.step(batch), rank_);
      changes +=
          dot(&white[size_], &white[size_], size_) - dot(along.change(batch), along.change(batch), rank_);
    }
    const double variance = std::sqrt(sum_of_lanes(steps) / sum_of_lanes(changes));
    return rank_ < size_ && std::isnormal(variance) ? variance : 1;
  }

  /// Keeps at most `most` rows, and drops those that depend on earlier ones.
  [[gnu::noinline]] void orthonormalise(std::size_t most) {
    const auto overlap = [&](const double* a, const double* b) {
      T sum = 0;
      std::size_t i = 0;
      for (; i + T::width <= size_; i += T::width) sum = fma(T::load(a + i), T::load(b + i), sum);
      return std::inner_product(a + i, a + size_, b + i, sum_of_lanes(sum));
    };
    rank_ = 0;
    for (std::size_t k = 0; k * size_ < basis_.size() && rank_ < most; ++k) {
      const double before = overlap(row(k), row(k));
      for (std::size_t j = 0; j < rank_; ++j) add_scaled(row(k), -overlap(row(k), row(j)), row(j), size_);
      const double after = overlap(row(k), row(k));
      if (!(after > 1e-12 * before)) continue;
      const double inverse = 1 / std::sqrt(after);
      for (std::size_t i = 0; i < size_; ++i) row(rank_)[i] = inverse * row(k)[i];
      ++rank_;
    }
    basis_.resize(rank_ * size_);
  }

  [[nodiscard, gnu::noinline]] jumps<T> projected(std::size_t first, std::size_t end) const {
    jumps<T> along(rank_, end - first);
    heap_array<T> white(3 * size_);
    const matrix_ref basis{basis_.data(), rank_, size_, size_, 1};
    for (std::size_t batch = first; batch < end; ++batch) {
      seen_->whiten(*diagonal_, batch, white.data());
      multiply<T>(basis, white.data(), along.step(batch - first));
      multiply<T>(basis, &white[size_], along.change(batch - first));
    }
    return along;
  }

  void power_step() {
    const jumps<T> along = projected(0, held_out_);
    heap_array<T> column(2 * held_out_);
    heap_array<T> weights(2 * held_out_ * rank_, [&](std::size_t at) {
      const std::size_t batch = at / 2 % held_out_;
      const std::size_t k = at / 2 / held_out_;
      return at % 2 == 0 ? along.step(batch)[k] : -along.change(batch)[k];
    });
    for (std::size_t i = 0; i < size_; ++i) {
      const double scale = diagonal_->scales[i];
      for (std::size_t batch = 0; batch < held_out_; ++batch) {
        column[2 * batch] = seen_->step(batch)[i] * (1 / scale);
        column[(2 * batch) + 1] = seen_->change(batch)[i] * scale;
      }
      for (std::size_t k = 0; k < rank_; ++k)
        row(k)[i] = sum_of_lanes(dot<T>(column.data(), &weights[k * column.size()], column.size()));
    }
    orthonormalise(rank_);
  }

  void rotate_to_eigenvectors() {
    if (rank_ == 0) return;
    const jumps<T> along = projected(0, held_out_);
    matrix difference(rank_);
    for (std::size_t i = 0; i < rank_; ++i) {
      for (std::size_t j = 0; j <= i; ++j)
        difference[i][j] = difference[j][i] = along.moment(i, j) - along.moment(rank_ + i, rank_ + j);
    }
    const symmetric_eigen eigen(difference);
    std::vector<double> rotated(basis_.size());
    for (std::size_t k = 0; k < rank_; ++k) {
      for (std::size_t j = 0; j < rank_; ++j)
        add_scaled(&rotated[k * size_], eigen.vectors[k][j], row(j), size_);
    }
    basis_ = std::move(rotated);
  }

  const jumps<T>* seen_;
  const metric_factor* diagonal_;
  std::vector<double> basis_;
  std::size_t size_, held_out_, rank_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
