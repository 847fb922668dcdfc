// Keeps what the kernel says of each draw, for plots and exports of a run that has no store.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/diagnostics/trace.hpp>
#include <mixwell/io/draw_statistics.hpp>
#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Name it beside `trace{}`. Its result answers as that of a store does.
struct sample_stats {
  class result;

  template <lane_number T>
  class accumulator {
   public:
    accumulator(const sample_stats& /*policy*/, const run_shape& shape, const placement& place)
        : kept_({}, shape_for(shape), place) {}

    void reserve(std::size_t draws) { kept_.reserve(draws); }

    template <class View, class Info, bool Together>
    void observe(const observation<T, View, Info, Together>& draw) {
      const auto values = detail::statistics_of<T>(draw.view, draw.info);
      kept_.observe(observation<T, View, Info, Together>{draw.kept, values, draw.view, draw.info});
    }

    void serialize(archive& archive) { kept_.serialize(archive); }

   private:
    friend result;
    trace::accumulator<T> kept_;
  };

  class result {
   public:
    result(const sample_stats& /*policy*/, const run_shape& shape) : kept_(trace{}, shape_for(shape)) {}
    explicit result(trace::result kept) : kept_(std::move(kept)) {}

    /// The names of those that the kernel gave.
    [[nodiscard]] std::vector<std::string> statistics() const {
      std::vector<std::string> given;
      for (const variable& each : kept_.shape().quantities->variables()) {
        const Eigen::MatrixXd values = kept_.draws(each.offset);
        const auto is_number = [](double x) { return !std::isnan(x); };
        if (std::any_of(values.data(), values.data() + values.size(), is_number)) given.push_back(each.name);
      }
      return given;
    }

    /// A row per draw and a column per chain.
    [[nodiscard]] Eigen::MatrixXd statistic(std::string_view name) const { return kept_.draws(name); }

    template <class T>
    void merge(const accumulator<T>& pack, const placement& place) {
      kept_.merge(pack.kept_, place);
    }

   private:
    trace::result kept_;
  };

 private:
  [[nodiscard]] static run_shape shape_for(const run_shape& run) {
    const auto all = std::make_shared<names>();
    for (const std::string_view name : detail::statistic_names) all->add({std::string(name)});
    return {all, run.chains};
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
