// The uniform distribution.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct uniform_family : scalar_family {
  static constexpr const char* name = "uniform";
  static constexpr std::array argument_names{"x", "low", "high"};
  using arguments = list_of<domains::finite, domains::finite, domains::finite>;
  using relations = list_of<domains::below<1, 2>, domains::at_most<1, 0>, domains::at_most<0, 2>>;
  using terms = list_of<reads<1, 2>>;

  [[gnu::always_inline]] static auto term(reads<1, 2> /*term*/, const auto& low, const auto& high) {
    return -log(high - low);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& low, const auto& high) {
    return min(fma(high - low, random.uniform(), low), high);
  }
};

}  // namespace detail

/// Both ends belong to the support.
[[nodiscard, gnu::always_inline]] inline auto uniform(const auto& low, const auto& high) {
  return detail::member_of<detail::uniform_family>(low, high);
}

}  // namespace mixwell::inline MIXWELL_ABI
