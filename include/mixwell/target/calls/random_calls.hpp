// Calls a user's function that may draw random numbers: for all lanes at once, or chain by chain.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/random/chain_generators.hpp>
#include <mixwell/target/calls/scalar_arguments.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Calls `body(where)` for the lanes `wanted`. `where` is the mask of a pass, to be read last, or with
/// `Doubles` the index of one lane.
template <bool Doubles, class Mask>
[[gnu::always_inline]] inline void each_chain(const Mask& wanted, auto&& body) {
  if constexpr (Doubles) {
    const auto flags = select(wanted, 1, 0);
    for (std::size_t lane = 0; lane < flags.width; ++lane) {
      if (flags.lane(lane) != 0) body(lane);
    }
  } else {
    each_pass(wanted, body);
  }
}

template <lane_number T>
[[gnu::always_inline]] inline void write_to(T& to, const std::type_identity_t<T>& value,
                                            const typename T::mask& lanes) {
  to = select(lanes, value, to);
}
template <lane_number T>
void write_to(T& to, double value, std::size_t lane) {
  to.set_lane(lane, value);
}

/// `each_chain`, calling `body(where, generator)`. It returns the number of passes.
template <lane_number T, bool Doubles>
struct random_chains {
  explicit random_chains(const placement& /*place*/) {}

  [[gnu::always_inline]] std::size_t each(const typename T::mask& wanted, basic_generator<T>& random,
                                          auto&& body) const {
    return random.each_pass(wanted, [&](const auto& surviving) { body(surviving, random); });
  }
};

template <lane_number T>
struct random_chains<T, true> {
  chain_generators<T> generators;

  explicit random_chains(const placement& place) : generators(place) {}

  std::size_t each(const typename T::mask& wanted, basic_generator<T>& random, auto&& body) {
    each_chain<true>(wanted, [&](std::size_t lane) { body(lane, generators.of(lane, random)); });
    return 1;
  }

  void serialize(archive& archive) { archive(generators); }
};

/// The arguments of `F` that stand for one point: one for each parameter, after those of `Earlier` points.
/// `apply(g, space, values, where)` calls `g` with them.
template <class Space, class F, std::size_t Earlier = 0, class Indices = typename Space::indices>
struct point_arguments {
  explicit point_arguments(const Space& /*space*/) {}

  template <class T>
  [[gnu::always_inline]] decltype(auto) apply(auto&& g, const Space& space, const T* values,
                                              const typename T::mask& /*lanes*/) const {
    return space.apply(g, values);
  }
};

template <class... Parameters, takes_doubles F, std::size_t Earlier, std::size_t... I>
class point_arguments<space<Parameters...>, F, Earlier, std::index_sequence<I...>> {
  template <class Parameter, std::size_t Index>
  using argument = scalar_argument_at<F, Parameter, (Earlier * sizeof...(I)) + Index>;
  static_assert(
      (argument<Parameters, I>::fits && ...),
      "a scalar parameter arrives as a double; a vector as an Eigen vector, std::vector, std::array, "
      "std::span or pointer, of doubles");

 public:
  explicit point_arguments(const space<Parameters...>& space)
      : arguments_(argument<Parameters, I>(std::get<I>(space.parameters()))...) {}

  template <class T>
  decltype(auto) apply(auto&& g, const space<Parameters...>& space, const T* values, std::size_t lane) {
    return g(std::get<I>(arguments_).read(values + space.template offset<I>(), lane)...);
  }

 private:
  std::tuple<argument<Parameters, I>...> arguments_;
};

/// Whether `F` takes `Points` points of `Space` and then, with `Random`, a generator.
template <class F, std::size_t Points, bool Random, class... Parameters>
consteval bool takes_points(std::type_identity<space<Parameters...>> /*space*/) {
  if constexpr (has_signature<F>) {
    return argument_count<F> == (Points * sizeof...(Parameters)) + (Random ? 1 : 0);
  } else if constexpr (takes_doubles<F>) {
    return true;
  } else {
    using point =
        std::tuple<decltype(std::declval<Parameters>().shape.argument(std::declval<const lanes<1>*>()))...>;
    using second = std::conditional_t<Points == 2, point, std::tuple<>>;
    using last = std::conditional_t<Random, std::tuple<basic_generator<lanes<1>>&>, std::tuple<>>;
    using all = decltype(std::tuple_cat(std::declval<point>(), std::declval<second>(), std::declval<last>()));
    return []<class... Arguments>(std::type_identity<std::tuple<Arguments...>>) {
      return std::is_invocable_v<const unwrapped<F>&, Arguments...>;
    }(std::type_identity<all>{});
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
