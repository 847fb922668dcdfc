// Calls a user's conditional on the parameters that it is given: in all lanes at once, or chain by chain.
//
// A conditional's arguments are an element's index if it is `Indexed`, the parameters, and perhaps a
// generator.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/random/chain_generators.hpp>
#include <mixwell/target/calls/random_purity_test.hpp>
#include <mixwell/target/calls/scalar_arguments.hpp>

namespace mixwell::inline MIXWELL_ABI {

namespace detail {

template <parameter_declaration... Parameters>
struct given_parameters {
  std::tuple<Parameters...> parameters;
};

}  // namespace detail

/// The parameters that a conditional takes, in the order of its arguments.
template <parameter_declaration... Parameters>
[[nodiscard]] detail::given_parameters<Parameters...> given(Parameters... parameters) {
  return {{std::move(parameters)...}};
}

namespace detail {

/// Where a parameter's values begin among `all`.
template <class Parameter>
[[nodiscard, gnu::noinline]] std::size_t offset_of(const Parameter& parameter, const names& all,
                                                   const std::string& block) {
  const auto own = parameter.shape.variables(parameter.name);
  const std::size_t offset = all.find(own[0].name).offset;
  std::size_t next = offset;
  for (const variable& each : own) {
    const names::range found = all.find(each.name);
    require(found.size == each.size() && found.offset == std::exchange(next, next + found.size), block,
            " is given a '", each.name, "' of another size or order than the target's");
  }
  return offset;
}

/// `f(arguments..., random)`, or without the generator if `f` has no place for it.
template <class F, class Generator, class... Arguments>
[[gnu::always_inline]] inline decltype(auto) call_conditional(F& f, [[maybe_unused]] Generator& random,
                                                              Arguments&&... arguments) {
  if constexpr (std::is_invocable_v<F&, Arguments...>) {
    return f(std::forward<Arguments>(arguments)...);
  } else {
    static_assert(
        std::is_invocable_v<F&, Arguments..., Generator&>,
        "a conditional takes an index (in draw_each only), each parameter in given(...), and perhaps "
        "a generator: all auto and not mutable, or doubles and mixwell::generator&");
    return f(std::forward<Arguments>(arguments)..., random);
  }
}

template <class F, bool Indexed, class T, class Indices, class... Parameters>
class lane_conditional;

template <class F, bool Indexed, class T, std::size_t... I, class... Parameters>
class lane_conditional<F, Indexed, T, std::index_sequence<I...>, Parameters...> {
 public:
  lane_conditional(const std::tuple<Parameters...>& parameters,
                   const std::array<std::size_t, sizeof...(I)>& offsets, const placement& /*place*/)
      : shapes_(std::get<I>(parameters).shape...), offsets_(offsets) {}

  /// Calls `take(result, surviving lanes, random)` for each pass. Every pass must find the same `values`.
  [[gnu::always_inline]] void call(F& f, [[maybe_unused]] const T* values, const typename T::mask& live,
                                   basic_generator<T>& random, auto take, const auto&... index) const {
    call_with(std::as_const(unwrap(f)), live, random, take, index...,
              std::get<I>(shapes_).argument(values + offsets_[I])...);
  }

  /// Call this once in each step of `block`. It throws if the step is tested and `f` is not pure.
  [[gnu::always_inline]] void test_purity(F& f, const T* values, const typename T::mask& live,
                                          const std::string& block, std::size_t block_size) {
    if (schedule_.count_call()) [[unlikely]] {
      require_pure_conditional(f, values, live, block, block_size);
    }
  }

  static void serialize(archive& /*archive*/) {}

 private:
  using mask = typename T::mask;

  template <class Result>
  struct outcome {
    Result result;
    mask surviving;
  };

  [[gnu::cold, gnu::noinline]] void require_pure_conditional(F& f, [[maybe_unused]] const T* values,
                                                             const mask live, const std::string& block,
                                                             [[maybe_unused]] std::size_t block_size) {
    const function_description description{"the conditional of the ", use_generator_argument, block};
    const auto test_with = [&](const auto&... index) {
      purity_test_.run(description, live, [&](const auto& visit, basic_generator<T>& random) {
        visit(call_conditional(std::as_const(unwrap(f)), random, index...,
                               std::get<I>(shapes_).argument(values + offsets_[I])...));
      });
    };
    if constexpr (Indexed) {
      for (std::size_t i = 0; i < block_size; ++i) test_with(static_cast<int>(i));
    } else {
      test_with();
    }
  }

