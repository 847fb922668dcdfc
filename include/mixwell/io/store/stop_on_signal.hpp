// Turns Ctrl-C and SIGTERM into a request to stop.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>

#include <mixwell/run/stop.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// While it lives, Ctrl-C and SIGTERM request a stop through `token()`, and a second Ctrl-C ends the program.
/// The handlers from before come back when it dies.
class stop_on_signal {
 public:
  stop_on_signal() {
    for (std::size_t i = 0; i < signals.size(); ++i) {
      struct sigaction action{};
      action.sa_handler = [](int /*signal*/) { ++heard; };
      // Batch systems send SIGTERM more than once, and mean no more by it.
      action.sa_flags = static_cast<int>(SA_RESTART | (signals[i] == SIGINT ? SA_RESETHAND : 0));
      sigemptyset(&action.sa_mask);
      sigaction(signals[i], &action, &before_[i]);
    }
  }
  stop_on_signal(const stop_on_signal&) = delete;
  stop_on_signal& operator=(const stop_on_signal&) = delete;
  ~stop_on_signal() {
    for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &before_[i], nullptr);
  }

  /// For the option `stop`.
  [[nodiscard]] stop_option token() const { return heard_since{earlier_}; }

 private:
  static constexpr std::array signals{SIGINT, SIGTERM};
  static inline std::atomic<int> heard = 0;  // a handler can reach nothing but a global

  struct heard_since {
    int earlier;

    [[nodiscard]] static bool stop_possible() { return true; }
    [[nodiscard]] bool stop_requested() const { return heard != earlier; }
  };

  std::array<struct sigaction, signals.size()> before_{};
  int earlier_ = heard;
};

}  // namespace mixwell::inline MIXWELL_ABI
