// Autocorrelations up to a given lag, in memory that does not grow with the run.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/diagnostics/stored/correlogram.hpp>
#include <mixwell/diagnostics/streamed/lane_buffer.hpp>
#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// `correlogram` without the draws. Its time per draw grows with `lags`.
class autocorrelation {
  // A quantity's origin and sum. Then for each lag from 0: the sum of products, the value that many draws
  // before the last, and the sum of the first draws, as many as the lag. All are measured from the origin.
  struct layout {
    std::size_t rows;
    static constexpr std::size_t origin = 0, sum = 1, products = 2;
    [[nodiscard]] std::size_t recent() const { return 2 + rows; }
    [[nodiscard]] std::size_t heads() const { return 2 + (2 * rows); }
    [[nodiscard]] std::size_t size() const { return 2 + (3 * rows); }
  };

 public:
  autocorrelation() = default;
  explicit autocorrelation(std::int64_t lags) : at_{static_cast<std::size_t>(lags) + 1} {
    detail::require(lags >= 1 && lags <= 1'000'000, "autocorrelation: lags must be from 1 to a million, got ",
                    lags);
  }

  class result;

  template <lane_number T>
  class accumulator {
   public:
    accumulator(const autocorrelation& policy, const run_shape& shape, const placement& /*place*/)
        : columns_(detail::lane_buffer<T>(shape.quantities->size() * policy.at_.size(), shape,
                                          "the autocorrelations")),
          at_(policy.at_) {}

    void observe(const auto& draw) {
      const auto kept = draw.kept;
      const layout at = at_;
      const auto updated = [&](const T& now, const T& before) {
        return detail::all_together<decltype(draw)> ? now : select(kept, now, before);
      };
      if (any(kept & (count_ < at.rows))) [[unlikely]] {
        begin(kept, draw.values.data());
      }
      count_ += kept;
      T* own = columns_.data();
      for (const T& value : draw.values) {
        const T change = updated(value - own[layout::origin], 0);
        own[layout::sum] += change;
        T earlier = change;
        for (std::size_t lag = 0; lag < at.rows; ++lag) {
          own[layout::products + lag] = fma(change, earlier, own[layout::products + lag]);
          const T next = own[at.recent() + lag];
          own[at.recent() + lag] = updated(earlier, next);
          earlier = next;
        }
        own += at.size();
      }
    }

    void serialize(archive& archive) { archive(count_, columns_); }

   private:
    friend result;

    [[gnu::noinline]] void begin(const typename T::mask& kept, const T* values) {
      for (std::size_t lane = 0; lane < T::width; ++lane) {
        const auto count = static_cast<std::size_t>(count_.lane(lane));
        if (!is_set(kept, lane) || count >= at_.rows) continue;
        const T* value = values;
        for (T* own = columns_.data(); own != columns_.data() + columns_.size(); own += at_.size(), ++value) {
          if (count == 0) own[layout::origin].set_lane(lane, value->lane(lane));
          own[at_.heads() + count].set_lane(lane, own[layout::sum].lane(lane));
        }
      }
    }

    T count_ = 0;
    detail::heap_array<T> columns_;
    layout at_;
  };

  class result {
   public:
    result(const autocorrelation& policy, const run_shape& shape)
        : names_(shape.quantities), at_(policy.at_) {}

    /// Lags as long as the chains are NaN.
    template <class = detail::if_used>
    [[nodiscard]] lag_table operator[](std::string_view label) const {
      const std::size_t first = names_->find_scalar(label) * at_.size();
      const auto chains = static_cast<double>(chains_.size());
      std::vector<double> covariances(std::min(at_.rows, static_cast<std::size_t>(draws_)));
      double sum = 0;
      double squares = 0;
      for (const detail::lane_view& own : chains_) {
        const double total = own[first + layout::sum];
        const double mean = total / draws_;
        const double gap = own[first] - chains_[0][first] + mean - (chains_[0][first + layout::sum] / draws_);
        sum += gap;
        squares += gap * gap;
        double tail = 0;
        for (std::size_t lag = 0; lag < covariances.size(); tail += own[first + at_.recent() + lag++]) {
          const double both_ends = (2 * total) - own[first + at_.heads() + lag] - tail;
          const double pairs = draws_ - static_cast<double>(lag);
          covariances[lag] += (own[first + layout::products + lag] - (mean * (both_ends - (pairs * mean)))) /
                              (draws_ * chains);
        }
      }
      const double between = chains > 1 ? (squares - (sum * sum / chains)) / (chains - 1) : 0;
      return detail::tabulate_lags(covariances, at_.rows, between, draws_, chains, 1);
    }

    template <class T>
    void merge(const accumulator<T>& pack, const placement& place) {
      const auto copy = std::make_shared<const detail::heap_array<T>>(pack.columns_);
      for (std::size_t lane = 0; lane < place.reported(); ++lane) {
        if (pack.count_.lane(lane) == 0) continue;
        detail::require_equal_length(pack.count_.lane(lane), draws_);
        draws_ = pack.count_.lane(lane);
        chains_.emplace_back(copy, copy->data(), lane);
      }
    }

   private:
    std::shared_ptr<const names> names_;
    std::vector<detail::lane_view> chains_;
    layout at_;
    double draws_ = 0;
  };

 private:
  layout at_{51};
};

}  // namespace mixwell::inline MIXWELL_ABI
