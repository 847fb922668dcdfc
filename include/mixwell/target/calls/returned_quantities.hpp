// Holds on to what a density returned besides its value, so that a kept draw needs no call of its own.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/target/calls/outputs.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Each record is a point followed by its quantities. Asking by the point means that none can go stale.
template <lane_number T>
class returned_quantities {
  using mask = typename T::mask;

 public:
  returned_quantities(std::size_t dimension, std::size_t size, std::string_view names)
      : last_(dimension + size, not_a_number), kept_(last_), dimension_(dimension), names_(names) {}

  /// Where a call at `values` is to put its quantities.
  [[nodiscard]] outputs<T, true> expect(const T* values, const mask& wanted) {
    for (std::size_t i = 0; i < dimension_; ++i) last_[i] = select(wanted, values[i], not_a_number);
    return {std::span(last_).subspan(dimension_), names_};
  }

  void keep_last(const mask& lanes) {
    for (std::size_t i = 0; i < kept_.size(); ++i) kept_[i] = select(lanes, last_[i], kept_[i]);
  }

  [[nodiscard]] mask kept_at(const T* values) const {
    mask same(true);
    for (std::size_t i = 0; i < dimension_; ++i) same &= kept_[i] == values[i];
    return same;
  }

  /// Returns the end of what it wrote.
  T* copy_kept(const mask& lanes, T* out) const {
    for (std::size_t i = dimension_; i < kept_.size(); ++i, ++out) *out = select(lanes, kept_[i], *out);
    return out;
  }

  void serialize(archive& archive) { archive.block(kept_.data(), kept_.size()); }

 private:
  std::vector<T> last_, kept_;
  std::size_t dimension_;
  std::string_view names_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
