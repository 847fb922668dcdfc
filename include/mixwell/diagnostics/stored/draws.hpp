// A draws-by-chains matrix as the estimators see it: checked, measured, and cut into half chains.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A row per draw and a column per chain. A vector is one chain; blocks and expressions convert too.
using draws_ref = Eigen::Ref<const Eigen::MatrixXd>;

namespace detail {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::string_view no_draws = "there are no draws";
inline constexpr std::string_view not_finite = "a draw is NaN or infinite";
inline constexpr std::string_view too_few_draws = "too few draws: R-hat needs 4 per chain, and ESS 12";
inline constexpr std::string_view all_the_same = "every draw has the same value";

/// Chains of equal length in somebody else's memory.
class chains_view {
 public:
  chains_view() = default;
  explicit chains_view(const draws_ref& draws)
      : data_(draws.data()),
        length_(static_cast<std::size_t>(draws.rows())),
        count_(static_cast<std::size_t>(draws.cols())),
        stride_(static_cast<std::size_t>(draws.outerStride())) {
    measure();
  }

  [[nodiscard]] std::size_t length() const { return length_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t size() const { return length_ * count_; }
  [[nodiscard]] const double* chain(std::size_t c) const { return data_ + c * stride_; }

  /// Half `h % 2` of chain `h / 2`. The middle draw of a chain of odd length is in neither half.
  [[nodiscard]] const double* half(std::size_t h) const { return chain(h / 2) + h % 2 * ((length_ + 1) / 2); }

  [[nodiscard]] std::string_view why_unusable() const { return size() == 0 ? no_draws : not_finite; }

  /// There are draws, and all are finite. The members below need that.
  [[nodiscard]] bool usable() const { return size() > 0 && std::isfinite(low_) && std::isfinite(high_); }
  [[nodiscard]] double low() const { return low_; }
  [[nodiscard]] double high() const { return high_; }
  [[nodiscard]] bool varies() const { return low_ < high_; }
  [[nodiscard]] double magnitude() const { return std::fmax(-low_, high_); }

  /// A power of two near the largest draw. In this unit, fourth powers of deviations stay in range.
  [[nodiscard]] double unit() const {
    return std::ldexp(1.0, std::ilogb(std::fmax(magnitude(), std::numeric_limits<double>::min())));
  }

  /// The map to that unit, measured from the first draw, so that a large offset costs no digits.
  [[nodiscard]] auto standardizer() const {
    return [scale = 1 / unit(), origin = *data_ / unit()](double x) { return x * scale - origin; };
  }
  [[nodiscard]] double from_standard(double y) const { return (y + *data_ / unit()) * unit(); }

 private:
  // Maps a double's bits to an integer of the same order, with NaN beyond the infinities, and back again.
  static std::int64_t ordered(std::int64_t bits) {
    return bits < 0 ? bits ^ std::numeric_limits<std::int64_t>::max() : bits;
  }

  // Unlike those of doubles, the extremes of integers vectorise.
  [[gnu::noinline]] void measure() {
    std::int64_t low = std::numeric_limits<std::int64_t>::max();
    std::int64_t high = -low;
    for (std::size_t c = 0; c < count_; ++c) {
      for (std::size_t i = 0; i < length_; ++i) {
        const std::int64_t key = ordered(std::bit_cast<std::int64_t>(chain(c)[i]));
        low = key < low ? key : low;
        high = key > high ? key : high;
      }
    }
    low_ = std::bit_cast<double>(ordered(low));
    high_ = std::bit_cast<double>(ordered(high));
  }

  const double* data_ = nullptr;
  std::size_t length_ = 0;
  std::size_t count_ = 0;
  std::size_t stride_ = 0;
  double low_ = undefined;
  double high_ = undefined;
};

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
