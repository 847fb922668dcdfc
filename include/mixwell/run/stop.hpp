// A request from outside that a run should end.
#pragma once

#include <atomic>
#include <concepts>
#include <functional>
#include <utility>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// What the option `stop` takes. It does not name `std::stop_token`, which libc++ lacks before version 20.
class stop_option {
 public:
  stop_option() = default;

  /// A `std::stop_token`, or anything like one.
  template <class Token>
    requires requires(const Token& token) {
      { token.stop_requested() } -> std::convertible_to<bool>;
      { token.stop_possible() } -> std::convertible_to<bool>;
    }
  stop_option(Token token) {  // NOLINT(google-explicit-constructor)
    if (token.stop_possible()) requested_ = [held = std::move(token)] { return held.stop_requested(); };
  }

  /// A flag that outlives the run, and that stays set once it has been set.
  stop_option(const std::atomic<bool>* flag) {  // NOLINT(google-explicit-constructor)
    if (flag != nullptr) requested_ = [flag] { return flag->load(); };
  }

  [[nodiscard]] bool stop_possible() const { return static_cast<bool>(requested_); }
  [[nodiscard]] bool stop_requested() const { return requested_ && requested_(); }

 private:
  std::function<bool()> requested_;
};

}  // namespace mixwell::inline MIXWELL_ABI
