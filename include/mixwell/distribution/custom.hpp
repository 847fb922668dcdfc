// Distributions of one number that users define by a log density and, if they wish, a draw.
#pragma once

#include <array>
#include <concepts>
#include <type_traits>

#include <mixwell/distribution/distribution.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct no_draw {};

template <class LogDensity, class Draw, class... Domains>
struct custom_family : scalar_family {
  static constexpr const char* name = "custom distribution";
  static constexpr bool drawable = !std::same_as<Draw, no_draw>;
  [[maybe_unused]] static constexpr std::array argument_names{"x", (void(sizeof(Domains)), "a parameter")...};
  using arguments = list_of<domains::finite, Domains...>;
  using terms = list_of<reads_all<arguments::size>>;

  /// The function gets numbers of one type, and never a raw `double`, whose unqualified `abs` is the integer
  /// one.
  template <class... Numbers>
  [[gnu::always_inline]] static auto term(reads_all<arguments::size> /*term*/, const Numbers&... given) {
    using T = common_number<Numbers...>;
    if constexpr (std::same_as<T, double>) {
      return lanes<1>(LogDensity{}(lanes<1>(given)...)).lane(0);
    } else {
      return T(LogDensity{}(T(given)...));
    }
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto&... parameters) {
    return Draw{}(random, T(parameters)...);
  }
};

template <class Parameter>
using any_number_for = domains::extended;

}  // namespace detail

/// Gives a function like `normal`, from `log_density(x, parameters...)` and `draw(random, parameters...)`.
template <class LogDensity, class Draw = detail::no_draw>
[[nodiscard]] constexpr auto define_distribution(LogDensity /*log_density*/, Draw /*draw*/ = {}) {
  static_assert(std::is_empty_v<LogDensity> && std::is_empty_v<Draw>,
                "define_distribution takes lambdas that capture nothing: pass what they need as parameters");
  return []<class... Parameters>(const Parameters&... parameters) {
    return detail::member_of<detail::custom_family<LogDensity, Draw, detail::any_number_for<Parameters>...>>(
        parameters...);
  };
}

}  // namespace mixwell::inline MIXWELL_ABI
