// A record of every iteration, warm-up included.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/core/memory.hpp>
#include <mixwell/diagnostics/concepts.hpp>
#include <mixwell/diagnostics/draw_rows.hpp>
#include <mixwell/diagnostics/energy_watch.hpp>
#include <mixwell/diagnostics/iterations.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Iteration 0 is the start, and iteration i the i-th transition, whether kept or not. Its memory grows with
/// the run.
class history {
  enum field : std::uint8_t { log_density_at, energy_change_at, log_ratio_at, accepted_at, fields };

 public:
  struct settings {
    bool state = true;  ///< keep every quantity
  };

  static constexpr bool follows_transitions = true;

  history() = default;
  explicit history(const settings& given) : settings_(given) {}

  /// What one transition of one chain takes.
  [[nodiscard]] std::size_t bytes_per_transition(const run_shape& shape) const {
    return columns(shape) * sizeof(double);
  }

  class result;

  template <lane_number T>
  class accumulator {
   public:
    accumulator(const history& policy, const run_shape& shape, const placement& place)
        : rows_(policy.columns(shape), place.reported()),
          settings_(policy.settings_),
          bytes_per_row_(static_cast<double>(policy.bytes_per_transition(shape) * shape.chains)) {}

    /// Before each stretch of `count` transitions. Between stretches the state or the target may be changed.
    void begin(auto& view, std::int64_t count) {
      const std::size_t more = static_cast<std::size_t>(count) + 1;
      detail::require_memory(bytes_per_row_ * static_cast<double>(rows_.size() + more),
                             "the history's iterations",
                             "set .warmup and .draws, or use history{{.state = false}}");
      rows_.reserve(more);
      watch_.begin(view);
      if (rows_.size() == 0)
        write(typename T::mask(true), {watch_.log_density(), not_a_number, not_a_number, not_a_number}, view);
    }

    void follow(const typename T::mask& finished, auto& view, const auto& info) {
      const T change = watch_.follow(finished, view, info);
      write(finished, {watch_.log_density(), change, info.log_ratio, info.accepted}, view);
    }

    static void observe(const auto& /*draw*/) {}
    void serialize(archive& archive) { archive(rows_, written_); }

   private:
    friend result;

    void write(const typename T::mask& lanes, const std::array<T, fields>& facts, auto& view) {
      const std::span<const T> state = settings_.state ? view.observables() : std::span<const T>();
      const std::size_t chains = rows_.chains();
      for (std::size_t lane = 0; lane < chains; ++lane) {
        if (!is_set(lanes, lane)) continue;
        double* const row = rows_.row(written_[lane]++) + lane;
        for (std::size_t i = 0; i < fields; ++i) row[i * chains] = facts[i].lane(lane);
        for (std::size_t i = 0; i < state.size(); ++i) row[(fields + i) * chains] = state[i].lane(lane);
      }
    }

    detail::energy_watch<T> watch_;
    detail::draw_rows rows_;
    std::array<std::size_t, T::width> written_{};
    settings settings_;
    double bytes_per_row_;
  };

  /// Each matrix has a row per iteration and a column per chain. By default, row i is iteration i.
  class result {
   public:
    result(const history& policy, run_shape shape)
        : shape_(std::move(shape)), has_state_(policy.settings_.state) {}

    /// The number of the last iteration.
    [[nodiscard]] std::int64_t last() const { return static_cast<std::int64_t>(packs_[0].size()) - 1; }

    /// On the declared scale, with no Jacobian. NaN for a custom state, or for `unknowns`.
    [[nodiscard]] Eigen::MatrixXd log_density(const iterations& range = {0}) const {
      return column(log_density_at, range);
    }
    [[nodiscard]] Eigen::MatrixXd energy(const iterations& range = {0}) const {
      Eigen::MatrixXd values = log_density(range);
      for (Eigen::Index i = 0; i < values.size(); ++i) values(i) = -values(i);
      return values;
    }
    /// The proposal's energy less that of the state before. NaN for blocks, or for several proposals.
    [[nodiscard]] Eigen::MatrixXd energy_change(const iterations& range = {0}) const {
      return column(energy_change_at, range);
    }
    /// Of the acceptance test, with any Jacobian and Hastings terms.
    [[nodiscard]] Eigen::MatrixXd log_ratio(const iterations& range = {0}) const {
      return column(log_ratio_at, range);
    }
    /// 0 or 1, or the share of a compound step's parts.
    [[nodiscard]] Eigen::MatrixXd accepted(const iterations& range = {0}) const {
      return column(accepted_at, range);
    }

    [[nodiscard]] Eigen::MatrixXd state(std::string_view label, const iterations& range = {0}) const {
      detail::require(has_state_, "this history was told not to keep the state");
      return column(fields + shape_.quantities->find_scalar(label), range);
    }

    template <class T>
    void merge(const accumulator<T>& pack, const placement& /*place*/) {
      packs_.push_back(pack.rows_);
    }

   private:
    [[nodiscard]] Eigen::MatrixXd column(std::size_t index, const iterations& range) const {
      return range.rows_of(detail::column_of(packs_, index, shape_.chains), 0);
    }

    run_shape shape_;
    std::vector<detail::draw_rows> packs_;
    bool has_state_;
  };

 private:
  [[nodiscard]] std::size_t columns(const run_shape& shape) const {
    return fields + (settings_.state ? shape.quantities->size() : 0);
  }

  settings settings_;
};

}  // namespace mixwell::inline MIXWELL_ABI
