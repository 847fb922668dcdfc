// Between the declared and unconstrained scales, for all the parameters of a space at once.
#pragma once

#include <cstddef>
#include <span>

#include <mixwell/simd/number.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The base of a `Space` that has `for_each(visit(parameter, offset, free_offset))`, or a faster `by_kind`.
template <class Space>
class transforms {
 public:
  /// Returns the log of the Jacobian's determinant.
  template <number T>
  T constrain(const T* free, T* values) const {
    T log_jacobian = 0;
    in_any_order([&](const auto& parameter, std::size_t offset, std::size_t free_offset) {
      log_jacobian += parameter.constraint.constrain(std::span(free + free_offset, parameter.free_size()),
                                                     std::span(values + offset, parameter.size()));
    });
    return log_jacobian;
  }

  /// `free` holds an earlier point or zeros: a constraint with coordinates to spare leaves those as they are.
  template <number T>
  void unconstrain(const T* values, T* free) const {
    in_any_order([&](const auto& parameter, std::size_t offset, std::size_t free_offset) {
      parameter.constraint.unconstrain(std::span(values + offset, parameter.size()),
                                       std::span(free + free_offset, parameter.free_size()));
    });
  }

  /// From a density's gradient by the values, its gradient with the log Jacobian by the free coordinates.
  template <number T>
  void pull_back(const T* free, const T* values, const T* by_values, T* by_free) const {
    in_any_order([&](const auto& parameter, std::size_t offset, std::size_t free_offset) {
      parameter.constraint.pull_back(std::span(free + free_offset, parameter.free_size()),
                                     std::span(values + offset, parameter.size()),
                                     std::span(by_values + offset, parameter.size()),
                                     std::span(by_free + free_offset, parameter.free_size()));
    });
  }

  template <lane_number T>
  [[nodiscard]] typename T::mask contains(const T* values) const {
    typename T::mask inside(true);
    in_any_order([&](const auto& parameter, std::size_t offset, std::size_t /*free_offset*/) {
      inside &= parameter.constraint.contains(std::span(values + offset, parameter.size()));
    });
    return inside;
  }

 private:
  friend Space;
  transforms() = default;

  [[gnu::always_inline]] void in_any_order(auto visit) const {
    const auto& whole = static_cast<const Space&>(*this);
    if constexpr (requires { whole.by_kind(visit); }) {
      whole.by_kind(visit);
    } else {
      whole.for_each(visit);
    }
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
