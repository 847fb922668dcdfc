// Every point that rounds of proposals have tried, weighted as one importance sample of the target.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include <mixwell/adapt/proposal/student_mixture.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/simd/across_lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A point is weighed against all the rounds' proposals together, so a later round that covers a region tames
/// the weights that an earlier one left there (Cornuet, Marin, Mira and Robert 2012). Points lie a lane each,
/// in batches.
template <class T>
class weighted_points {
 public:
  /// `tried` has each point's coordinates and then its log density.
  [[gnu::noinline]] void add_round(const student_mixture<>& proposal, std::span<const double> tried) {
    size_ = static_cast<std::size_t>(proposal.parts[0].fit.centre.size());
    const std::size_t count = tried.size() / (size_ + 1);
    const std::size_t first = batches();
    for (std::size_t n = 0; n < count; ++n) {
      const double* const from = &tried[n * (size_ + 1)];
      if (n % T::width == 0) {
        points_.insert(points_.end(), from, from + size_);
        log_target_.emplace_back(-infinity);
        log_proposed_.emplace_back(-infinity);
      }
      for (std::size_t i = 0; i < size_; ++i)
        points_[points_.size() - size_ + i].set_lane(n % T::width, from[i]);
      log_target_.back().set_lane(n % T::width, from[size_]);
    }
    proposals_.push_back(proposal);
    counts_.push_back(static_cast<double>(count));
    heap_array<T> scratch(size_);
    for (std::size_t batch = 0; batch < batches(); ++batch) {
      for (std::size_t round = batch < first ? counts_.size() - 1 : 0; round < counts_.size(); ++round) {
        const T term = std::log(counts_[round]) + proposals_[round].log_density(point(batch), scratch.data());
        log_proposed_[batch] = log_sum_exp(log_proposed_[batch], term);
      }
    }
    weigh();
  }

  [[nodiscard]] std::size_t batches() const { return log_target_.size(); }
  [[nodiscard]] const T* point(std::size_t batch) const { return &points_[batch * size_]; }
  /// They sum to 1. Where a few would have it all, those are cut down to the next, so that no fit collapses.
  [[nodiscard]] const T& weight(std::size_t batch) const { return weights_[batch]; }
  /// Normalised as the proposals' densities are.
  [[nodiscard]] T log_target(std::size_t batch) const { return log_target_[batch] - log_mass_; }
  /// The number of independent draws that the weights are worth.
  [[nodiscard]] double effective() const { return effective_; }

  /// Appends the point at which the weights' running sum passes `level`.
  void pick(double level, std::vector<double>& to) const {
    std::size_t picked = 0;
    for (std::size_t n = 0; n < batches() * T::width && level > 0; ++n) {
      const double weight = weights_[n / T::width].lane(n % T::width);
      picked = weight > 0 ? n : picked;
      level -= weight;
    }
    for (std::size_t i = 0; i < size_; ++i) to.push_back(point(picked / T::width)[i].lane(picked % T::width));
  }

  struct mismatch {
    double cost = 0;                  ///< the mean under the target of target / proposal, which is 1 at best
    std::size_t batch = 0, lane = 0;  ///< the point that adds most to it
  };

  [[nodiscard, gnu::noinline]] mismatch judge(const student_mixture<>& proposal) const {
    mismatch found;
    double worst = 0;
    heap_array<T> scratch(size_);
    for (std::size_t batch = 0; batch < batches(); ++batch) {
      const T terms = exp((2 * log_target(batch)) - log_proposed_[batch] -
                          proposal.log_density(point(batch), scratch.data()));
      for (std::size_t lane = 0; lane < T::width; ++lane) {
        found.cost += terms.lane(lane);
        if (!(terms.lane(lane) > worst)) continue;
        worst = terms.lane(lane);
        found = {found.cost, batch, lane};
      }
    }
    return found;
  }

  void serialize(archive& archive) {
    archive(points_, log_target_, log_proposed_, weights_, proposals_, counts_, size_, effective_);
  }

 private:
  void weigh() {
    std::vector<double> sorted;
    weights_.resize(batches());
    for (std::size_t batch = 0; batch < batches(); ++batch) {
      weights_[batch] = log_target_[batch] - log_proposed_[batch];
      for (std::size_t lane = 0; lane < T::width; ++lane) sorted.push_back(weights_[batch].lane(lane));
    }
    const double largest = *std::max_element(sorted.begin(), sorted.end());
    if (!(largest > -infinity)) return;
    double plain = 0;
    for (const double each : sorted) plain += std::exp(each - largest);
    const bool collapsed = plain < static_cast<double>(size_ + 2) / 2;
    const auto cut = static_cast<std::ptrdiff_t>(collapsed ? std::min(size_ + 2, sorted.size() - 1) : 0);
    std::nth_element(sorted.begin(), sorted.begin() + cut, sorted.end(), std::greater{});
    T sum = 0;
    T squares = 0;
    for (T& weight : weights_) {
      weight = exp(min(weight - sorted[cut], 0));
      sum += weight;
      squares += square(weight);
    }
    log_mass_ = largest + std::log(plain);
    effective_ = sorted[cut] > -infinity ? square(sum_of_lanes(sum)) / sum_of_lanes(squares) : 0;
    const double total = sum_of_lanes(sum);
    for (T& weight : weights_) weight /= total;
  }

  std::vector<T> points_, log_target_, log_proposed_, weights_;
  std::vector<student_mixture<>> proposals_;
  std::vector<double> counts_;
  std::size_t size_ = 0;
  double log_mass_ = 0, effective_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
