// The 224 hard disks in a periodic box of Metropolis, Rosenbluth, Rosenbluth, Teller and Teller (1953).
#pragma once

#include <array>
#include <cstdint>
#include <numbers>

#include <mixwell/mixwell.hpp>

namespace hard_disks {

/// The side of the box is 2^32, so unsigned coordinates wrap around by themselves.
struct box {
  static constexpr unsigned disks = 224;
  static constexpr double area_fraction = 0.3;
  static constexpr float diameter_squared = 0x1p64 * 4 * area_fraction / (disks * std::numbers::pi);
  std::array<std::uint32_t, disks> x, y;

  /// On a grid of 14 x 16.
  box() {
    for (unsigned i = 0; i < disks; ++i) {
      x[i] = i % 14 * (UINT32_MAX / 14);
      y[i] = i / 14 * (UINT32_MAX / 16);
    }
  }

  [[nodiscard]] float distance_squared(unsigned i, std::uint32_t to_x, std::uint32_t to_y) const {
    const auto dx = static_cast<float>(static_cast<std::int32_t>(x[i] - to_x));
    const auto dy = static_cast<float>(static_cast<std::int32_t>(y[i] - to_y));
    return dx * dx + dy * dy;
  }

  /// Whether disk `i` would fit there. With no early exit the loop vectorises.
  [[nodiscard]] bool fits(unsigned i, std::uint32_t to_x, std::uint32_t to_y) const {
    const auto overlaps = [&](unsigned j) {
      return distance_squared(j, to_x, to_y) < diameter_squared ? 1 : 0;
    };
    int count = 0;
    for (unsigned j = 0; j < disks; ++j) count += overlaps(j);
    return count == overlaps(i);
  }

  /// PA/NkT, from the density of pairs at contact. The weights extrapolate to it along a straight line.
  [[nodiscard]] double pressure() const {
    constexpr double shell = 0.3;
    double contacts = 0;
    for (unsigned i = 0; i < disks; ++i) {
      for (unsigned j = 0; j < i; ++j) {
        const double depth = (distance_squared(j, x[i], y[i]) * (1 / diameter_squared) - 1) * (1 / shell);
        if (depth < 1) contacts += 4 - 6 * depth;
      }
    }
    return 1 + contacts / (shell * disks);
  }
};

/// Up to 1/32 of the box each way, which is three quarters of a diameter.
inline constexpr std::uint32_t reach = (1 << 27) - 1;

inline constexpr auto displace = [](box& b, mixwell::attempt& attempt) {
  const unsigned i = attempt.site(box::disks);
  const std::uint32_t x = b.x[i] + attempt.below(2 * reach + 1) - reach;
  const std::uint32_t y = b.y[i] + attempt.below(2 * reach + 1) - reach;
  if (b.fits(i, x, y) && attempt.accepts(0)) {
    b.x[i] = x;
    b.y[i] = y;
  }
};

}  // namespace hard_disks
