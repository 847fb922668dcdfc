// The parameters of a formula. Their types are known at compile time, but not how many names there are.
#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include <mixwell/distribution/family.hpp>
#include <mixwell/target/formula/builder.hpp>
#include <mixwell/target/space/space.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

/// Has the interface of `space`, but for the members that need one type per parameter.
template <class... Kinds>
class found_space : public transforms<found_space<Kinds...>> {
 public:
  static constexpr std::size_t extent = std::dynamic_extent;
  static constexpr std::size_t free_extent = std::dynamic_extent;
  static constexpr bool unconstrained = (Kinds::unconstrained && ...);

  [[gnu::cold]] explicit found_space(const std::vector<declaration>& declarations) {
    for (const declaration& each : declarations) (add(each.as<Kinds>()), ...);
  }

  [[nodiscard]] const space_names& names() const { return names_; }
  [[nodiscard]] std::size_t size() const { return names_.all.size(); }
  [[nodiscard]] std::size_t free_size() const { return free_size_; }

  /// Calls `visit(parameter, offset, free_offset)` for each parameter in turn.
  void for_each(auto visit) const {
    for (std::size_t next = 0; next < size();) {
      by_kind([&](const auto& parameter, std::size_t offset, std::size_t free_offset) {
        if (offset != next) return;
        visit(parameter, offset, free_offset);
        next += parameter.size();
      });
    }
  }

 private:
  friend transforms<found_space>;

  template <class Kind>
  struct placed {
    Kind parameter;
    std::size_t offset, free_offset;
  };
  template <class Kind>
  using list = std::vector<placed<Kind>>;
  struct lists : list<Kinds>... {};

  template <class Kind>
  [[gnu::cold]] void add(const Kind* parameter) {
    if (parameter == nullptr) return;
    static_cast<list<Kind>&>(placed_).push_back({*parameter, size(), free_size_});
    names_.add(parameter->shape.variables(parameter->name), parameter->is_hidden);
    free_size_ += parameter->free_size();
  }

  /// The same as `for_each`, in the order that needs no search.
  [[gnu::always_inline]] void by_kind(auto visit) const {
    (visit_each(static_cast<const list<Kinds>&>(placed_), visit), ...);
  }
  [[gnu::always_inline]] static void visit_each(const auto& all, auto& visit) {
    for (const auto& each : all) visit(each.parameter, each.offset, each.free_offset);
  }

  lists placed_;
  space_names names_;
  std::size_t free_size_ = 0;
};

/// Every mention of a parameter among the template arguments of `T`, however deep.
template <class T>
struct mentions {
  using type = list_of<>;
};
template <template <class...> class Template, class... Arguments>
struct mentions<Template<Arguments...>> {
  using type = std::conditional_t<is_parameter<Template<Arguments...>>, list_of<Template<Arguments...>>,
                                  concatenated<typename mentions<Arguments>::type...>>;
};

template <class... Kinds>
struct distinct {
  using space_type = found_space<Kinds...>;

  template <class Next>
  std::conditional_t<(std::is_same_v<Kinds, Next> || ...), distinct, distinct<Kinds..., Next>> operator+(
      list_of<Next> /*next*/) const;
};

template <class... Mentions>
auto space_of(list_of<Mentions...> /*mentions*/) {
  static_assert(sizeof...(Mentions) > 0, "a formula needs a parameter");
  // One mention is one parameter. With its size known at compile time, a kernel's loops unroll.
  return std::type_identity<
      std::conditional_t<sizeof...(Mentions) == 1, space<Mentions...>,
                         typename decltype((distinct<>{} + ... + list_of<Mentions>{}))::space_type>>{};
}

template <class... Statements>
using space_for = typename decltype(space_of(concatenated<typename mentions<Statements>::type...>{}))::type;

template <class Space>
[[nodiscard]] Space make_space(std::type_identity<Space> /*type*/,
                               const std::vector<declaration>& declarations) {
  return Space(declarations);
}
template <class Only>
[[nodiscard]] space<Only> make_space(std::type_identity<space<Only>> /*type*/,
                                     const std::vector<declaration>& declarations) {
  return space<Only>(*declarations[0].as<Only>());
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
