// Shortcuts to the outcome of `accepts`, for moves so cheap that its logarithm would take most of their time.
// They are exact: what a rough look cannot decide is worked out in full.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include <mixwell/kernel/metropolis.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// For whole changes of energy. The first 10 bits of a uniform number decide all but one test in 1024.
class acceptance_table {
 public:
  static constexpr std::size_t cells = 1024;

  void set_inverse_temperature(double beta) {
    if (beta != beta_) [[unlikely]] {
      fill(beta);
    }
  }

  /// All ones if the change is accepted, or else zero. Looking up by `cell`, and not by `change`, keeps the
  /// load off the path from one move to the next.
  [[nodiscard, gnu::always_inline]] std::int64_t accepts(std::int64_t change, std::size_t cell,
                                                         auto& random) const {
    const std::uint64_t excess = static_cast<std::uint64_t>(change) - first_unsure_[cell];
    if (excess < unsure_[cell]) [[unlikely]] {
      return accepts_within(cell, change, random) ? -1 : 0;
    }
    return static_cast<std::int64_t>(excess) >> 63;
  }

 private:
  [[gnu::noinline]] void fill(double beta) {
    beta_ = beta;
    constexpr double beyond = 0x1p62;
    auto first_rejected = static_cast<std::uint64_t>(beyond) + 1;
    for (std::size_t cell = 0; cell < cells; ++cell) {
      const double most = std::abs(std::log(static_cast<double>(cell + 1) / cells) / beta);
      first_unsure_[cell] = 1 + static_cast<std::uint64_t>(std::fmin(most, beyond));
      unsure_[cell] = first_rejected - first_unsure_[cell];
      first_rejected = first_unsure_[cell];
    }
  }

  [[nodiscard, gnu::cold, gnu::noinline]] bool accepts_within(std::size_t cell, std::int64_t change,
                                                              auto& random) const {
    const double share = (cells * std::exp(-beta_ * static_cast<double>(change))) - static_cast<double>(cell);
    return mixwell::accepts(std::log(share), random);
  }

  double beta_ = not_a_number;
  std::array<std::uint64_t, cells> first_unsure_{}, unsure_{};  // the changes that a cell leaves open
};

inline constexpr double rough_log_error = 6e-4;

/// Within `rough_log_error` of log(x), for positive x that is not subnormal.
template <lane_number T>
[[nodiscard, gnu::always_inline]] inline T rough_log(const T& x) {
  // The bits of x = 2^k m, read as a number, are k + m - 1. A cubic fit to log m adds what that lacks.
  using word = words<T>;
  using std::numbers::ln2;
  const T linear = ((word::of(x) >> 12) | word::of(0x1p12)).as_number();
  const T m = ((word::of(x) & word::filled((std::uint64_t{1} << 52) - 1)) | word::of(1.0)).as_number();
  const T constant = fma(linear, ln2, -1.49278 - ((0x1p12 + 1022) * ln2));
  return fma(fma(fma(m, 0.10969, -0.72910), m, 2.11263 - ln2), m, constant);
}

/// Whether `gap`, a log ratio less the `rough_log` of a uniform number, is sure of its sign in every lane.
/// NaN and +inf are not, so that one branch also catches faults.
template <lane_number T>
[[nodiscard, gnu::always_inline]] inline bool is_decisive(const T& gap) {
  return all((abs(gap) > rough_log_error) & (gap < infinity));
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
