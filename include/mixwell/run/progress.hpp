// Tells the user how far a run has come.
#pragma once

#include <chrono>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include <mixwell/core/error.hpp>

namespace mixwell::inline MIXWELL_ABI {

struct progress {
  bool warming_up;
  std::int64_t done;                  ///< transitions of warm-up, or else draws, per chain
  std::optional<std::int64_t> total;  ///< empty where the run decides for itself
  // Each of these is NaN while it is not known.
  double seconds_left = std::numeric_limits<double>::quiet_NaN();  ///< in this phase, at its pace so far
  double acceptance = seconds_left;                                ///< over all chains, after warm-up
  double ess = seconds_left;  ///< a rough one: the least of a few quantities, from their latest draws
  bool last = false;          ///< no report follows

  /// `draws 4500 of 10000, 12 s left, acceptance 23%, ESS ~830`
  [[nodiscard, gnu::cold, gnu::noinline]] std::string text() const {
    std::string line = warming_up ? "warm-up" : "draws";
    const auto add = [&](const char* before, double value, const char* after) {
      if (value >= 0 && value < 1e18) line += detail::message(before, std::llround(value), after);
    };
    add(" ", static_cast<double>(done), "");
    add(" of ", static_cast<double>(total.value_or(-1)), "");
    if (!last) {
      if (seconds_left < 120)
        add(", ", seconds_left, " s left");
      else if (seconds_left < 7200)
        add(", ", seconds_left / 60, " min left");
      else
        add(", ", seconds_left / 3600, " h left");
    }
    add(", acceptance ", 100 * acceptance, "%");
    add(", ESS ~", ess, "");
    return line;
  }
};

/// For a batch job, `.progress = log_lines{}` writes a line at the start of each phase, at the end, and at
/// intervals in between.
class log_lines {
 public:
  explicit log_lines(std::chrono::duration<double> every = std::chrono::minutes(1), std::FILE* to = stderr)
      : every_(every), to_(to) {}

  void operator()(const progress& now) {
    const auto time = std::chrono::steady_clock::now();
    if (now.warming_up == warming_up_ && !now.last && time - written_ < every_) return;
    warming_up_ = now.warming_up;
    written_ = time;
    std::fprintf(to_, "mixwell: %s\n", now.text().c_str());
    std::fflush(to_);
  }

 private:
  std::chrono::duration<double> every_;
  std::FILE* to_;
  std::chrono::steady_clock::time_point written_;
  std::optional<bool> warming_up_;
};

/// `true` for a bar on standard error if that is a terminal, `false` for silence, or a function to call.
class progress_option {
 public:
  // NOLINTBEGIN(google-explicit-constructor): `.progress = false` converts implicitly.
  progress_option(bool shown = true) : shown_(shown) {}
  template <std::invocable<const progress&> Callback>
  progress_option(Callback callback) : callback_(std::move(callback)) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool shown() const { return shown_; }
  [[nodiscard]] const std::function<void(const progress&)>& callback() const { return callback_; }

 private:
  std::function<void(const progress&)> callback_;
  bool shown_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI
