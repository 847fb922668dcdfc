// The Lanczos process: a symmetric operator, seen from one vector, as a small tridiagonal matrix.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Real>
struct tridiagonal {
  std::vector<Real> diagonal, beside;

  /// The last pivot of shift - T, eliminated from the far end: the reciprocal of the first element of its
  /// inverse. It is 0 unless all eigenvalues are below the shift.
  [[nodiscard]] Real first_pivot(Real shift) const {
    Real pivot = infinity;
    for (std::size_t i = diagonal.size(); i-- > 0;) {
      pivot = shift - diagonal[i] - (beside[i] * (beside[i] / pivot));
      if (!(pivot > 0)) return 0;
    }
    return pivot;
  }

  /// By bisection.
  [[nodiscard]] Real largest_eigenvalue() const {
    Real high = 0;
    for (std::size_t i = 0; i < diagonal.size(); ++i)
      high = std::fmax(high, std::abs(diagonal[i]) + (3 * beside[i]) + (i > 0 ? beside[i - 1] : 0));
    Real low = -high;
    for (int halving = 0; halving < 64; ++halving) {
      const Real middle = (low / 2) + (high / 2);
      (first_pivot(middle) > 0 ? high : low) = middle;
    }
    return high;
  }
};

/// Works at right angles to the unit vector `avoided`, and ends once `settled(before, now)` holds for two
/// matrices, one twice the size of the other, or the space is exhausted. It holds three vectors: the loss of
/// orthogonality only repeats eigenvalues already found (Paige 1980).
template <class Real>
[[nodiscard]] std::optional<tridiagonal<Real>> lanczos(auto apply, vector<Real> current,
                                                       const vector<Real>& avoided, std::size_t most_steps,
                                                       auto settled) {
  current -= avoided.dot(current) * avoided;
  current.normalize();
  vector<Real> previous = vector<Real>::Zero(current.size());
  tridiagonal<Real> before;
  tridiagonal<Real> now;
  for (std::size_t step = 1, check = 16; step <= most_steps; ++step) {
    vector<Real> next = apply(current);
    if (step > 1) next -= now.beside.back() * previous;
    now.diagonal.push_back(current.dot(next));
    next -= now.diagonal.back() * current;
    next -= avoided.dot(next) * avoided;
    now.beside.push_back(next.norm());
    if (!std::isfinite(now.beside.back())) break;
    if (now.beside.back() <= 1e-14 * std::abs(now.diagonal.back())) return now;
    if (step == check) {
      if (!before.diagonal.empty() && settled(before, now)) return now;
      before = now;
      check *= 2;
    }
    previous.swap(current);
    current = next / now.beside.back();
  }
  return std::nullopt;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
