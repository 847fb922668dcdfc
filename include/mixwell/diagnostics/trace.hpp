// Keeps every draw.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/diagnostics/concepts.hpp>
#include <mixwell/diagnostics/draw_rows.hpp>
#include <mixwell/diagnostics/stored/statistics.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI {

struct trace {
  static constexpr bool judges_convergence = true;
  static constexpr std::size_t bytes_per_value = sizeof(double);

  class result;

  template <lane_number T>
  class accumulator {
   public:
    accumulator(const trace& /*policy*/, const run_shape& shape, const placement& place)
        : rows_(shape.quantities->size(), place.reported()) {}

    void reserve(std::size_t draws) { rows_.reserve(draws); }

    [[gnu::always_inline]] void observe(const auto& draw) {
      const std::size_t chains = T::width == 1 ? 1 : rows_.chains();
      if constexpr (std::remove_cvref_t<decltype(draw)>::together) {
        // Idle lanes spill into the place of the next value, which then overwrites them.
        double* to = rows_.append();
        for (const T& value : draw.values) value.store(std::exchange(to, to + chains));
      } else {
        for (std::size_t lane = 0; lane < chains; ++lane) {
          if (!is_set(draw.kept, lane)) continue;
          double* to = rows_.row(written_[lane]++) + lane;
          for (const T& value : draw.values) *std::exchange(to, to + chains) = value.lane(lane);
        }
      }
    }

    // Between stretches every lane has written as many draws, whichever kernel made them.
    void serialize(archive& archive) {
      archive(rows_);
      written_.fill(rows_.size());
    }

   private:
    friend result;

    detail::draw_rows rows_;
    std::array<std::size_t, T::width> written_{};  // by each lane, when they do not finish together
  };

  class result {
   public:
    result(const trace& /*policy*/, run_shape shape) : result(std::move(shape), {}) {}
    /// Of draws that were made earlier, with `packs` in the order of their chains.
    result(run_shape shape, std::vector<detail::draw_rows> packs)
        : shape_(std::move(shape)), packs_(std::move(packs)), summarizer_(shape_.ensembles) {}

    /// A row per draw and a column per chain.
    [[nodiscard]] Eigen::MatrixXd draws(std::string_view label) const {
      return draws(shape_.quantities->find_scalar(label));
    }

    [[nodiscard, gnu::noinline]] Eigen::MatrixXd draws(std::size_t quantity) const {
      detail::require(quantity < shape_.quantities->size(), "there is no quantity number ", quantity);
      return detail::column_of(packs_, quantity, shape_.chains);
    }

    /// The last `count` rows of `draws(quantity)`.
    [[nodiscard, gnu::cold]] Eigen::MatrixXd latest(std::size_t quantity, std::size_t count) const {
      Eigen::MatrixXd values(count, shape_.chains);
      double* to = values.data();
      for (const detail::draw_rows& pack : packs_) {
        for (std::size_t chain = 0; chain < pack.chains(); ++chain) {
          for (std::size_t i = size() - count; i < size(); ++i)
            *to++ = pack.written(i)[(quantity * pack.chains()) + chain];
        }
      }
      return values;
    }

    /// Draws per chain.
    [[nodiscard]] std::size_t size() const { return packs_[0].size(); }
    [[nodiscard]] const run_shape& shape() const { return shape_; }
    [[nodiscard]] const std::vector<detail::draw_rows>& packs() const { return packs_; }

    template <class T>
    void merge(const accumulator<T>& pack, const placement& /*place*/) {
      packs_.push_back(pack.rows_);
    }

    void describe(std::size_t quantity, statistics& row) { row = summarizer_(draws(quantity)); }

   private:
    run_shape shape_;
    std::vector<detail::draw_rows> packs_;
    summarizer summarizer_;
  };
};

}  // namespace mixwell::inline MIXWELL_ABI
