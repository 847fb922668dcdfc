// What a family of distributions states about itself, and how its log density is put together from that.
//
// A family's arguments are numbered: 0 is the variable, and its parameters follow from 1. It has
//   name            for messages;
//   argument_names  an array with a name for each argument;
//   arguments       a `list_of` their domains (`contains(x)`, `description`); the first is the support;
//   relations       a `list_of` conditions on two arguments (`arguments`, `holds(a, b)`, `description`);
//   terms           a `list_of` `reads<Positions...>`, each with an overload `term(reads<...>, those...)`.
//                   Where all conditions hold, the terms add up to the normalised log density. They take any
//                   mix of number types, never use a mask as a bool, and get their derivatives from duals;
//   draw(random, parameters...)    unless `drawable` is false: it must end whatever the parameters are.
// Where a condition fails, or the terms add up to NaN, the log density is -inf. The terms can be worked out
// at different times, each as seldom as what it reads changes: `term_value` gives one, `family_part` several.
//
// A family whose variable or parameters are whole vectors or matrices derives from `joint_family` instead,
// and has only `name`, `argument_names`, `log_density(x, parameters...)` and `draw`.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <mixwell/distribution/domain.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class... Items>
struct list_of {
  static constexpr std::size_t size = sizeof...(Items);

  template <class... More>
  list_of<Items..., More...> operator+(list_of<More...> /*more*/) const;
};

template <class... Lists>
using concatenated = decltype((list_of<>{} + ... + Lists{}));

struct scalar_family {
  static constexpr bool elementwise = true;
  static constexpr bool drawable = true;
  using relations = list_of<>;
};

struct joint_family {
  static constexpr bool elementwise = false;
  static constexpr bool drawable = true;
};

template <class First, class... Rest>
First first_of(list_of<First, Rest...>);

template <class Family>
using support_of = decltype(first_of(typename Family::arguments{}));

template <std::size_t Position>
[[nodiscard, gnu::always_inline]] inline const auto& argument_at(const auto& first, const auto&... rest) {
  if constexpr (Position == 0) {
    return first;
  } else {
    return argument_at<Position - 1>(rest...);
  }
}

/// One term, given all of the family's arguments. Those that it does not read may be anything.
template <class Family, std::size_t... Positions>
[[nodiscard, gnu::always_inline]] inline auto term_value(reads<Positions...> term, const auto&... arguments) {
  return Family::term(term, argument_at<Positions>(arguments...)...);
}

/// The terms and conditions that read one of the arguments in the bit set `Chosen`, or with `Reading` false
/// all the others. Called with all of the family's arguments, it gives a number that is never NaN.
template <class Family, unsigned long long Chosen = 0, bool Reading = false>
class family_part {
 public:
  template <class... Numbers>
  [[nodiscard, gnu::always_inline]] auto operator()(const Numbers&... arguments) const {
    const auto total = sum(typename Family::terms{}, arguments...);
    return select(both(valid(arguments...), total > -infinity), total, -infinity);
  }

  template <class... Numbers>
  [[nodiscard, gnu::always_inline]] static auto valid(const Numbers&... arguments) {
    return both(inside(typename Family::arguments{}, std::index_sequence_for<Numbers...>{}, arguments...),
                related(typename Family::relations{}, arguments...));
  }

  /// The terms alone, for a caller that tests the conditions itself.
  template <class... Terms>
  [[nodiscard, gnu::always_inline]] static auto sum(list_of<Terms...> /*terms*/, const auto&... arguments) {
    return (-0.0 + ... + value(Terms{}, arguments...));
  }

 private:
  template <class Reads>
  static constexpr bool includes = ((Reads::bits & Chosen) != 0) == Reading;

  // Adding -0.0 changes no number, so the compiler drops it.
  template <class Term>
  [[gnu::always_inline]] static auto value(Term term, const auto&... arguments) {
    if constexpr (includes<Term>) {
      return term_value<Family>(term, arguments...);
    } else {
      return -0.0;
    }
  }

  template <class Domain, std::size_t Position>
  [[gnu::always_inline]] static auto in_domain(const auto& argument) {
    if constexpr (includes<reads<Position>> && !std::same_as<Domain, domains::finite>) {
      return Domain::contains(argument);
    } else {
      return true;
    }
  }

  template <class... Domains, std::size_t... Positions>
  [[gnu::always_inline]] static auto inside(list_of<Domains...> /*domains*/,
                                            std::index_sequence<Positions...> /*positions*/,
                                            const auto&... arguments) {
    return detail::all_of(in_domain<Domains, Positions>(arguments)...);
  }

  template <class Relation, std::size_t... Positions>
  [[gnu::always_inline]] static auto holds(reads<Positions...> /*read*/, const auto&... arguments) {
    if constexpr (includes<reads<Positions...>>) {
      return Relation::holds(argument_at<Positions>(arguments...)...);
    } else {
      return true;
    }
  }

  template <class... Relations>
  [[gnu::always_inline]] static auto related(list_of<Relations...> /*relations*/,
                                             [[maybe_unused]] const auto&... arguments) {
    return detail::all_of(holds<Relations>(typename Relations::arguments{}, arguments...)...);
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
