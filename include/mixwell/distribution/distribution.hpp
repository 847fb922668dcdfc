// A family together with its parameters: what `normal(0, 1)` and the like return.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/autodiff/primitive.hpp>
#include <mixwell/distribution/elements.hpp>
#include <mixwell/distribution/family.hpp>
#include <mixwell/random/generator.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// Variates that would overflow are clamped to this, the reciprocal of the smallest normal double.
inline constexpr double max_variate = 0x1p1022;

template <class T>
[[nodiscard, gnu::always_inline]] inline T clamp_variate(const T& x, double lowest = -max_variate) {
  return min(max(x, lowest), max_variate);
}

/// A part may read none of the arguments that are lanes, and a tape needs its result in lanes all the same.
template <class Part>
struct widened_part {
  template <class... Numbers>
  [[gnu::always_inline]] common_number<Numbers...> operator()(const Numbers&... arguments) const {
    return Part{}(arguments...);
  }
};

/// A `family_part`, as one node if the numbers are on a tape.
template <class Part>
[[nodiscard, gnu::always_inline]] inline auto part_value(const auto&... arguments) {
  return primitive(widened_part<Part>{}, arguments...);
}

template <class... Arguments>
[[nodiscard]] consteval unsigned long long sequence_bits() {
  unsigned long long bits = 0;
  std::size_t position = 0;
  ((bits |= (number<Arguments> ? 0ULL : 1ULL) << position++), ...);
  return bits;
}

template <class T>
[[nodiscard, gnu::always_inline]] inline auto scalar_or_zero([[maybe_unused]] const T& argument) {
  if constexpr (number<T>) {
    return static_cast<promoted_t<T>>(argument);
  } else {
    return 0.0;
  }
}

/// The sum over elements. The terms that read scalars alone are worked out once.
template <class Family, class... Arguments>
[[nodiscard]] auto summed_log_density(const Arguments&... arguments) {
  constexpr auto sequences = sequence_bits<Arguments...>();
  using T = common_number<element_of<Arguments>...>;
  const Eigen::Index size = shared_size<Family>(0, arguments...);
  if (size == 0) return T(0);
  T total = static_cast<double>(size) *
            part_value<family_part<Family, sequences, false>>(scalar_or_zero(arguments)...);
  [&](const auto&... readers) {
    for (Eigen::Index i = 0; i < size; ++i)
      total += part_value<family_part<Family, sequences, true>>(readers[i]...);
  }(element_reader<Arguments>(arguments)...);
  return T(select(total > -infinity, total, -infinity));
}

template <class Family, class T>
[[nodiscard, gnu::always_inline]] inline T draw_one(basic_generator<T>& random, const auto&... parameters) {
  const T x = Family::draw(random, parameters...);
  return select(family_part<Family, 1, false>::valid(x, parameters...), x, not_a_number);
}

/// Calls `visit(variate)` for each element of the sequences among the parameters, with no vector in between.
template <class Family, class T, class... Parameters>
[[gnu::always_inline]] inline void draw_elements(basic_generator<T>& random, auto&& visit,
                                                 const Parameters&... parameters) {
  const Eigen::Index size = shared_size<Family>(1, parameters...);
  [&](const auto&... readers) {
    for (Eigen::Index i = 0; i < size; ++i) visit(draw_one<Family>(random, readers[i]...));
  }(element_reader<Parameters>(parameters)...);
}

template <class Family, class T>
[[nodiscard]] vector<T> draw_vector(basic_generator<T>& random, const auto&... parameters) {
  vector<T> result(shared_size<Family>(1, parameters...));
  draw_elements<Family>(
      random, [to = result.data()](const T& variate) mutable { *to++ = variate; }, parameters...);
  return result;
}

/// What `Law` draws for a generator of `T`.
template <class Law, class T>
using variate_of = decltype(std::declval<const Law&>().draw(std::declval<basic_generator<T>&>()));

}  // namespace detail

/// Holds its parameters by value. They are numbers, sequences of numbers, or the expressions of a formula.
template <class Family, class... Parameters>
class distribution {
  using positions = std::index_sequence_for<Parameters...>;
  static constexpr bool scalar_parameters = (number<Parameters> && ...);

 public:
  using family = Family;

  [[gnu::always_inline]] explicit distribution(const Parameters&... parameters)
      : parameters_(parameters...) {}

  [[nodiscard]] const std::tuple<Parameters...>& parameters() const { return parameters_; }

  /// Normalised, and -inf outside the support or for invalid parameters. Sequences are taken element by
  /// element and summed, with scalars standing for every element.
  template <detail::number_or_sequence X>
  [[nodiscard, gnu::always_inline]] auto log_density(const X& x) const {
    return log_density_at(x, positions{});
  }

  /// A variate in each lane, or NaN for invalid parameters. Sequences of parameters give a vector.
  template <class T>
    requires Family::drawable
  [[nodiscard, gnu::always_inline]] auto draw(basic_generator<T>& random) const {
    return draw_from(random, positions{});
  }

 private:
  template <class X, std::size_t... I>
  [[nodiscard, gnu::always_inline]] auto log_density_at(const X& x, std::index_sequence<I...> /*all*/) const {
    if constexpr (!Family::elementwise) {
      return Family::log_density(x, std::get<I>(parameters_)...);
    } else if constexpr (number<X> && scalar_parameters) {
      return detail::part_value<detail::family_part<Family>>(static_cast<detail::promoted_t<X>>(x),
                                                             std::get<I>(parameters_)...);
    } else {
      return detail::summed_log_density<Family>(x, std::get<I>(parameters_)...);
    }
  }

  template <class T, std::size_t... I>
  [[nodiscard, gnu::always_inline]] auto draw_from(basic_generator<T>& random,
                                                   std::index_sequence<I...> /*all*/) const {
    if constexpr (!Family::elementwise) {
      return Family::draw(random, std::get<I>(parameters_)...);
    } else if constexpr (scalar_parameters) {
      return detail::draw_one<Family>(random, std::get<I>(parameters_)...);
    } else {
      return detail::draw_vector<Family>(random, std::get<I>(parameters_)...);
    }
  }

  std::tuple<Parameters...> parameters_;
};

namespace detail {

template <class T>
[[nodiscard, gnu::always_inline]] inline decltype(auto) copyable(const T& parameter) {
  if constexpr (std::is_array_v<T>) {
    return std::to_array(parameter);
  } else {
    return parameter;
  }
}

template <class Family, class... Parameters>
[[nodiscard, gnu::always_inline]] inline auto member_of(const Parameters&... parameters) {
  return distribution<Family, promoted_t<std::remove_cvref_t<decltype(copyable(parameters))>>...>(
      copyable(parameters)...);
}

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
