// A function of whole vectors inside a formula. It is run as a lambda target whose parameters are its
// operands.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/distribution/family.hpp>
#include <mixwell/target/density.hpp>
#include <mixwell/target/formula/data.hpp>
#include <mixwell/target/formula/expression.hpp>
#include <mixwell/target/formula/sum.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {
namespace fused {

/// An operand that holds a parameter, and the shape in which it arrives.
template <class Node, class Shape>
struct varying_argument {
  Node node;
  Shape shape;
};

template <class Argument>
inline constexpr bool is_varying = false;
template <class Node, class Shape>
inline constexpr bool is_varying<varying_argument<Node, Shape>> = true;

/// Data become Eigen's vectors and matrices. So do views and expressions, whose source may not last.
template <class Operand>
[[nodiscard]] auto argument_for([[maybe_unused]] builder& build, const Operand& operand) {
  if constexpr (formula<Operand>) {
    auto node = lower(build, operand);
    using node_type = decltype(node);
    if constexpr (parameter_declaration<Operand>) {
      return varying_argument<node_type, typename Operand::shape_type>{node, operand.shape};
    } else if constexpr (std::is_same_v<node_type, panels>) {
      matrix<decltype(node(0, 0))> plain(node.rows, node.columns);
      for (std::size_t i = 0; i < node.rows * node.columns; ++i)
        plain.data()[i] = node(i % node.rows, i / node.rows);
      return plain;
    } else if constexpr (node_type::active && node_type::varies) {
      return varying_argument<node_type, vector_shape<Eigen::Dynamic>>{
          node, {"an argument", static_cast<std::int64_t>(node.size)}};
    } else if constexpr (node_type::active) {
      return varying_argument<node_type, scalar_shape>{node, {}};
    } else if constexpr (node_type::varies) {
      using plain = vector<decltype(node[0])>;
      return plain(Eigen::Map<const plain>(node.values, static_cast<Eigen::Index>(node.size)));
    } else {
      return node[0];
    }
  } else if constexpr (eigen_expression<Operand>) {
    return typename Operand::PlainObject(operand);
  } else if constexpr (number_sequence<Operand>) {
    return argument_for(build, mixwell::data(operand));
  } else {
    return operand;
  }
}

/// `f` with its fixed arguments in place, so that it takes only the varying ones.
template <class F, class Indices, class... Arguments>
struct bound_function;

template <class F, std::size_t... I, class... Arguments>
struct bound_function<F, std::index_sequence<I...>, Arguments...> {
  F f;
  bundle<Arguments...> arguments;

  auto operator()(const auto&... varying) const { return f(pick<I, Arguments>(varying...)...); }

  template <std::size_t Position, class Argument>
  [[nodiscard]] const auto& pick([[maybe_unused]] const auto&... varying) const {
    if constexpr (is_varying<Argument>) {
      return argument_at<((I < Position && is_varying<Arguments> ? 1 : 0) + ...)>(varying...);
    } else {
      return item<Position>(arguments);
    }
  }
};

}  // namespace fused

template <class F, class Indices, class... Arguments>
inline constexpr std::string_view wrapped_function_name<fused::bound_function<F, Indices, Arguments...>> =
    "the function passed to mixwell::call";

namespace fused {

template <class Target, class... Nodes>
struct call_node : reduction {
  const Target* target;
  bundle<Nodes...> operands;
  std::size_t offset;  ///< of the operands and then their derivatives, in scratch space
  std::size_t caller;

  template <class T, sweep Sweep>
  using cursor = two_passes<call_node, T, Sweep>;

  template <sweep Sweep, class T>
  [[nodiscard]] T weighted(const frame<T>& memory, const T& weight) const {
    T* const values = memory.scratch + offset;
    T* end = values;
    unpack(operands, [&](const auto&... each) {
      ((write_rows<interleaves_rows<Sweep>>(each, memory, end), end += each.size), ...);
    });
    const T result = call<Sweep == sweep::values ? Sweep : sweep::gradient>(memory, values, end);
    if constexpr (Sweep != sweep::values) {
      for (T* slope = end; slope != end + (end - values); ++slope) *slope = strict_product(weight, *slope);
      unpack(operands,
             [&](const auto&... each) { ((pull_rows<Sweep>(each, memory, end), end += each.size), ...); });
    }
    return result;
  }

 private:
  template <sweep Sweep, class T>
  [[gnu::noinline]] T call(const frame<T>& memory, const T* values, T* slopes) const {
    auto& evaluate =
        memory.callers[caller].template get<typename Target::template evaluator<T>>(*target, placement{});
    const uncounted_calls scope(*memory.log);
    if constexpr (Sweep == sweep::values) {
      return evaluate(values, *memory.wanted, *memory.log).likelihood;
    } else {
      return evaluate.gradient(values, *memory.wanted, T(1), slopes, *memory.log).likelihood;
    }
  }
};

template <class Function, class... Nodes, class... Shapes>
[[nodiscard]] auto call_of(builder& build, const Function& f,
                           const varying_argument<Nodes, Shapes>&... varying) {
  if constexpr (sizeof...(varying) == 0) {
    return constant_node(lanes<1>(f()).lane(0));
  } else {
    std::size_t count = 0;
    const space operands{
        parameter<elementwise<real_line>, Shapes>{message("operand ", ++count), {}, varying.shape}...};
    using target = density_target<std::remove_const_t<decltype(operands)>, no_prior, Function>;
    const target& called = build.own(std::make_shared<target>(operands, no_prior{}, f));
    // Nothing inside it goes by rows, so it is as slow for one chain as for a pack.
    build.needs.gathers += 5000;
    return call_node<target, Nodes...>{
        {}, &called, {{varying.node}...}, build.scratch(2 * operands.size()), build.needs.callers++};
  }
}

template <class F, std::size_t... I, class... Arguments>
[[nodiscard]] auto called(builder& build, const F& f,
                          const bundle_of<std::index_sequence<I...>, Arguments...>& arguments) {
  const auto if_varying = []<class Argument>([[maybe_unused]] const Argument& argument) {
    if constexpr (is_varying<Argument>) {
      return std::tie(argument);
    } else {
      return std::tuple{};
    }
  };
  const bound_function<F, std::index_sequence<I...>, Arguments...> bound{f, arguments};
  return std::apply([&](const auto&... varying) { return call_of(build, bound, varying...); },
                    std::tuple_cat(if_varying(item<I>(arguments))...));
}

[[nodiscard]] auto arguments_for(builder& build, const auto&... operands) {
  return bundle<decltype(argument_for(build, operands))...>{{argument_for(build, operands)}...};
}

}  // namespace fused
}  // namespace mixwell::inline MIXWELL_ABI::detail
