// What the diagnostics see of a continuous state: the values that are not hidden, and derived quantities.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <continuous_target Target, lane_number T>
class observer {
 public:
  explicit observer(const Target& target)
      : whole_(!deriving_target<Target> && target.observed()->size() == target.space().size()),
        observed_(whole_ ? 0 : target.observed()->size()) {}

  /// The derived quantities of these lanes are out of date.
  [[gnu::always_inline]] void moved([[maybe_unused]] const typename T::mask& lanes) {
    if constexpr (deriving_target<Target>) stale_ |= lanes;
  }

  [[nodiscard, gnu::always_inline]] std::span<const T> observe(const Target& target,
                                                               [[maybe_unused]] const placement& place,
                                                               [[maybe_unused]] auto& evaluator,
                                                               std::span<const T> values) {
    if (whole_) return values;
    const std::vector<std::size_t>& visible = target.space().names().visible_indices;
    for (std::size_t i = 0; i < visible.size(); ++i) observed_[i] = values[visible[i]];
    if constexpr (deriving_target<Target>) {
      stale_ &= T::indices() < place.reported();
      if (any(stale_)) evaluator.derive(values.data(), stale_, observed_.data() + visible.size());
      stale_ = typename T::mask(false);
    }
    return observed_;
  }

  void serialize([[maybe_unused]] archive& archive) {
    if constexpr (deriving_target<Target>) {
      T stale = stale_;
      archive(stale);
      archive.block(observed_.data(), observed_.size());
      stale_ = stale != 0;
    }
  }

 private:
  typename T::mask stale_{true};
  bool whole_;
  heap_array<T> observed_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
