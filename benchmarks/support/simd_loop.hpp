// The limit for random-walk Metropolis: a hand-written loop with a chain in each SIMD lane.
//
// It borrows the library's vector arithmetic and formulas for variates, the fastest that we know, and nothing
// else. Its state and generators are local variables, it makes each variate just before its use, and it
// checks nothing: no NaN, no branch in the density, no acceptance rate, and no shift to keep the variance
// accurate.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <mixwell/random/variates.hpp>
#include <mixwell/random/xoshiro.hpp>

namespace hand_written {

/// Returns the sums and the sums of squares. `steps` is rounded up to a multiple of four.
template <std::size_t Chains, class Model>
[[gnu::noinline, gnu::flatten]] auto in_lanes(const Model model, std::int64_t steps) {
  namespace detail = mixwell::detail;
  using number = mixwell::lanes<Chains>;
  using point = std::array<number, Model::dimension>;
  constexpr std::size_t d = Model::dimension;
  constexpr std::size_t groups = Chains / mixwell::narrow_width;
  constexpr std::size_t at_once = detail::rough_normal_law::rows;

  std::array<detail::xoshiro<detail::variate_lanes>, 2> bits{};
  for (std::size_t i = 0; i < bits.size(); ++i)
    bits[i] = bits[i].seeded([&](std::size_t lane) { return detail::subkey(i, lane); });
  point x{};
  point sums{};
  point squares{};
  number current = model(x);
  for (; steps > 0; steps -= at_once) {
    std::array<detail::variate_lanes, at_once * d * groups> normals;
    for (std::size_t i = 0; i < d * groups; ++i)
      detail::rough_normal_law::draw(bits[0], &normals[at_once * i], 1);
    for (std::size_t step = 0; step < at_once; ++step) {
      std::array<detail::variate_lanes, groups> exponential;
      for (auto& each : exponential) detail::exponential_law::draw(bits[1], &each, 1);
      const auto read = [](const auto& first) {
        return number::load(reinterpret_cast<const double*>(&first));
      };
      point y;
      for (std::size_t k = 0; k < d; ++k)
        y[k] = fma(read(normals[((step * d) + k) * groups]), model.scale, x[k]);
      const number proposed = model(y);
      const auto accept = proposed > current - read(exponential[0]);
      current = select(accept, proposed, current);
      for (std::size_t k = 0; k < d; ++k) {
        x[k] = select(accept, y[k], x[k]);
        sums[k] += x[k];
        squares[k] = fma(x[k], x[k], squares[k]);
      }
    }
  }
  return std::array{sums, squares};
}

}  // namespace hand_written
