// Finds the parameters whose derivative may be computed as 0 times infinity, so that only those are tested.
//
// Sums and products propagate infinity and NaN. If a statement has a finite value, and only sums and products
// lie between it and a parameter, then every slope on that path is finite.
#pragma once

#include <type_traits>

#include <mixwell/target/formula/builder.hpp>
#include <mixwell/target/formula/map.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

template <class F>
concept polynomial_function = std::is_same_v<F, plus> || std::is_same_v<F, minus> ||
                              std::is_same_v<F, times> || std::is_same_v<F, squared>;

/// `may_be_singular` says whether `node` is below a function that is not a polynomial.
template <class Node>
[[gnu::cold]] void mark_singular_inputs([[maybe_unused]] builder& build, [[maybe_unused]] const Node& node,
                                        [[maybe_unused]] bool may_be_singular) {
  if constexpr (!Node::active) {
    return;
  } else if constexpr (requires { node.children; }) {
    may_be_singular = may_be_singular || !polynomial_function<decltype(node.f)>;
    unpack(node.children,
           [&](const auto&... each) { (mark_singular_inputs(build, each, may_be_singular), ...); });
  } else if constexpr (requires { node.operands; }) {
    unpack(node.operands, [&](const auto&... each) { (mark_singular_inputs(build, each, true), ...); });
  } else if constexpr (requires { node.source; }) {
    mark_singular_inputs(build, node.source, may_be_singular);
  } else if constexpr (requires { node.scalar; }) {
    mark_singular_inputs(build, node.scalar, may_be_singular);
  } else if constexpr (requires { node.terms; }) {
    mark_singular_inputs(build, node.terms, may_be_singular);
  } else if constexpr (requires { node.direct; }) {
    mark_singular_inputs(build, node.direct, may_be_singular);
  } else {
    static_assert(std::is_same_v<Node, slot_node<Node::varies>>, "a new kind of node needs a case here");
    if (may_be_singular) build.add_singular_inputs({node.offset, node.size});
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
