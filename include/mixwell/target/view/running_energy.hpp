// An energy kept as the sum of its changes, and the test of that sum against the total.
#pragma once

#include <cmath>
#include <cstddef>
#include <iomanip>
#include <string>

#include <mixwell/core/error.hpp>
#include <mixwell/core/placement.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T>
struct running_energy {
  static constexpr const char* complaint = "The energy changes disagree with total_energy";

  T value = 0;
  T origin = 0;   ///< the total from which the sum began
  T squares = 0;  ///< of the changes since
  bool known = false;

  void restart(const T& total) { *this = {total, total, 0, true}; }

  [[gnu::always_inline]] void add(const T& change) {
    value += change;
    squares += change * change;
  }

  /// To 2^-24 of `unit`. The last digits of the sum drift slowly, and would break the ties of a discrete
  /// energy in a way that R-hat and ESS take for a failure to mix.
  [[nodiscard]] T rounded(double unit) const {
    return floor((value * (0x1p24 / unit)) + 0.5) * (0x1p-24 * unit);
  }

  void swap(std::size_t lane, running_energy& other, std::size_t other_lane) {
    swap_lanes(value, lane, other.value, other_lane);
    swap_lanes(origin, lane, other.origin, other_lane);
    swap_lanes(squares, lane, other.squares, other_lane);
    known = other.known = known && other.known;
  }

  /// Empty if rounding explains the gap to `total`, whose relative error is `precision`. Changes may have
  /// been worked out in single precision. `unit` is an energy that counts as small even if all of these are
  /// zero.
  [[nodiscard, gnu::cold]] std::string disagreement(const T& total, double precision, double unit,
                                                    const placement& place) const {
    for (std::size_t lane = 0; lane < place.slots; ++lane) {
      const double from = origin.lane(lane);
      const double summed = value.lane(lane);
      const double allowed =
          (precision * (std::abs(from) + std::abs(summed) + unit)) + (1e-5 * std::sqrt(squares.lane(lane)));
      if (std::isfinite(summed) && std::abs(summed - total.lane(lane)) <= allowed) continue;
      return message(std::setprecision(12), complaint, ": in chain ", place.chain(lane) + 1,
                     " the moves took the energy from ", from, " to ", summed, ", but total_energy gives ",
                     total.lane(lane),
                     ". Check that each change is the new energy minus the old, and that the state changes "
                     "exactly when a move is accepted.");
    }
    return {};
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