  template <class G, class... Arguments>
  [[gnu::always_inline]] static void call_with(const G& f, mask pending, basic_generator<T>& random,
                                               auto& take, const Arguments&... arguments) {
    if constexpr (std::is_invocable_v<const G&, const Arguments&...>) {
      // No random number decides a branch, so nothing is rewound, and the draw comes after the branches. For
      // a function that has none, the compiler then drops the loop.
      const auto branching = [&](mask surviving) {
        const branch_scope scope(surviving);
        return outcome<decltype(f(arguments...))>{f(arguments...), surviving};
      };
      do {  // NOLINT(cppcoreguidelines-avoid-do-while)
        const auto [result, surviving] = branching(pending);
        take(result, surviving, random);
        pending &= !surviving;
      } while (any(pending));
    } else {
      random.each_pass(pending, [&](const mask& surviving) {
        take(call_conditional(f, random, arguments...), surviving, random);
      });
    }
  }

  std::tuple<typename Parameters::shape_type...> shapes_;
  std::array<std::size_t, sizeof...(I)> offsets_;
  purity_schedule schedule_;
  random_purity_test<T> purity_test_;
};

template <class F, bool Indexed, class T, class Indices, class... Parameters>
class scalar_conditional;

template <class F, bool Indexed, class T, std::size_t... I, class... Parameters>
class scalar_conditional<F, Indexed, T, std::index_sequence<I...>, Parameters...> {
  static constexpr std::size_t first = Indexed ? 1 : 0;
  static_assert(argument_count<F> >= first + sizeof...(I) || !has_signature<F>,
                "a conditional must take one argument for each parameter in given(...)");

  template <class Parameter, std::size_t Index>
  using argument = scalar_argument_at<F, Parameter, first + Index>;
  static_assert((argument<Parameters, I>::fits && ...),
                "a conditional takes a real scalar as a double, and a vector as a container of doubles");

 public:
  scalar_conditional(const std::tuple<Parameters...>& parameters,
                     const std::array<std::size_t, sizeof...(I)>& offsets, const placement& place)
      : arguments_(argument<Parameters, I>(std::get<I>(parameters))...),
        offsets_(offsets),
        sizes_{std::get<I>(parameters).size()...},
        generators_(place) {}

  /// For each live lane, reads its arguments and calls `visit(lane, call, generator)`, where `call(index...)`
  /// gives the conditional's result.
  void each_chain(F& f, [[maybe_unused]] const T* values, const typename T::mask& live,
                  basic_generator<T>& random, auto visit) {
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      if (!is_set(live, lane)) continue;
      generator& own = generators_.of(lane, random);
      [&](auto&&... read) {
        const auto call = [&](const auto&... index) -> decltype(auto) {
          return call_conditional(unwrap(f), own, index..., read...);
        };
        visit(lane, call, own);
      }(read<I>(values, lane)...);
    }
  }

  /// Shows the chain being visited a new value of one of the state's scalars.
  void write([[maybe_unused]] std::size_t scalar, [[maybe_unused]] double value) {
    ((scalar - offsets_[I] < sizes_[I] ? std::get<I>(arguments_).write(scalar - offsets_[I], value) : void()),
     ...);
  }

  void serialize(archive& archive) { archive(generators_); }

 private:
  template <std::size_t Index>
  decltype(auto) read(const T* values, std::size_t lane) {
    return std::get<Index>(arguments_).read(values + offsets_[Index], lane);
  }

  std::tuple<argument<Parameters, I>...> arguments_;
  std::array<std::size_t, sizeof...(I)> offsets_, sizes_;
  chain_generators<T> generators_;
};

template <class F, bool Indexed, class T, class... Parameters>
using conditional_caller = std::conditional_t<
    takes_doubles<F>,
    scalar_conditional<F, Indexed, T, std::index_sequence_for<Parameters...>, Parameters...>,
    lane_conditional<F, Indexed, T, std::index_sequence_for<Parameters...>, Parameters...>>;

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
