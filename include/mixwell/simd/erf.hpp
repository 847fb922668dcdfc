// The error function and its complement. These are our own because xsimd's lose half their digits in the
// tail.
#pragma once

#include <array>
#include <cmath>

#include <mixwell/simd/exp_log.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// On lanes the relative error is about x² ulps, which is what rounding x does too.
template <plain_number T>
[[nodiscard]] auto erfc(const T& x) {
  if constexpr (detail::several_lanes<T>) {
    // A Chebyshev fit to (1 + 2x) exp(x²) erfc(x) as a function of (x - 4) / (x + 4), for x up to 28, after
    // Shepherd and Laframboise (1981).
    constexpr std::array series{
        1.2329951186255526,     -0.13962111684056255,    0.015379652102606133,    0.06809705425470212,
        -0.10103906603558063,   0.09373283499798463,     -0.06633036582729279,    0.03716751554242076,
        -0.016197733895959854,  0.005031969952329153,    -0.0007577743061693371,  -0.00019925669640425623,
        0.00015062567141369432, -2.4398609353512906e-05, -1.1232086023404734e-05, 5.706827475068264e-06,
        3.0994402010831546e-07, -8.187662562915786e-07,  5.883230632914435e-08,   1.0181247475149971e-07,
        -9.456271524915692e-09, -8.906208663934622e-09};
    const T a = min(abs(x), 28);
    const T upper = detail::polynomial((a - 4) / (a + 4), series) / fma(a, 2, 1) * exp(-a * a);
    return select(x < 0, 2 - upper, upper);
  } else {
    return detail::per_register([](double value) { return std::erfc(value); }, x);
  }
}

template <plain_number T>
[[nodiscard]] auto erf(const T& x) {
  if constexpr (detail::several_lanes<T>) {
    // erf(x) / x as a function of x², for |x| up to 1/2.
    constexpr std::array series{1.1283791670955126,     -0.37612638903183476,    0.11283791670925353,
                                -0.026866170632887928,  0.00522397737302147,     -0.0008548297753674966,
                                0.00012053335124353741, -1.4845849259707869e-05, 1.4725865480556744e-06};
    return select(abs(x) < 0.5, x * detail::polynomial(x * x, series), 1 - erfc(x));
  } else {
    return detail::per_register([](double value) { return std::erf(value); }, x);
  }
}

}  // namespace mixwell::inline MIXWELL_ABI
