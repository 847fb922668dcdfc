// Lagged products of many real series at once, by the fast Fourier transform.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <span>

#include <mixwell/core/abi.hpp>
#include <mixwell/diagnostics/stored/workspace.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// `count` series of `length` values, which start `stride` apart.
struct series_view {
  const double* data;
  std::size_t length, count, stride;
};

/// Only power spectra are needed, so frequencies stay in bit-reversed order and nothing is ever permuted.
/// Each vector lane holds two series, as real and imaginary parts: their cross terms are purely imaginary.
///
/// To bound the memory, the spectrum is computed in segments. A segment of m frequencies is the transform of
/// the series, as a polynomial, modulo z^m - c for a root of unity c; the results add up by linearity.
class circular_correlator {
 public:
  /// `size`, a power of two from 4 on, is at least `series.length + lag_count - 1`. It resets `memory`.
  circular_correlator(series_view series, std::size_t size, std::size_t lag_count, workspace& memory)
      : series_(series), size_(size) {
    // No more than the sorted draws take.
    const std::size_t max_bytes = std::max<std::size_t>(12 * series.length * series.count, 1 << 18);
    const auto count_bytes = [&](std::size_t row_count) {
      return (row_count * (sizeof(row) + (2 * sizeof(complex)))) + (lag_count * sizeof(double));
    };
    std::size_t segment_size = size;
    while (count_bytes(segment_size) > max_bytes) segment_size /= 2;
    memory.reset(count_bytes(segment_size));
    rows_ = memory.allocate_array<row>(segment_size);
    power_ = memory.allocate_array<complex>(segment_size);
    roots_ = memory.allocate_array<complex>(segment_size);
    sums_ = memory.allocate_array<double>(lag_count);
  }

  /// Element k is the sum over all series of x[i] x[i + k]. It lies in the workspace.
  [[nodiscard, gnu::noinline]] std::span<const double> sum_products() {
    std::fill(sums_.begin(), sums_.end(), 0.0);
    for (std::size_t segment = 0; segment < size_ / rows_.size(); ++segment) {
      const double angle = get_root_angle(segment);
      tabulate_roots(angle);
      std::fill(power_.begin(), power_.end(), complex{});
      for (std::size_t first = 0; first < series_.count; first += 2 * lanes) {
        load_remainders(first, times(roots_[1], roots_[1]));
        add_power(rows_.size());
      }
      invert(power_.data(), rows_.size(), 1);
      for (std::size_t start = 0, term = 0; start < sums_.size(); start += rows_.size(), ++term) {
        const complex factor = make_root(-2 * angle * static_cast<double>(term));
        for (std::size_t i = 0; i < std::min(rows_.size(), sums_.size() - start); ++i) {
          sums_[start + i] += times(power_[i], factor).re;
        }
      }
    }
    for (double& sum : sums_) sum /= static_cast<double>(size_);
    return sums_;
  }

 private:
  static constexpr std::size_t lanes = 4;
  struct complex {
    double re, im;
  };
  struct alignas(64) row {
    std::array<double, lanes> re, im;
    [[nodiscard]] complex get(std::size_t l) const { return {.re = re[l], .im = im[l]}; }
    [[nodiscard]] double power() const {
      double sum = 0;
      for (std::size_t l = 0; l < lanes; ++l) {
        sum += re[l] * re[l] + im[l] * im[l];
      }
      return sum;
    }
    void set(std::size_t l, complex z) {
      re[l] = z.re;
      im[l] = z.im;
    }
  };

  static complex times(complex a, complex b) {
    return {.re = a.re * b.re - a.im * b.im, .im = a.re * b.im + a.im * b.re};
  }

  static complex make_root(double angle) { return {.re = std::cos(angle), .im = std::sin(angle)}; }

  // The angle of root `index` in bit-reversed order, from 0 to pi.
  static double get_root_angle(std::size_t index) {
    double fraction = 0;
    for (int bit = 1; index > 0; index /= 2, ++bit)
      fraction += std::ldexp(static_cast<double>(index % 2), -bit);
    return std::numbers::pi * fraction;
  }

  // A binary heap: block 1 is the segment, whose root has `angle`, and block b splits into 2 b and 2 b + 1.
  [[gnu::noinline]] void tabulate_roots(double angle) {
    for (std::size_t level = 1; level < roots_.size(); level *= 2) {
      roots_[level] = make_root(angle / static_cast<double>(level));
    }
    for (std::size_t size = 1; 2 * size < roots_.size(); size *= 2) {
      const complex w = make_root(std::numbers::pi / static_cast<double>(2 * size));
      for (std::size_t level = 2 * size; level < roots_.size(); level *= 2) {
        for (std::size_t b = level; b < level + size; ++b) roots_[size + b] = times(roots_[b], w);
      }
    }
  }

