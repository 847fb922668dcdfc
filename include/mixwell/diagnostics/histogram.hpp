// Histograms of the draws, in memory that does not grow with the run.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/core/if_used.hpp>
#include <mixwell/core/memory.hpp>
#include <mixwell/diagnostics/concepts.hpp>
#include <mixwell/diagnostics/histogram_bins.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// `histogram{"x", 0, 1, 20}`; for several, `histogram{{"x", 0, 1}, {"y", -5, 5, 40}}`; for all quantities,
/// `histogram{0, 1, 20}`. A vector's name gives a histogram for each element.
class histogram {
 public:
  struct axis {
    std::string name;
    double low, high;
    std::int64_t bins = 20;
  };

  template <class = detail::if_used>
  histogram(std::initializer_list<axis> axes) : axes_(axes) {
    detail::require(!axes_.empty(), "histogram: give a range, such as histogram{\"x\", 0, 1}");
    for (const axis& each : axes_) static_cast<void>(histogram_bins(each.low, each.high, each.bins));
  }
  template <std::convertible_to<std::string> Name>
  histogram(const Name& name, double low, double high, std::int64_t bins = 20)
      : histogram({axis{name, low, high, bins}}) {}
  template <class = detail::if_used>
  histogram(double low, double high, std::int64_t bins = 20) : histogram("", low, high, bins) {}

  class result;

  /// Counts are whole numbers, so the chains of a pack can share them in any order.
  template <lane_number T>
  class accumulator {
   public:
    accumulator(const histogram& policy, const run_shape& shape, const placement& /*place*/) {
      policy.lay_out(*shape.quantities, quantities_, counts_);
    }

    void observe(const auto& draw) {
      const T kept = draw.kept;
      for (std::size_t lane = 0; lane < T::width; ++lane) {
        if (kept.lane(lane) == 0) continue;
        for (std::size_t i = 0; i < counts_.size(); ++i)
          counts_[i].add(draw.values[quantities_[i]].lane(lane));
      }
    }

    void serialize(archive& archive) { archive(quantities_, counts_); }

   private:
    friend result;

    std::vector<std::size_t> quantities_;
    std::vector<histogram_bins> counts_;
  };

  class result {
   public:
    template <class = detail::if_used>
    result(const histogram& policy, const run_shape& shape) : names_(shape.quantities) {
      policy.lay_out(*names_, quantities_, counts_);
    }

    /// Over all chains.
    template <class = detail::if_used>
    [[nodiscard]] histogram_bins operator[](std::string_view label) const {
      const std::size_t quantity = names_->find_scalar(label);
      for (std::size_t i = 0; i < counts_.size(); ++i) {
        if (quantities_[i] == quantity) return counts_[i];
      }
      detail::refuse("no histogram of '", label, "' was asked for");
    }

    template <class T>
    void merge(const accumulator<T>& pack, const placement& /*place*/) {
      for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += pack.counts_[i];
    }

   private:
    std::shared_ptr<const names> names_;
    std::vector<std::size_t> quantities_;
    std::vector<histogram_bins> counts_;
  };

 private:
  template <class = detail::if_used>
  void lay_out(const names& all, std::vector<std::size_t>& quantities,
               std::vector<histogram_bins>& counts) const {
    std::vector<char> taken(all.size());
    for (const axis& each : axes_) {
      const auto [offset, size] = each.name.empty() ? names::range{0, all.size()} : all.find(each.name);
      detail::require_memory(static_cast<double>(size * sizeof(double)) * static_cast<double>(each.bins),
                             "the histograms", "use fewer bins");
      for (std::size_t quantity = offset; quantity < offset + size; ++quantity) {
        if (std::exchange(taken[quantity], 1) != 0)
          detail::refuse("histogram: ", all.label(quantity), " is named twice");
        quantities.push_back(quantity);
        counts.emplace_back(each.low, each.high, each.bins);
      }
    }
  }

  std::vector<axis> axes_;
};

}  // namespace mixwell::inline MIXWELL_ABI
