// A target's parameters, laid end to end.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/core/names.hpp>
#include <mixwell/target/parameter.hpp>
#include <mixwell/target/space/transforms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// What the sampler needs to know of the parameters that does not depend on their types.
struct space_names {
  names all;
  names visible;
  std::vector<std::size_t> visible_indices;  // into `all`

  [[gnu::noinline]] void add(const std::vector<variable>& variables, bool hidden) {
    for (const variable& each : variables) {
      const std::size_t first = all.size();
      all.add(each);
      if (hidden) continue;
      visible.add(each);
      for (std::size_t i = first; i < all.size(); ++i) visible_indices.push_back(i);
    }
  }
};

}  // namespace detail

/// Values are on the declared scale, and free coordinates on the unconstrained one; both in declared order.
template <parameter_declaration... Parameters>
class space : public detail::transforms<space<Parameters...>> {
 public:
  using indices = std::index_sequence_for<Parameters...>;
  static constexpr std::size_t extent = detail::total_extent<Parameters::extent...>;
  static constexpr std::size_t free_extent = detail::total_extent<Parameters::free_extent...>;
  /// Whether the two scales are the same.
  static constexpr bool unconstrained = (Parameters::unconstrained && ...);

  [[gnu::noinline]] explicit space(Parameters... given) : parameters_(std::move(given)...) {
    for_each([&](const auto& parameter, std::size_t /*offset*/, std::size_t /*free_offset*/) {
      names_.add(parameter.shape.variables(parameter.name), parameter.is_hidden);
      free_size_ += parameter.free_size();
    });
  }

  [[nodiscard]] const std::tuple<Parameters...>& parameters() const { return parameters_; }
  [[nodiscard]] const detail::space_names& names() const { return names_; }
  [[nodiscard]] std::size_t size() const {
    return extent == std::dynamic_extent ? names_.all.size() : extent;
  }
  [[nodiscard]] std::size_t free_size() const {
    return free_extent == std::dynamic_extent ? free_size_ : free_extent;
  }

  /// Where the values of parameter `Index` begin.
  template <std::size_t Index>
  [[nodiscard, gnu::always_inline]] std::size_t offset() const {
    return offset<Index>(indices{});
  }

  /// Calls `visit(parameter, offset, free_offset)` for each parameter in turn.
  [[gnu::always_inline]] void for_each(auto visit) const { visit_each(visit, indices{}); }

  /// Calls `f` with one argument per parameter, each a view of `values`.
  template <class T>
  [[gnu::always_inline]] decltype(auto) apply(auto&& f, const T* values) const {
    return apply_each(f, values, indices{});
  }

 private:
  template <std::size_t Index, std::size_t... I>
  [[nodiscard, gnu::always_inline]] std::size_t offset(std::index_sequence<I...> /*all*/) const {
    return ((I < Index ? std::get<I>(parameters_).size() : 0) + ... + 0);
  }
  template <std::size_t Index, std::size_t... I>
  [[nodiscard, gnu::always_inline]] std::size_t free_offset(std::index_sequence<I...> /*all*/) const {
    return ((I < Index ? std::get<I>(parameters_).free_size() : 0) + ... + 0);
  }

  template <std::size_t... I>
  [[gnu::always_inline]] void visit_each(auto& visit, std::index_sequence<I...> all) const {
    (visit(std::get<I>(parameters_), offset<I>(all), free_offset<I>(all)), ...);
  }
  template <class T, std::size_t... I>
  [[gnu::always_inline]] decltype(auto) apply_each(auto& f, const T* values,
                                                   std::index_sequence<I...> all) const {
    return f(std::get<I>(parameters_).shape.argument(values + offset<I>(all))...);
  }

  std::tuple<Parameters...> parameters_;
  detail::space_names names_;
  std::size_t free_size_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI
