// Sorts a family's terms and conditions by how often they have to be worked out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <mixwell/distribution/family.hpp>
#include <mixwell/target/formula/algebra.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

enum class stage : std::uint8_t { when_built, per_evaluation, per_row };

/// Which of a family's arguments are `Active`, and which are vectors, as bit sets.
template <std::uint64_t Active, std::uint64_t Varying>
struct argument_kinds {
  static constexpr std::uint64_t active_vectors = Active & Varying;

  template <class Reads>
  static constexpr stage if_active = (Reads::bits & Varying) == 0 ? stage::per_evaluation : stage::per_row;
  template <class Reads>
  static constexpr stage of = (Reads::bits & Active) == 0 ? stage::when_built : if_active<Reads>;
};

template <bool Kept, class Item>
using kept_if = std::conditional_t<Kept, list_of<Item>, list_of<>>;

template <class Family, class Kinds, stage Stage, class Without,
          class Positions = std::make_index_sequence<Family::arguments::size>,
          class Domains = typename Family::arguments, class Relations = typename Family::relations,
          class Terms = typename Family::terms>
struct staged;

/// The part of `Family` that belongs to one stage, less the term `Without`. It gives NaN where a condition
/// fails, which costs less than minus infinity and lets a mixture tell the two apart.
template <class Family, class Kinds, stage Stage, class Without, std::size_t... I, class... Domains,
          class... Relations, class... Terms>
struct staged<Family, Kinds, Stage, Without, std::index_sequence<I...>, list_of<Domains...>,
              list_of<Relations...>, list_of<Terms...>> {
  template <class Reads>
  static constexpr bool due = Kinds::template of<Reads> == Stage;
  template <class Reads>
  static constexpr bool tested = due<Reads> && Stage != stage::when_built;
  template <class Term>
  static constexpr bool summed = due<Term> && !std::is_same_v<Term, Without>;

  struct part : Family {
    using arguments = list_of<std::conditional_t<tested<reads<I>>, Domains, domains::finite>...>;
    using relations = concatenated<kept_if<tested<typename Relations::arguments>, Relations>...>;
    using terms = concatenated<kept_if<summed<Terms>, Terms>...>;
  };

  static constexpr std::uint64_t tests =
      ((tested<reads<I>> && !std::is_same_v<Domains, domains::finite> ? reads<I>::bits : 0) | ...) |
      ((tested<typename Relations::arguments> ? Relations::arguments::bits : 0) | ... | 0);
  static constexpr std::uint64_t read = tests | ((summed<Terms> ? Terms::bits : 0) | ... | 0);

  [[gnu::always_inline]] auto operator()(const auto&... arguments) const {
    const auto sum = family_part<part>::sum(typename part::terms{}, arguments...);
    if constexpr (tests == 0) {
      return sum;
    } else {
      return sum + select(family_part<part>::valid(arguments...), 0.0, not_a_number);
    }
  }

  [[nodiscard]] static auto node_for([[maybe_unused]] builder& build, [[maybe_unused]] const auto&... nodes) {
    if constexpr (read == 0) {
      return zero_node{};
    } else {
      return mapped(build, staged{}, if_read<I>(nodes)...);
    }
  }

 private:
  template <std::size_t Position>
  static auto if_read([[maybe_unused]] const auto& node) {
    if constexpr ((read & reads<Position>::bits) != 0) {
      return node;
    } else {
      return zero_node{};
    }
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
