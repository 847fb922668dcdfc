// The cosine and sine of an angle that needs no reduction.
#pragma once

#include <array>

#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// cos 2πt and sin 2πt, for |t| <= 1/2. Near t = 0 the sine keeps its relative accuracy.
template <lane_number T>
[[nodiscard, gnu::always_inline]] inline std::array<T, 2> on_unit_circle(const T& t) {
  // Chebyshev fits to sin(πt/2) / t and cos(πt/2) as functions of t².
  constexpr std::array sine_series{1.5707963267948966,    -0.6459640975062443,   0.07969262624604301,
                                   -0.004681754132340976, 0.0001604411507421909, -3.59864335298231e-06,
                                   5.633933781537854e-08};
  constexpr std::array cosine_series{1.0,
                                     -1.2337005501361513,
                                     0.25366950789986475,
                                     -0.02086348073494657,
                                     0.000919259950041661,
                                     -2.520013526428479e-05,
                                     4.6552961874867623e-07};
  const T sine = t * polynomial(t * t, sine_series);
  const T cosine = polynomial(t * t, cosine_series);
  // Doubling the angle twice spreads its quarter turn over the whole circle.
  const T sine2 = (sine + sine) * cosine;
  const T cosine2 = 1 - ((sine + sine) * sine);
  return {1 - ((sine2 + sine2) * sine2), (sine2 + sine2) * cosine2};
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
