// A distribution with its normalising constant worked out once. The compiler cannot lift a logarithm out of a
// loop, because it may set errno.
#pragma once

#include <concepts>
#include <tuple>

#include <mixwell/distribution/distribution.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Family, class... Parameters>
class prepared_distribution {
  static constexpr unsigned long long variable = reads<0>::bits;

 public:
  explicit prepared_distribution(const distribution<Family, Parameters...>& law)
      : law_(law), constant_(part<false>(0.0)) {}

  template <class T>
    requires Family::drawable
  [[nodiscard, gnu::always_inline]] T draw(basic_generator<T>& random) const {
    return law_.draw(random);
  }
  template <lane_number T>
  [[nodiscard, gnu::always_inline]] T log_density(const T& x) const {
    return constant_ + part<true>(x);
  }
  [[nodiscard]] auto log_density(const number_sequence auto& x) const { return law_.log_density(x); }

 private:
  template <bool Varying>
  [[nodiscard, gnu::always_inline]] auto part(const auto& x) const {
    return std::apply(family_part<Family, variable, Varying>{},
                      std::tuple_cat(std::tuple(x), law_.parameters()));
  }

  distribution<Family, Parameters...> law_;
  double constant_;
};

template <class Law>
[[nodiscard]] Law prepared(const Law& law) {
  return law;
}
template <class Family, std::same_as<double>... Parameters>
  requires Family::elementwise
[[nodiscard]] auto prepared(const distribution<Family, Parameters...>& law) {
  return prepared_distribution(law);
}
template <class... Laws>
[[nodiscard]] auto prepared(const std::tuple<Laws...>& laws) {
  return std::apply([](const Laws&... each) { return std::tuple(prepared(each)...); }, laws);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
