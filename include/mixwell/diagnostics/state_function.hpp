// A user's lambda or formula as a function of a run's named quantities.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/target/calls/caller.hpp>
#include <mixwell/target/formula/function.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// What stands for an argument of a lambda: a scalar's label, such as "eta[3]", or a declaration such as
/// `real("eta", 8)`, which arrives as it would in a density.
template <class T>
concept argument_name = parameter_declaration<T> || std::convertible_to<T, std::string>;

namespace detail {

template <argument_name Name>
[[nodiscard]] auto declaration_of(const Name& name) {
  if constexpr (parameter_declaration<Name>) {
    return name;
  } else {
    return real(name);
  }
}

template <class Name>
using declaration_for = decltype(declaration_of(std::declval<const Name&>()));

/// Has the interface of `state_function`.
template <class F, class... Parameters>
class named_function {
  using space_type = space<Parameters...>;

  struct parts {
    std::shared_ptr<F> f;
    space_type arguments;
    std::vector<std::size_t> reads;
    function_description description;
  };

 public:
  template <lane_number T>
  class evaluator {
   public:
    explicit evaluator(const named_function& function)
        : parts_(function.parts_),
          call_(*parts_->f, parts_->arguments, {}, parts_->description),
          gathered_(parts_->reads.size()) {}

    void operator()(const T* values, const typename T::mask& wanted, T* out) {
      for (std::size_t i = 0; i < gathered_.size(); ++i) gathered_[i] = values[parts_->reads[i]];
      ++log_.evaluations;
      *out = call_(parts_->arguments, gathered_.data(), wanted, log_);
    }

   private:
    std::shared_ptr<const parts> parts_;
    caller<space_type, F, T> call_;
    heap_array<T> gathered_;
    density_log log_;
  };

  named_function(const names& layout, std::shared_ptr<F> f, const Parameters&... parameters)
      : parts_(new parts{std::move(f), space_type(parameters...), {}, {"the function of"}}) {
    for (const variable& each : parts_->arguments.names().all.variables()) {
      const auto [offset, size] = layout.find(each.name);
      require(size == each.size(), "'", each.name, "' has ", size,
              " elements, but the function's argument has ", each.size(),
              ": name one element, or give a declaration such as real(\"", each.name, "\", ", size, ")");
      for (std::size_t i = 0; i < size; ++i) parts_->reads.push_back(offset + i);
      parts_->description.label += message(parts_->reads.size() == size ? " '" : ", '", each.name, "'");
    }
  }

  /// Replaces what errors say about the function.
  void set_description(const function_description& description) { parts_->description = description; }

  [[nodiscard]] static std::size_t size() { return 1; }
  /// The only values that it looks at.
  [[nodiscard]] const std::vector<std::size_t>& reads() const { return parts_->reads; }

 private:
  std::shared_ptr<parts> parts_;
};

/// A formula, or a lambda of `parameters`, as a function of numbers laid out as `layout` says.
template <class F, class... Parameters>
[[nodiscard]] auto bind_function(const names& layout, const std::shared_ptr<F>& f,
                                 const Parameters&... parameters) {
  if constexpr (formula<F>) {
    static_assert(sizeof...(Parameters) == 0, "a formula names its own arguments");
    return function_of(layout, *f);
  } else {
    static_assert(sizeof...(Parameters) > 0,
                  "name the function's arguments after it, such as \"mu\" or real(\"eta\", 8)");
    if constexpr (check_function<F, Parameters...>())
      return named_function<F, Parameters...>(layout, f, parameters...);
  }
}

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
