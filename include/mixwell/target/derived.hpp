// Declaring derived quantities: functions of the parameters that are kept and summarised beside them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/core/names.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// The body of a quantity that the density returns after its value.
struct from_density {};

}  // namespace detail

/// `Body` is a function of all the parameters, or an expression of a formula, which knows its own size.
template <class Body>
struct derived_quantity {
  variable described;
  Body body;
};

namespace detail {

template <class T>
inline constexpr bool is_derived = false;
template <class Body>
inline constexpr bool is_derived<derived_quantity<Body>> = true;

[[nodiscard]] variable sized_variable(const std::string& name, std::integral auto... sizes) {
  (require(sizes >= 1, name, ": the size must be at least 1, got ", sizes), ...);
  return {name, {static_cast<std::size_t>(sizes)...}};
}

}  // namespace detail

/// A named scalar, vector or matrix, worked out by `body` for the draws that are kept.
template <class Body>
  requires(!std::integral<Body>)
[[nodiscard]] derived_quantity<Body> derived(const std::string& name, Body body) {
  return {{name}, std::move(body)};
}
template <class Body>
  requires(!std::integral<Body>)
[[nodiscard]] derived_quantity<Body> derived(const std::string& name, std::integral auto size, Body body) {
  return {detail::sized_variable(name, size), std::move(body)};
}
template <class Body>
[[nodiscard]] derived_quantity<Body> derived(const std::string& name, std::integral auto rows,
                                             std::integral auto columns, Body body) {
  return {detail::sized_variable(name, rows, columns), std::move(body)};
}

/// One that the density works out anyway. It then returns `std::tuple{log_density, quantities...}`.
[[nodiscard]] derived_quantity<detail::from_density> derived(const std::string& name,
                                                             std::integral auto... sizes) {
  return {detail::sized_variable(name, sizes...), {}};
}

}  // namespace mixwell::inline MIXWELL_ABI
