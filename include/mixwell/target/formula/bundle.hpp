// A tuple that is a plain aggregate. A formula makes hundreds, and `std::tuple` is slow to compile.
#pragma once

#include <cstddef>
#include <utility>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

template <std::size_t Index, class Item>
struct entry {
  Item item;
};

template <class Indices, class... Items>
struct bundle_of;
template <std::size_t... I, class... Items>
struct bundle_of<std::index_sequence<I...>, Items...> : entry<I, Items>... {};

template <class... Items>
using bundle = bundle_of<std::index_sequence_for<Items...>, Items...>;

template <std::size_t Index, class Item>
[[nodiscard, gnu::always_inline]] inline const Item& item(const entry<Index, Item>& from) {
  return from.item;
}
template <std::size_t Index, class Item>
[[nodiscard, gnu::always_inline]] inline Item& item(entry<Index, Item>& from) {
  return from.item;
}

template <std::size_t... I, class... Items>
decltype(auto) unpack(const bundle_of<std::index_sequence<I...>, Items...>& items, auto&& f) {
  return f(item<I>(items)...);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
