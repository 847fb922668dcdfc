// One effective sample size for several quantities together (Vats, Flegal and Jones 2019).
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/diagnostics/stored/batches.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/diagnostics/stored/ess.hpp>
#include <mixwell/simd/eigen.hpp>
// clang-format off
#include <Eigen/Cholesky>
// clang-format on

namespace mixwell::inline MIXWELL_ABI {

struct joint_ess {
  double ess = detail::undefined;
  Eigen::Index batch_length = 0;
  bool too_short = true;    ///< as in `batch_estimate`, for the slowest quantity
  std::string_view reason;  ///< empty unless `ess` is NaN
};

namespace detail {

/// Of the sample covariance of the columns, which it overwrites. NaN if they are linearly dependent.
template <class Matrix>
[[nodiscard]] double log_det_covariance(Matrix& columns) {
  double sum = 0;
  for (auto column : columns.colwise()) {
    column.array() -= column.mean();
    sum += std::log(column.squaredNorm() / static_cast<double>(columns.rows() - 1));
    column.normalize();
  }
  const Eigen::LLT<Matrix> factor(columns.transpose() * columns);
  const auto pivots = factor.matrixLLT().diagonal().array();
  return factor.info() == Eigen::Success && pivots.minCoeff() > 1e-6 ? sum + 2 * pivots.log().sum()
                                                                     : undefined;
}

}  // namespace detail

/// n (det Cov / det V)^(1/p), with V from plain batch means, for p draws-by-chains matrices of one shape.
/// A geometric mean over directions, so it can hide one slow quantity. A batch length of 0 is chosen for you.
// A template, so that only programs that call it compile the decomposition.
template <std::derived_from<Eigen::MatrixXd> Matrix = Eigen::MatrixXd>
[[nodiscard]] joint_ess ess_multivariate(const std::vector<Matrix>& quantities,
                                         Eigen::Index batch_length = 0) {
  detail::require(!quantities.empty(), "ess_multivariate: there are no quantities");
  detail::require(batch_length >= 0, "ess_multivariate: the batch length must not be negative, got ",
                  batch_length);
  const Matrix& first = quantities.front();
  double slowest = detail::undefined;
  for (const Matrix& draws : quantities) {
    detail::require(draws.rows() == first.rows() && draws.cols() == first.cols(),
                    "ess_multivariate: the shapes differ: ", first.rows(), " x ", first.cols(), " and ",
                    draws.rows(), " x ", draws.cols());
    const detail::chains_view view(draws);
    if (!view.usable() || !view.varies()) {
      return {.reason = view.usable() ? "a quantity is constant" : view.why_unusable()};
    }
    slowest = std::fmin(slowest, ess_mean(draws));
  }

  const detail::batch_plan plan(first.rows(), first.cols(), static_cast<std::size_t>(batch_length), slowest);
  joint_ess result{
      .batch_length = static_cast<Eigen::Index>(plan.length), .too_short = plan.too_short, .reason = {}};
  // With a batches, the noise in det V inflates the ESS by about p / 2a.
  if (plan.batches < 5 * quantities.size() || std::isnan(slowest)) {
    result.reason = "too few draws: it takes 12 per chain, and 5 batches per quantity";
    return result;
  }
  const auto log_det = [&](std::size_t length) {
    Matrix means(first.rows() / static_cast<Eigen::Index>(length) * first.cols(), std::ssize(quantities));
    for (Eigen::Index j = 0; const Matrix& draws : quantities) {
      means.col(j++) = Matrix::Map(
          detail::means_of_batches(detail::chains_view(draws), length, length).data(), means.rows(), 1);
    }
    return detail::log_det_covariance(means);
  };
  result.ess = static_cast<double>(plan.batches) *
               std::exp((log_det(1) - log_det(plan.length)) / static_cast<double>(quantities.size()));
  if (std::isnan(result.ess)) {
    result.reason = "the quantities, or their batch means, are linearly dependent";
  }
  return result;
}

}  // namespace mixwell::inline MIXWELL_ABI
