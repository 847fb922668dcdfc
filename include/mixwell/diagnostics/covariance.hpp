// The covariance matrix of all quantities, in memory that does not grow with the run.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/diagnostics/streamed/lane_buffer.hpp>
#include <mixwell/simd/basic_math.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Its time per draw and its memory grow as the square of the number of quantities.
struct covariance {
  class result;

  /// Sums about each chain's first draw.
  template <lane_number T>
  class accumulator {
   public:
    accumulator(const covariance& /*policy*/, const run_shape& shape, const placement& /*place*/)
        : changes_(shape.quantities->size()),
          columns_(detail::lane_buffer<T>(changes_.size() * (changes_.size() + 5) / 2, shape,
                                          "the covariances")) {}

    void observe(const auto& draw) {
      const auto kept = draw.kept;
      const auto first = kept & (count_ == 0);
      count_ += kept;
      T* const changes = changes_.data();
      T* row = columns_.data();
      for (std::size_t i = 0; i < draw.values.size(); row += 3 + i++) {
        row[0] = select(first, draw.values[i], row[0]);
        const T change = changes[i] = select(kept, draw.values[i] - row[0], 0);
        row[1] += change;
        for (std::size_t j = 0; j <= i; ++j) row[2 + j] = fma(change, changes[j], row[2 + j]);
      }
    }

    void serialize(archive& archive) { archive(count_, columns_); }

   private:
    friend result;

    T count_ = 0;
    detail::heap_array<T> changes_;
    detail::heap_array<T> columns_;  // for each quantity: its origin, its sum, and its row of the triangle
  };

  /// Over all chains, in the order of the summary's rows. Entries are NaN while there are too few draws.
  class result {
   public:
    result(const covariance& /*policy*/, const run_shape& shape)
        : means_(shape.quantities->size()), products_(means_.size() * (means_.size() + 1) / 2) {}

    [[nodiscard]] std::int64_t count() const { return static_cast<std::int64_t>(count_); }
    /// Divides by `count() - 1`.
    [[nodiscard]] Eigen::MatrixXd matrix() const {
      return symmetric([&](std::size_t i, std::size_t j) { return product(i, j) / (count_ - 1); });
    }
    /// NaN for a constant quantity.
    [[nodiscard]] Eigen::MatrixXd correlation() const {
      return symmetric([&](std::size_t i, std::size_t j) {
        return product(i, j) / (std::sqrt(product(i, i)) * std::sqrt(product(j, j)));
      });
    }

    template <class T>
    void merge(const accumulator<T>& pack, const placement& place) {
      std::vector<double> sums(means_.size());
      std::vector<double> gaps(means_.size());
      for (std::size_t lane = 0; lane < place.reported(); ++lane) {
        const double count = pack.count_.lane(lane);
        if (count == 0) continue;
        const double share = count / (count_ + count);
        const T* row = pack.columns_.data();
        double* pooled = products_.data();
        for (std::size_t i = 0; i < means_.size(); row += 3 + i++) {
          sums[i] = row[1].lane(lane);
          gaps[i] = row[0].lane(lane) - means_[i] + (sums[i] / count);
          means_[i] += gaps[i] * share;
          for (std::size_t j = 0; j <= i; ++j)
            *pooled++ +=
                row[2 + j].lane(lane) - (sums[i] * sums[j] / count) + (count_ * share * gaps[i] * gaps[j]);
        }
        count_ += count;
      }
    }

   private:
    [[nodiscard]] double product(std::size_t i, std::size_t j) const {
      return count_ > 1 ? products_[(i * (i + 1) / 2) + j] : not_a_number;
    }

    template <class Entry>
    [[nodiscard]] Eigen::MatrixXd symmetric(const Entry& entry) const {
      const std::size_t size = means_.size();
      Eigen::MatrixXd all(size, size);
      for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = 0; j <= i; ++j)
          all.data()[(i * size) + j] = all.data()[(j * size) + i] = entry(i, j);
      }
      return all;
    }

    std::vector<double> means_, products_;
    double count_ = 0;
  };
};

}  // namespace mixwell::inline MIXWELL_ABI
