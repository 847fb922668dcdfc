// The few matrix operations that every tuner needs. As Eigen's expressions they would add a twentieth to the
// time that a program takes to compile.
#pragma once

#include <algorithm>
#include <cstddef>

#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

[[nodiscard, gnu::noinline]] inline Eigen::MatrixXd zeros(Eigen::Index rows, Eigen::Index columns) {
  Eigen::MatrixXd all(rows, columns);
  std::fill_n(all.data(), all.size(), 0.0);
  return all;
}

[[nodiscard, gnu::noinline]] inline Eigen::VectorXd ones(Eigen::Index size) {
  Eigen::VectorXd all(size);
  std::fill_n(all.data(), size, 1.0);
  return all;
}

/// Its callers can be compiled for size, since their time is spent here.
[[gnu::noinline]] inline void add_scaled(double* to, double weight, const double* from, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] += weight * from[i];
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
