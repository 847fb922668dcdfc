// Standard normal variates between two bounds, in every lane at once, however far out the bounds are.
#pragma once

#include <type_traits>

#include <mixwell/random/generator.hpp>
#include <mixwell/simd/logic.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A plain normal variate and Robert's (1995) exponential or uniform envelope take turns. One of the
/// two suits any interval, so the lanes seldom wait for each other. Unless `low < high` the result is NaN.
template <class T>
[[nodiscard]] T truncated_normal_variate(const std::type_identity_t<T>& low,
                                         const std::type_identity_t<T>& high, basic_generator<T>& random) {
  T result = not_a_number;
  auto pending = low < high;
  const auto keep = [&](const auto& kept, const T& x) {
    result = select(pending, x, result);
    pending = detail::both(pending, !kept);
    return !any(pending);
  };
  const auto try_plain = [&] {
    const T x = random.normal();
    return keep(detail::both(x >= low, x <= high), x);
  };
  if (try_plain()) return result;

  const auto flipped = high < -low;
  const T closer = select(flipped, -high, low);
  const T width = high - low;
  // The envelope's rate is `start + gap`. Any rate is right, and this one is the best.
  const T start = max(closer, -10.0);
  const T gap = 2 / (start + sqrt(fma(start, start, 4)));
  const T mean_step = 1 / (start + gap);
  const auto narrow = width < 1.5 * min(mean_step, 1.0);
  for (;;) {
    T step = mean_step * random.exponential();
    T cost = select(closer < start, infinity, 0.5 * square(step - gap));
    if (any(narrow)) {
      step = select(narrow, width * random.uniform(), step);
      cost = select(narrow, (step * fma(0.5, step, closer)) + (0.5 * square(min(closer, 0.0))), cost);
    }
    const auto kept = detail::both(step <= width, cost < random.exponential());
    if (keep(kept, select(flipped, -closer - step, closer + step)) || try_plain()) return result;
  }
}

}  // namespace mixwell::inline MIXWELL_ABI
