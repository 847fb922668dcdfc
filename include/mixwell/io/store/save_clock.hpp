// When the next save is due.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Left to itself, it risks a tenth of the time since the run began, between half a second and a minute. It
/// waits up to ten minutes where saves would otherwise take more than 2% of the time.
class save_clock {
 public:
  using seconds = std::chrono::duration<double>;

  /// A store with no save yet has one at once.
  save_clock(std::optional<seconds> every, bool saved) : every_(every), due_(saved ? wait(0, 0) : 0) {}

  [[nodiscard]] bool due() const { return elapsed() >= due_; }

  void time(const auto& save) {
    const double begin = elapsed();
    save();
    const double end = elapsed();
    due_ = end + wait(end, end - begin);
  }

 private:
  [[nodiscard]] double wait(double age, double cost) const {
    return every_ ? every_->count() : std::clamp(50 * cost, std::clamp(age / 10, 0.5, 60.0), 600.0);
  }
  [[nodiscard]] double elapsed() const { return seconds(std::chrono::steady_clock::now() - start_).count(); }

  std::optional<seconds> every_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double due_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
