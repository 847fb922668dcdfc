// Chains less their own means, with the variances and autocovariances that every estimator starts from.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/diagnostics/stored/fft.hpp>
#include <mixwell/diagnostics/stored/fold.hpp>
#include <mixwell/diagnostics/stored/workspace.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Over all its lags a chain's autocorrelations cancel, so a sum below this is rounding error.
inline constexpr double least_credible_time = 1e-9;

/// Loading again reuses the memory. A chain of equal values has exactly that mean, and variance zero.
class centred_chains {
 public:
  centred_chains() = default;
  /// For walkers, where chain c is of ensemble c % `ensembles`; 0 means independent chains.
  explicit centred_chains(std::size_t ensembles) : ensembles_(ensembles) {}

  /// Loads `count` chains of `length` >= 1 values; value i of chain c is `transform(source(c)[i])`.
  template <class Source, class Transform>
  centred_chains& load(std::size_t length, std::size_t count, Source source, Transform transform) {
    reshape(length, count);
    for (std::size_t c = 0; c < count; ++c) {
      const auto* from = source(c);
      double* to = &values_[c * stride_];
      const double first = transform(from[0]);
      for (std::size_t i = 0; i < length; ++i) {
        to[i] = transform(from[i]) - first;
      }
      centre(c, first);
    }
    return *this;
  }

  /// Loads what `write(values, stride)` stores: value i of chain c at `values[c * stride + i]`.
  centred_chains& load_in_place(std::size_t length, std::size_t count, auto write) {
    reshape(length, count);
    write(values_.data(), stride_);
    for (std::size_t c = 0; c < count; ++c) {
      double* const x = &values_[c * stride_];
      const double first = x[0];
      for (std::size_t i = 0; i < length; ++i) x[i] -= first;
      centre(c, first);
    }
    return *this;
  }

  template <class Transform>
  centred_chains& load_whole(const chains_view& draws, Transform transform) {
    return load(draws.length(), draws.count(), [&](std::size_t c) { return draws.chain(c); }, transform);
  }

  /// Each half of a chain becomes a chain, so that a trend shows as disagreement. Needs two draws a chain.
  template <class Transform>
  centred_chains& load_halves(const chains_view& draws, Transform transform) {
    return load(
        draws.length() / 2, 2 * draws.count(), [&](std::size_t h) { return draws.half(h); }, transform);
  }

  [[nodiscard]] std::size_t length() const { return length_; }
  [[nodiscard]] std::size_t count() const { return means_.size(); }
  [[nodiscard]] double size() const { return static_cast<double>(length_ * count()); }
  [[nodiscard]] const std::vector<double>& means() const { return means_; }

  [[nodiscard, gnu::noinline]] double mean() const {
    double sum = 0;
    for (const double m : means_) {
      sum += m - means_[0];
    }
    return means_[0] + sum / static_cast<double>(count());
  }

  /// The sample variance of the chain means; zero for one chain.
  [[nodiscard, gnu::noinline]] double between() const {
    const double overall = mean();
    double sum = 0;
    for (const double m : means_) {
      sum += (m - overall) * (m - overall);
    }
    return count() > 1 ? sum / static_cast<double>(count() - 1) : 0;
  }

  /// The mean of the chains' sample variances.
  [[nodiscard]] double within() const { return products_[0] / (size() - static_cast<double>(count())); }

  /// The sample variance of all values together.
  [[nodiscard]] double pooled_variance() const {
    return (products_[0] + between() * (size() - static_cast<double>(length_))) / (size() - 1);
  }

  /// The mean over chains of the autocovariance, with divisor `length()`. Lags are worked out on demand.
  [[nodiscard]] double autocovariance(std::size_t lag) {
    while (lag >= known_lags_) {
      extend(lag);
    }
    return (transformed_ ? transformed_products_[lag] : products_[lag]) / size();
  }

  /// Free for other uses until the next call of `autocovariance`.
  [[nodiscard]] workspace& get_workspace() { return workspace_; }

  /// Whether two of the chains whose halves are loaded are of one ensemble.
  [[nodiscard]] bool has_fellow_walkers() const { return ensembles_ > 0 && 2 * ensembles_ < count(); }

  /// Replaces halves of walkers by halves of ensembles: each step's sum of deviations from the mean of all.
  [[gnu::noinline]] void sum_ensembles() {
    const std::size_t halves = 2 * ensembles_;
    const double overall = mean();
    for (std::size_t h = 0; h < count(); ++h) {
      const double* const from = &values_[h * stride_];
      double* const to = &values_[h % halves * stride_];
      const double shift = means_[h] - overall;
      for (std::size_t i = 0; i < length_; ++i) to[i] = (h < halves ? 0 : to[i]) + (from[i] + shift);
    }
    load_in_place(length_, halves, [](double* /*values*/, std::size_t /*stride*/) {});
  }

 private:
  static constexpr std::size_t direct_lags = 128;  // about as dear as one transform

  [[gnu::noinline]] void reshape(std::size_t length, std::size_t count) {
    length_ = length;
    stride_ = whole_folds(length + tile);
    if (stride_ * count > values_.capacity()) {
      // With the padding of half chains too, so that loading them next does not reallocate.
      values_ = std::vector<double>();
      values_.reserve((length + (2 * (tile + fold_width))) * count);
    }
    values_.resize(stride_ * count);
    means_.resize(count);
    products_.assign(1, 0);
    known_lags_ = 1;
    transformed_ = false;
  }

  [[gnu::noinline]] void centre(std::size_t c, double first) {
    double* x = &values_[c * stride_];
    std::fill(x + length_, x + stride_, 0.0);
    const double shift =
        fold_sum(whole_folds(length_), [=](std::size_t i) { return x[i]; }) / static_cast<double>(length_);
    for (std::size_t i = 0; i < length_; ++i) {
      x[i] -= shift;
    }
    means_[c] = first + shift;
    products_[0] += fold_sum(whole_folds(length_), [=](std::size_t i) { return x[i] * x[i]; });
  }

  // Sums lags directly while the correlation looks set to die out within `direct_lags`.
  [[gnu::noinline]] void extend(std::size_t lag) {
    const double decay = std::exp(-5.0 * static_cast<double>(known_lags_) / direct_lags);
    transformed_ = transformed_ || lag >= direct_lags ||
                   (known_lags_ > tile && products_[known_lags_ - 1] > decay * products_[0]);
    if (transformed_) {
      const std::size_t size = std::bit_ceil(length_ + std::max(lag, length_ / 16));
      known_lags_ = std::min(length_, size - length_ + 1);
      const series_view series{
          .data = values_.data(), .length = length_, .count = count(), .stride = stride_};
      transformed_products_ = circular_correlator(series, size, known_lags_, workspace_).sum_products();
      products_[0] = transformed_products_[0];
    } else {
      add_tile();
    }
  }

  // The products of each 8 values with 8 that come `offset` later, as in a matrix product: this takes a third
  // of the loads of one dot product per lag. It completes the lags up to `offset` and begins the next 7.
  void add_tile() {
    const std::size_t offset = products_.size() / tile * tile;
    const auto sums = tile_products(values_.data(), length_, count(), stride_, offset);
    products_.resize(offset + tile);
    for (std::size_t row = 0; row < tile; ++row) {
      for (std::size_t column = offset > 0 ? 0 : row + 1; column < tile; ++column) {
        products_[offset + column - row] += sums[row][column];
      }
    }
    known_lags_ = offset + 1;
  }

  std::size_t ensembles_ = 0;
  std::size_t length_ = 0;
  std::size_t stride_ = 0;  // every chain is followed by zeros, so that no sum needs a remainder loop
  std::size_t known_lags_ = 0;
  bool transformed_ = false;  // tiles cannot take over from a transform, which leaves no lags half done
  std::vector<double> values_;
  std::vector<double> means_;
  std::vector<double> products_;  // sums of x[i] x[i + lag] over all chains, for the lags known so far
  std::span<const double> transformed_products_;  // the same if `transformed_`, in `workspace_`
  workspace workspace_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
