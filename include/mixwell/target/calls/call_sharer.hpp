// Hands one pack's calls of a `double` function, one by one, to the threads or ranks that are free.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <mixwell/core/executor.hpp>
#include <mixwell/core/placement.hpp>
#include <mixwell/core/team.hpp>
#include <mixwell/simd/number.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Whether ranks share out single calls, and not whole packs.
template <class Target, class T>
concept shares_calls = T::width > 1 && requires { requires Target::costs_scalar_calls; };

template <lane_number T>
void transfer_lane(archive& archive, T& number, std::size_t lane) {
  double value = number.lane(lane);
  archive(value);
  number.set_lane(lane, value);
}

class call_sharer {
 public:
  explicit call_sharer(const placement& place)
      : executor_(place.threads), ranks_(place.ranks), helped_(place.helped), serial_(serial(place)) {}

  [[nodiscard]] static bool serial(const placement& place) {
    return place.threads == 1 && !place.helped && place.ranks == nullptr;
  }
  [[nodiscard]] bool serial() const { return serial_; }

  /// `call(lane)` for each wanted lane of `values`. `transfer(lane, archive)` lists all that it changes.
  /// Returns the number of calls, on all ranks together.
  template <lane_number T>
  [[gnu::noinline]] std::size_t for_each(std::span<const T> values, const typename T::mask& wanted,
                                         const auto& call, const auto& transfer) {
    std::array<std::uint8_t, T::width> lanes{};
    std::size_t count = 0;
    for (std::uint8_t lane = 0; lane < T::width; ++lane) {
      if (is_set(wanted, lane)) lanes[count++] = lane;
    }
    const auto task = [&](std::size_t i) { call(lanes[i]); };
    if (ranks_ != nullptr) {
      const auto outcome = [&](std::size_t i, archive& archive) { transfer(lanes[i], archive); };
      const std::span points(reinterpret_cast<const double*>(values.data()), values.size() * T::width);
      if (count > 0)
        ranks_->share({{lanes.data(), count}, task_ref(&task), transfer_ref(&outcome), points, T::width});
    } else if (helped_) {
      executor_.for_each_part(count, task_ref(&task));
    } else {
      executor_.for_each(count, task_ref(&task), static_cast<double>(count));
    }
    return count;
  }

 private:
  executor executor_;
  rank_link* ranks_;
  bool helped_, serial_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