  // Fills `rows_` with up to 2 * `lanes` series from `first` on, modulo z^rows_.size() - `constant`.
  [[gnu::noinline]] void load_remainders(std::size_t first, complex constant) {
    constexpr std::size_t cached_rows = 256;
    const std::size_t count = std::min(series_.count - first, 2 * lanes);
    const std::size_t row_count = std::min(cached_rows, rows_.size());
    for (std::size_t start = 0; start < rows_.size(); start += cached_rows) {
      if (start >= series_.length) {
        std::fill_n(&rows_[start], row_count, row{});
        continue;
      }
      std::array<std::array<double, cached_rows>, lanes> re{};
      std::array<std::array<double, cached_rows>, lanes> im{};
      for (std::size_t s = 0; s < count; ++s) {
        complex factor = s < lanes ? complex{.re = 1, .im = 0} : complex{.re = 0, .im = 1};
        for (std::size_t offset = start; offset < series_.length; offset += rows_.size()) {
          const double* const x = series_.data + ((first + s) * series_.stride) + offset;
          const std::size_t value_count = std::min(row_count, series_.length - offset);
          for (std::size_t i = 0; i < value_count; ++i) {
            re[s % lanes][i] += factor.re * x[i];
            im[s % lanes][i] += factor.im * x[i];
          }
          factor = times(factor, constant);
        }
      }
      for (std::size_t i = 0; i < row_count; ++i) {
        for (std::size_t l = 0; l < lanes; ++l) rows_[start + i].set(l, {.re = re[l][i], .im = im[l][i]});
      }
    }
  }

  // A polynomial modulo z^size - w^2 splits into its remainders modulo z^(size/2) - w and z^(size/2) + w.
  static void split(complex& a, complex& b, complex w) {
    const complex t = times(b, w);
    b = {.re = a.re - t.re, .im = a.im - t.im};
    a = {.re = a.re + t.re, .im = a.im + t.im};
  }

  static void split_twice(row* __restrict x0, row* __restrict x1, row* __restrict x2, row* __restrict x3,
                          std::array<complex, 3> w) {
    for (std::size_t l = 0; l < lanes; ++l) {
      complex a = x0->get(l);
      complex b = x1->get(l);
      complex c = x2->get(l);
      complex d = x3->get(l);
      split(a, c, w[0]);
      split(b, d, w[0]);
      split(a, b, w[1]);
      split(c, d, w[2]);
      x0->set(l, a);
      x1->set(l, b);
      x2->set(l, c);
      x3->set(l, d);
    }
  }

  // Two levels of splitting for each pass over the memory; `size` is a power of 4.
  [[gnu::noinline]] void transform(row* x, std::size_t size, std::size_t block) {
    const std::size_t quarter = size / 4;
    const std::array<complex, 3> w{roots_[block], roots_[2 * block], roots_[2 * block + 1]};
    for (std::size_t i = 0; i < quarter; ++i) {
      split_twice(x + i, x + i + quarter, x + i + 2 * quarter, x + i + 3 * quarter, w);
    }
    for (std::size_t part = 0; part < 4; ++part) {
      if (quarter > 1) {
        transform(x + part * quarter, quarter, 4 * block + part);
      } else {
        power_[4 * block + part - power_.size()].re += x[part].power();
      }
    }
  }

  void add_power(std::size_t size) {
    if (std::countr_zero(size) % 2 == 0) {
      transform(rows_.data(), size, 1);
    } else {
      const complex w = roots_[1];
      for (std::size_t i = 0; i < size / 2; ++i) {
        row low = rows_[i];
        row high = rows_[i + size / 2];
        for (std::size_t l = 0; l < lanes; ++l) {
          complex a = low.get(l);
          complex b = high.get(l);
          split(a, b, w);
          low.set(l, a);
          high.set(l, b);
        }
        rows_[i] = low;
        rows_[i + size / 2] = high;
      }
      transform(rows_.data(), size / 2, 2);
      transform(&rows_[size / 2], size / 2, 3);
    }
  }

  [[gnu::noinline]] void invert(complex* x, std::size_t size, std::size_t block) {
    const std::size_t half = size / 2;
    if (half > 1) {
      invert(x, half, 2 * block);
      invert(x + half, half, 2 * block + 1);
    }
    const complex w = roots_[block];
    for (std::size_t i = 0; i < half; ++i) {
      const complex a = x[i];
      const complex b = x[half + i];
      const complex d{.re = a.re - b.re, .im = a.im - b.im};
      x[i] = {.re = a.re + b.re, .im = a.im + b.im};
      x[half + i] = times(d, {.re = w.re, .im = -w.im});
    }
  }

  series_view series_;
  std::size_t size_;
  std::span<row> rows_;
  std::span<complex> power_, roots_;
  std::span<double> sums_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
