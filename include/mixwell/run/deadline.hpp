// A time limit or a request to stop, and how many transitions may be taken before the clock is read again.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include <mixwell/core/error.hpp>
#include <mixwell/run/stop.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// It only cuts a run into stretches, which changes no draw. With no limit it never reads the clock.
class deadline {
 public:
  using seconds = std::chrono::duration<double>;

  /// `paced` keeps the stretches brief even with nothing to end the run.
  deadline(std::optional<seconds> limit, stop_option stop, bool paced)
      : stop_(std::move(stop)), limited_(paced || stop_.stop_possible()) {
    set_limit(limit);
  }

  /// `limit` from now.
  void set_limit(std::optional<seconds> limit) {
    if (limit) require(limit->count() > 0, "time_limit must be positive, got ", limit->count(), " seconds");
    end_ = limit ? now() + limit->count() : std::numeric_limits<double>::infinity();
    limited_ = limited_ || limit.has_value();
  }

  /// From now on a stretch takes about `longest` seconds, unless an earlier call asked for more.
  void pace(double longest = 0) {
    limited_ = true;
    longest_stretch_ = std::max(longest_stretch_, longest);
  }

  /// The next stretch is one transition. For a change after which transitions may be much slower.
  void reset_transition_budget() { stretch_ = 1; }

  [[nodiscard]] bool stopped() const { return stop_.stop_requested(); }
  [[nodiscard]] bool passed() const { return limited_ && (stopped() || now() >= end_); }

  /// The most transitions for the next stretch: 0 once the time is up. Stretches start at one transition, and
  /// double while they are brief.
  [[nodiscard]] std::int64_t allowed(std::int64_t most) {
    if (!limited_) return most;
    last_ = now();
    return last_ < end_ && !stopped() ? std::min(most, stretch_) : 0;
  }

  void took(std::int64_t transitions) {
    if (!limited_) return;
    const double time = now();
    const double affordable = std::min(longest_stretch_, end_ - time) * static_cast<double>(transitions) /
                              std::max(time - last_, 1e-9);
    stretch_ = static_cast<std::int64_t>(
        std::clamp(affordable, 1.0, 2.0 * static_cast<double>(std::min<std::int64_t>(stretch_, 1 << 20))));
  }

 private:
  [[nodiscard]] static double now() {
    return seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  double longest_stretch_ = 0.005, last_ = 0, end_ = 0;
  std::int64_t stretch_ = 1;
  stop_option stop_;
  bool limited_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
