// Detects addresses inside a type, which are invalid in the process that loads its bytes.
#pragma once

#include <functional>
#include <iterator>
#include <optional>
#include <ranges>
#include <type_traits>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class T>
consteval bool contains_pointer();

template <class T>
struct member_pointers : std::false_type {};
template <class T>
struct member_pointers<std::optional<T>> : std::bool_constant<contains_pointer<T>()> {};
template <class T>
struct member_pointers<std::reference_wrapper<T>> : std::true_type {};

// C++23 cannot enumerate members. GCC and Clang can, for public ones, by a structured binding pack (P1061).
#ifdef __has_builtin
#if __has_builtin(__builtin_structured_binding_size)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wc++26-extensions"
template <class T>
auto inspect_members(T& value) {
  [[maybe_unused]] auto& [... members] = value;
  return std::bool_constant<(contains_pointer<decltype(members)>() || ...)>{};
}
#pragma GCC diagnostic pop

template <class T>
  requires(std::is_class_v<T> && !std::ranges::range<T> && requires { __builtin_structured_binding_size(T); })
struct member_pointers<T> : decltype(inspect_members(std::declval<T&>())){};
#endif
#endif

/// True if `T` is a pointer, reference, iterator or view, or has one among its elements or public members.
template <class T>
consteval bool contains_pointer() {
  using plain = std::remove_cv_t<std::remove_all_extents_t<T>>;
  if constexpr (std::is_reference_v<T> || std::is_pointer_v<plain> || std::input_iterator<plain> ||
                std::ranges::borrowed_range<plain>) {
    return true;
  } else if constexpr (std::ranges::range<plain>) {
    return contains_pointer<std::ranges::range_value_t<plain>>();
  } else {
    return member_pointers<plain>::value;
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
