// A borrowed function, with its type forgotten.
#pragma once

#include <cstddef>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// One copy of the function's machine code serves every thread and rank, and so gives the same bits on all.
template <class... Arguments>
class function_ref {
 public:
  template <class F>
  explicit function_ref(const F* f) : f_(f), call_(&call<F>) {}

  void operator()(Arguments... arguments) const { call_(f_, arguments...); }

 private:
  template <class F>
  [[gnu::noinline]] static void call(const void* f, Arguments... arguments) {
    (*static_cast<const F*>(f))(arguments...);
  }

  const void* f_;
  void (*call_)(const void*, Arguments...);
};

using task_ref = function_ref<std::size_t>;

}  // namespace mixwell::inline MIXWELL_ABI::detail
