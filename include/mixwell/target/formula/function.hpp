// A formula as a function of a target's state, for expectations and observables.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <mixwell/target/formula/expression.hpp>
#include <mixwell/target/formula/workspace.hpp>

namespace mixwell::inline MIXWELL_ABI {

namespace detail {

template <class Node>
class state_function {
 public:
  /// One for each pack of chains.
  template <lane_number T>
  class evaluator {
   public:
    explicit evaluator(const state_function& function) : function_(function), memory_(*function.needs_) {}

    /// Writes `size()` numbers, of which only the lanes `wanted` mean anything.
    void operator()(const T* values, const typename T::mask& wanted, T* out) {
      ++log_.evaluations;
      write_rows(function_.node_, memory_.frame_for(values, wanted, log_), out);
    }

   private:
    state_function function_;
    fused::workspace<T> memory_;
    density_log log_;
  };

  state_function(const Node& node, fused::resources needs)
      : node_(node), needs_(std::make_shared<fused::resources>(std::move(needs))) {}

  [[nodiscard]] std::size_t size() const { return node_.size; }

 private:
  Node node_;
  std::shared_ptr<const fused::resources> needs_;
};

}  // namespace detail

/// `value` as a function of numbers laid out as `layout` says: the `names().all` of any continuous target's
/// space, or its `observed()` names. Parameters are matched by name, and an unknown one is an error.
[[nodiscard]] auto function_of(const names& layout, const formula auto& value) {
  detail::fused::builder build(&layout);
  build.begin({"a function of the state"});
  const auto node = lower(build, value);
  return detail::state_function(node, std::move(build.needs));
}

}  // namespace mixwell::inline MIXWELL_ABI
