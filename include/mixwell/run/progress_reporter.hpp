// Decides when progress is reported, and draws the bar.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>

#include <mixwell/core/system.hpp>
#include <mixwell/core/team.hpp>
#include <mixwell/run/progress.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// For one phase of a run. It reports at most five times a second; a callback also hears of the start and the
/// end.
class progress_reporter {
 public:
  progress_reporter(const progress_option& option, team ranks)
      : option_(&option),
        ranks_(ranks),
        silent_(!ranks.leads() || (!option.shown() && !option.callback())),
        unwatched_(!ranks.any(!silent_)) {}
  progress_reporter(const progress_reporter&) = delete;
  progress_reporter& operator=(const progress_reporter&) = delete;
  ~progress_reporter() {
    if (printed_) std::fputs("\r\x1b[K", stderr);
  }

  /// Whether the leader is to `show` now, with `done` transitions or draws behind.
  [[nodiscard]] bool due(std::int64_t done, bool last = false) {
    return !unwatched_ && ranks_.any(due_here(done, last));
  }

  /// How many values a new measure of the ESS may take in: 0 if it is too soon. At some 100 ns each, and at
  /// times that grow by half, measuring takes 2% of the run.
  [[nodiscard]] double affordable_values() const { return elapsed_ > 1.5 * measured_ ? 7e4 * elapsed_ : 0; }
  void measured(double ess_per_draw) {
    ess_per_draw_ = ess_per_draw;
    measured_ = elapsed_;
  }

  /// A run with no total ends at `next_check` or later, once it has `wanted_ess`.
  [[gnu::cold, gnu::noinline]] void show(progress now, double next_check = 0, double wanted_ess = 0) {
    const auto done = static_cast<double>(now.done);
    const double end =
        now.total ? static_cast<double>(*now.total) : std::max(wanted_ess / ess_per_draw_, next_check);
    if (now.done > first_)
      now.seconds_left = (end - done) * elapsed_ / static_cast<double>(now.done - first_);
    now.ess = ess_per_draw_ * done;
    if (option_->callback()) {
      option_->callback()(now);
    } else {
      draw_bar(done <= end ? done / std::max(1.0, end) : 0, now.text());
    }
  }

 private:
  [[nodiscard, gnu::noinline]] bool due_here(std::int64_t done, bool last) {
    const bool called_back = option_->callback() != nullptr;
    if (silent_ || (last && !called_back)) return false;
    const auto time = std::chrono::steady_clock::now();
    if (first_ < 0) {
      first_ = done;
      start_ = time;
      return called_back;
    }
    const double elapsed = std::chrono::duration<double>(time - start_).count();
    if (!last && elapsed < elapsed_ + 0.2) return false;
    elapsed_ = elapsed;
    silent_ = !called_back && !standard_error_is_terminal();
    return !silent_;
  }

  // A line that wraps cannot be drawn over, so the bar gives way to the text on 80 columns.
  void draw_bar(double share, const std::string& text) {
    const int width = std::clamp(76 - static_cast<int>(text.size()), 0, 10);
    printed_ = std::fprintf(stderr, "\r[%-*.*s] %s\x1b[K", width, static_cast<int>(width * share),
                            "==========", text.c_str()) > 0;
  }

  const progress_option* option_;
  team ranks_;
  std::chrono::steady_clock::time_point start_;
  std::int64_t first_ = -1;
  double elapsed_ = 0, measured_ = 0;
  double ess_per_draw_ = progress{}.ess;
  bool silent_, unwatched_, printed_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
