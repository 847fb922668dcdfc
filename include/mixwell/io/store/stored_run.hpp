// What a fit knows of its store: the draws, the statistics of each, and the kernels that made them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/diagnostics/trace.hpp>
#include <mixwell/io/store/reader.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// What `fit.get<store>()` gives. Each matrix has a row per draw and a column per chain, and is read from the
/// disk when it is asked for.
class stored_run {
 public:
  stored_run() = default;
  explicit stored_run(std::shared_ptr<const detail::store_reader> reader)
      : reader_(std::move(reader)), summarizer_(run().record.shape.ensembles) {}

  [[nodiscard]] Eigen::MatrixXd draws(std::string_view label) const {
    return draws(run().record.shape.quantities->find_scalar(label));
  }
  [[nodiscard]] Eigen::MatrixXd draws(std::size_t quantity) const {
    detail::require(quantity < run().quantities(), "there is no quantity number ", quantity);
    return reader_->column(quantity);
  }

  /// The last `count` rows of `draws(quantity)`.
  [[nodiscard]] Eigen::MatrixXd latest(std::size_t quantity, std::size_t count) const {
    detail::require(quantity < run().quantities() && std::cmp_less_equal(count, run().record.draws),
                    "there are no ", count, " draws of quantity number ", quantity);
    return reader_->latest(quantity, static_cast<std::int64_t>(count));
  }

  /// The names in `sample_stats`: `lp` if the target has a density, `acceptance_rate`, and after a
  /// gradient kernel `step_size`, `tree_depth`, `n_steps`, `diverging`, `energy` and `reached_max_treedepth`.
  [[nodiscard]] std::vector<std::string> statistics() const {
    std::vector<std::string> found;
    for (const detail::stored_array& array : run().arrays) {
      if (array.statistic) found.push_back(array.node);
    }
    return found;
  }

  /// For a draw whose kernel had no such statistic, NaN; or 0 for `diverging` and `reached_max_treedepth`.
  [[nodiscard]] Eigen::MatrixXd statistic(std::string_view name) const {
    std::string known;
    for (const detail::stored_array& array : run().arrays) {
      if (!array.statistic) continue;
      if (array.node == name) return reader_->column(array.declared.offset);
      known += (known.empty() ? "" : ", ") + array.node;
    }
    detail::refuse("unknown statistic '", name, "'; there are ", known);
  }

  /// One for the run's start, and one for each time that it went on with a fresh warm-up.
  [[nodiscard]] std::vector<run_segment> segments() const { return run().segments; }

  /// Every draw of every quantity.
  [[nodiscard]] std::shared_ptr<const trace::result> in_memory() const {
    const run_shape& shape = run().record.shape;
    const auto count = static_cast<std::size_t>(run().record.draws);
    detail::require_memory(static_cast<double>(count) * shape.chains * run().quantities() * sizeof(double),
                           "all the stored draws", "take one quantity at a time, with draws(label)");
    std::vector<detail::draw_rows> packs(1, {run().quantities(), shape.chains});
    packs[0].reserve(count);
    double* const rows = count > 0 ? packs[0].append() : nullptr;
    for (std::size_t draw = 1; draw < count; ++draw) static_cast<void>(packs[0].append());
    for (std::size_t quantity = 0; quantity < run().quantities(); ++quantity) {
      const Eigen::MatrixXd values = draws(quantity);
      for (std::size_t draw = 0; draw < count; ++draw) {
        double* const to = rows + (draw * packs[0].row_size()) + (quantity * shape.chains);
        for (std::size_t chain = 0; chain < shape.chains; ++chain) to[chain] = values(draw, chain);
      }
    }
    return std::make_shared<const trace::result>(shape, std::move(packs));
  }

  void describe(std::size_t quantity, mixwell::statistics& row) { row = summarizer_(draws(quantity)); }

 private:
  [[nodiscard]] const detail::manifest& run() const { return reader_->run(); }

  std::shared_ptr<const detail::store_reader> reader_;
  summarizer summarizer_;
};

}  // namespace mixwell::inline MIXWELL_ABI
