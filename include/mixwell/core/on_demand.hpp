// Scratch space that costs nothing, even to compile, until it is first asked for.
#pragma once

#include <utility>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Holds one object, always asked for by the same type. A copy starts empty.
class on_demand {
 public:
  on_demand() = default;
  on_demand(const on_demand& /*other*/) noexcept {}
  on_demand& operator=(const on_demand& /*other*/) noexcept {  // NOLINT(*-self-assignment, cert-oop54-cpp)
    clear();
    return *this;
  }
  ~on_demand() { clear(); }

  template <class T, class... Arguments>
  [[nodiscard]] T& get(Arguments&&... arguments) {
    if (held_ == nullptr) [[unlikely]] {
      held_ = new T(std::forward<Arguments>(arguments)...);
      destroy_ = [](void* held) { delete static_cast<T*>(held); };
    }
    return *static_cast<T*>(held_);
  }

 private:
  void clear() noexcept {
    if (held_ != nullptr) destroy_(std::exchange(held_, nullptr));
  }

  void* held_ = nullptr;
  void (*destroy_)(void*) = nullptr;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
