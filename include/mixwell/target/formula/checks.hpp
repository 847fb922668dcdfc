// Refuses the data and constants that a distribution can never take, when the model is built.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include <mixwell/distribution/family.hpp>
#include <mixwell/target/formula/builder.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

template <class Family>
[[nodiscard]] const char* argument_name(std::size_t position) {
  return position == 0 ? "the variable" : Family::argument_names[position];
}

/// `sd is -1`, or `element 3 of sd is -1`.
[[nodiscard, gnu::cold, gnu::noinline]] inline std::string describe_element(const char* name, bool varies,
                                                                            std::size_t row, double value) {
  return message(varies ? message("element ", row + 1, " of ") : "", name, " is ", value);
}

template <class Domain, class Node>
void check_domain(const builder& build, const char* name, const Node& node) {
  if constexpr (!Node::active) {
    for (std::size_t row = 0; row < node.size; ++row) {
      if (!Domain::contains(node[row]))
        build.refuse(describe_element(name, Node::varies, row, node[row]), ", but must be ",
                     +Domain::description);
    }
  }
}

template <class Family, class Relation, std::size_t Left, std::size_t Right>
void check_relation(const builder& build, reads<Left, Right> /*positions*/, const auto&... nodes) {
  const auto& left = argument_at<Left>(nodes...);
  const auto& right = argument_at<Right>(nodes...);
  if constexpr (requires { left[0] + right[0]; }) {
    for (std::size_t row = 0; row < (left.varies ? left.size : right.size); ++row) {
      if (Relation::holds(left[row], right[row])) continue;
      build.refuse(describe_element(argument_name<Family>(Left), left.varies, row, left[row]), " and ",
                   describe_element(argument_name<Family>(Right), right.varies, row, right[row]),
                   ", but the first must be ", +Relation::description, " the second");
    }
  }
}

template <class Family, class... Domains, class... Relations, class... Nodes>
[[gnu::cold]] void check_arguments(const builder& build, list_of<Domains...> /*domains*/,
                                   list_of<Relations...> /*relations*/, const Nodes&... nodes) {
  std::size_t position = 0;
  std::size_t size = 0;
  const char* owner = nullptr;
  for (const auto& [varies, own] : {std::pair(Nodes::varies, nodes.size)...}) {
    const char* const name = argument_name<Family>(position++);
    if (!varies) continue;
    if (owner != nullptr && own != size)
      build.refuse(owner, " has ", size, " elements, but ", name, " has ", own);
    owner = name;
    size = own;
  }
  position = 0;
  (check_domain<Domains>(build, argument_name<Family>(position++), nodes), ...);
  (check_relation<Family, Relations>(build, typename Relations::arguments{}, nodes...), ...);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
