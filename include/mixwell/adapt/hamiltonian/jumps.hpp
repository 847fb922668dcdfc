// The evidence for a metric: how far transitions moved, and how the gradient changed as they did.
//
// Differences, where Seyboldt, Carlson and Carpenter (2026) use centred draws: they give the same fit in
// equilibrium, and stay local when chains are apart or a Gibbs block's conditional moves.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <mixwell/adapt/hamiltonian/metric.hpp>
#include <mixwell/adapt/hamiltonian/square_matrix.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/simd/across_lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T>
[[nodiscard]] T dot(const T* a, const T* b, std::size_t count, std::size_t stride = 1) {
  T even = 0;
  T odd = 0;
  std::size_t i = 0;
  for (; i + 1 < count; i += 2) {
    even = fma(a[i * stride], b[i * stride], even);
    odd = fma(a[(i + 1) * stride], b[(i + 1) * stride], odd);
  }
  return i < count ? fma(a[i * stride], b[i * stride], even + odd) : even + odd;
}

/// How well a metric whitens some jumps.
struct metric_score {
  double misfit = infinity;  ///< 1 if the target is the metric's Gaussian at some scale, and more otherwise
  double frequency = 1;      ///< the root of the mean curvature in whitened coordinates
};

/// Batches of jumps, one in each lane. A lane of zeros counts for nothing.
template <lane_number T>
class jumps {
 public:
  jumps(std::size_t size, std::size_t batches)
      : values_(2 * size * batches), size_(size), batches_(batches) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t batches() const { return batches_; }
  [[nodiscard]] T* step(std::size_t batch) { return values_.data() + (2 * size_ * batch); }
  [[nodiscard]] const T* step(std::size_t batch) const { return values_.data() + (2 * size_ * batch); }
  [[nodiscard]] T* change(std::size_t batch) { return step(batch) + size_; }
  [[nodiscard]] const T* change(std::size_t batch) const { return step(batch) + size_; }

  /// The sum over jumps of element i times element j, where the changes follow on from the steps.
  [[nodiscard, gnu::noinline]] double moment(std::size_t i, std::size_t j) const {
    return sum_of_lanes(dot(step(0) + i, step(0) + j, batches_, 2 * size_));
  }

  /// Writes one batch in the metric's coordinates to `to`, which has room for three vectors.
  [[gnu::noinline]] void whiten(const metric_factor& metric, std::size_t batch, T* to) const {
    whiten_step(metric, step(batch), to, to + (2 * size_));
    whiten_gradient(metric, change(batch), to + size_, to + (2 * size_));
  }

  /// From the batches `first` on.
  [[nodiscard, gnu::noinline]] metric_score score(const metric_factor& metric, std::size_t first = 0) const {
    heap_array<T> white(3 * size_);
    const T* const z = white.data();
    const T* const y = z + size_;
    T steps = 0;
    T changes = 0;
    T work = 0;
    for (std::size_t batch = first; batch < batches_; ++batch) {
      whiten(metric, batch, white.data());
      steps += dot(z, z, size_);
      changes += dot(y, y, size_);
      work += abs(dot(z, y, size_));
    }
    const double curvature = sum_of_lanes(changes) / sum_of_lanes(work);
    const double misfit = curvature * (sum_of_lanes(steps) / sum_of_lanes(work));
    return misfit < infinity ? metric_score{std::max(1.0, misfit), std::sqrt(curvature)} : metric_score{};
  }

  /// The frequency of `score` for each chain, where jump k is of chain k % `chain_count`; 0 if it has none.
  [[nodiscard, gnu::noinline]] heap_array<double> get_frequencies(const metric_factor& metric,
                                                                  std::size_t chain_count) const {
    heap_array<T> white(3 * size_);
    heap_array<double> sums(2 * chain_count);
    for (std::size_t batch = 0; batch < batches_; ++batch) {
      whiten(metric, batch, white.data());
      const T changes = dot(&white[size_], &white[size_], size_);
      const T work = abs(dot(white.data(), &white[size_], size_));
      for (std::size_t lane = 0; lane < T::width; ++lane) {
        const std::size_t chain = ((batch * T::width) + lane) % chain_count;
        sums[2 * chain] += changes.lane(lane);
        sums[(2 * chain) + 1] += work.lane(lane);
      }
    }
    return {chain_count, [&](std::size_t chain) {
              const double curvature = sums[2 * chain] / sums[(2 * chain) + 1];
              return curvature > 0 ? std::sqrt(curvature) : 0;
            }};
  }

  [[gnu::noinline]] void erase_chain(std::size_t chain, std::size_t chain_count) {
    for (std::size_t k = chain; k < batches_ * T::width; k += chain_count) {
      for (std::size_t i = 0; i < 2 * size_; ++i) step(k / T::width)[i].set_lane(k % T::width, 0);
    }
  }

  /// Shrinks jumps to at most `limit` times the median, so that one wild chain cannot decide the fit, and
  /// returns how many there are.
  [[gnu::noinline]] std::size_t temper(const metric_factor& metric, double limit) {
    heap_array<T> white(3 * size_);
    heap_array<T> sizes(batches_);
    heap_array<double> sorted(batches_ * T::width);
    std::size_t count = 0;
    for (std::size_t batch = 0; batch < batches_; ++batch) {
      whiten(metric, batch, white.data());
      const T length = sqrt(dot(white.data(), white.data(), size_));
      // The second term stands in where the gradient does not change.
      sizes[batch] = length * (sqrt(dot(&white[size_], &white[size_], size_)) + (1e-6 * length));
      for (std::size_t lane = 0; lane < T::width; ++lane) {
        const double each = sizes[batch].lane(lane);
        if (each > 0 && each < infinity) sorted[count++] = each;
      }
    }
    std::nth_element(sorted.begin(), sorted.begin() + (count / 2), sorted.begin() + count);
    for (std::size_t batch = 0; batch < batches_; ++batch) {
      const auto sound = (sizes[batch] > 0) & (sizes[batch] < infinity);
      const T weight = sqrt(min(limit * sorted[count / 2] / sizes[batch], 1));
      for (std::size_t i = 0; i < 2 * size_; ++i) step(batch)[i] = select(sound, weight * step(batch)[i], 0);
    }
    return count;
  }

  /// Bends coordinate i, as a Gaussian factor would, until its curvature is about `least` or more.
  [[gnu::noinline]] void bend(std::size_t i, double least) {
    const double extra = least - std::sqrt(moment(size_ + i, size_ + i) / moment(i, i));
    if (!(extra > 0 && extra < infinity)) return;
    for (std::size_t batch = 0; batch < batches_; ++batch) change(batch)[i] -= extra * step(batch)[i];
  }

 private:
  heap_array<T> values_;
  std::size_t size_, batches_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
