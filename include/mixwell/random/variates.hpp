// Uniform, exponential and normal variates from random words, without a branch or a table.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include <mixwell/simd/circle.hpp>
#include <mixwell/simd/exp_log.hpp>
#include <mixwell/simd/singles.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The top 52 bits, as a number in [1, 2).
template <lane_number T>
[[nodiscard, gnu::always_inline]] inline T one_to_two(const words<T>& word) {
  return ((word >> 12) | words<T>::of(1.0)).as_number();
}

/// (k + 1/2) / 2^52: symmetric about 1/2, and never 0 or 1.
template <lane_number T>
[[nodiscard, gnu::always_inline]] inline T open_uniform(const words<T>& word) {
  return one_to_two(word) - (1 - 0x1p-53);
}

// A law's `draw` makes `rows` variates for each of a generator's lanes, and stores them `stride` doubles
// apart.
using variate_lanes = lanes<narrow_width>;

/// Random words, held in doubles.
struct word_law {
  static constexpr std::size_t rows = 1;
  [[gnu::always_inline]] static void draw(auto& next, variate_lanes* to, std::size_t /*stride*/) {
    *to = next().as_number();
  }
};

/// By inversion. The largest value is 36.7, which leaves out a mass of 1e-16.
struct exponential_law {
  static constexpr std::size_t rows = 1;
  [[gnu::always_inline]] static void draw(auto& next, variate_lanes* to, std::size_t /*stride*/) {
    *to = -log_in_range(open_uniform(next()));
  }
};

/// Box and Muller (1958). The largest radius is 8.57, which leaves out a mass of 1e-16.
struct normal_law {
  static constexpr std::size_t rows = 2;
  [[gnu::always_inline]] static void draw(auto& next, variate_lanes* to, std::size_t stride) {
    const variate_lanes radius = sqrt(-2 * log_in_range(open_uniform(next())));
    const auto [cosine, sine] = on_unit_circle(one_to_two(next()) - 1.5);
    to[0] = radius * cosine;
    to[stride] = radius * sine;
  }
};

/// Box-Muller in single precision, for the steps of a symmetric proposal: normal to about 1e-6, out to a
/// radius of 6.6. Each sign is a random bit of its own, so the Metropolis test is exact whatever the
/// magnitudes.
struct rough_normal_law {
  static constexpr std::size_t rows = 4;
  [[gnu::always_inline]] static void draw(auto& next, variate_lanes* to, std::size_t stride) {
    const word radii = next();
    const word angles = next();
    word x;
    word y;
    for (std::size_t i = 0; i < x.parts.size(); ++i) {
      // The lowest bit of each is a sign, and nothing else.
      const auto for_radius = std::bit_cast<single_words>(radii.parts[i]);
      const auto for_angle = std::bit_cast<single_words>(angles.parts[i]);
      const auto [across, up] = in_first_quadrant(root_exponential(for_radius), for_angle);
      x.parts[i] = top_halves(across, for_angle);
      y.parts[i] = top_halves(up, for_radius);
    }
    const word top = word::filled(~std::uint64_t{0} << 32);
    to[0] = (x & top).as_number();
    to[stride] = (x << 32).as_number();
    to[2 * stride] = (y & top).as_number();
    to[3 * stride] = (y << 32).as_number();
  }

 private:
  using word = words<variate_lanes>;

  /// The root of -log u, for u = 2^k m as in `log_in_range`.
  [[gnu::always_inline]] static singles root_exponential(single_words bits) {
    constexpr auto root_half = std::bit_cast<std::uint32_t>(std::numbers::sqrt2_v<float> / 2);
    const singles scaled = to_number((bits >> 1) | single_words(1));  // u 2^31
    const single_words offset = std::bit_cast<single_words>(scaled) - single_words(root_half + (31 << 23));
    const singles k = to_float(std::bit_cast<single_integers>(offset) >> 23);
    const auto m = std::bit_cast<singles>((offset & single_words((1 << 23) - 1)) + single_words(root_half));
    const singles s = (singles(1) - m) / (singles(1) + m);
    return sqrt(
        fma(k, singles(-std::numbers::ln2_v<float>), s * horner(s * s, 2.0000002, 0.6665226, 0.4129533)));
  }

  /// A point at √2 times `root` from the origin. Its angle from the diagonal stops just short of an eighth of
  /// a turn, so that rounding leaves both coordinates positive.
  [[gnu::always_inline]] static std::array<singles, 2> in_first_quadrant(singles root, single_words bits) {
    const singles t = to_number(bits | single_words(1)) * singles(0.785397F * 0x1p-31F);
    const singles sine_over_t = horner(t * t, 1, -0.16666651, 0.008332036, -0.00019503904);
    const singles along = root * horner(t * t, 1, -0.49999856, 0.041655015, -0.0013585779);
    return {fma(root * t, sine_over_t, along), fnma(root * t, sine_over_t, along)};
  }

  /// Positive floats, rounded to the top halves of doubles, with the lowest bits of `signs`.
  [[gnu::always_inline]] static word::part top_halves(singles magnitudes, single_words signs) {
    const single_words shortened = (std::bit_cast<single_words>(magnitudes) + single_words(4)) >> 3;
    return std::bit_cast<word::part>(shortened + single_words((1023 - 127) << 20) + (signs << 31));
  }

  [[gnu::always_inline]] static singles to_number(single_words bits) {
    return to_float(std::bit_cast<single_integers>(bits));
  }

  [[gnu::always_inline]] static singles horner(singles x, double constant, auto... higher) {
    if constexpr (sizeof...(higher) == 0) {
      return static_cast<float>(constant);
    } else {
      return fma(horner(x, higher...), x, singles(static_cast<float>(constant)));
    }
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
