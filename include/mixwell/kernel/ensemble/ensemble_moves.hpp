// The proposals of an ensemble. Each writes `to`; one that is not symmetric returns its log Hastings term.
#pragma once

#include <cstddef>

#include <mixwell/kernel/ensemble/ensemble_partners.hpp>
#include <mixwell/simd/exp_log.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Multiplies the distance from `pivot` by `factor`.
template <lane_number T>
void scale_about(const partner<T> pivot, const T factor, auto from, auto to) {
  for (std::size_t i = 0; i < from.size(); ++i) to[i] = pivot[i] + (factor * (from[i] - pivot[i]));
}

/// Goodman and Weare (2010). The factor z has density 1 / sqrt(z) from 1 / `most` to `most`.
template <lane_number T>
[[nodiscard]] T stretch_move(const partner<T>& pivot, double most, const T& uniform, auto from, auto to) {
  const T factor = square(((most - 1) * uniform) + 1) * (1 / most);
  scale_about(pivot, factor, from, to);
  return static_cast<double>(from.size() - 1) * log_in_range(factor);
}

/// A stretch whose log factor is symmetric about 0, with long tails. A walker on a lower peak, r widths from
/// the pivot's, is taken in if the gap in log density is above about d log r: that is, if its peak would have
/// less mass even were it as wide as it is far away.
template <lane_number T>
[[nodiscard]] T leap_move(const partner<T>& pivot, const T& uniform, auto from, auto to) {
  const T factor = square(uniform / (1 - uniform));
  scale_about(pivot, factor, from, to);
  return static_cast<double>(from.size()) * log_in_range(factor);
}

/// Ter Braak (2006). The opposite `share` leads back, and must be as likely.
template <lane_number T>
void differential_move(const partner<T> head, const partner<T> tail, const T share, auto from, auto to) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = from[i] + (share * (head[i] - tail[i]));
}

/// Ter Braak and Vrugt (2008). The step is `share` of the projection of head - tail on the line through
/// `pivot`. That is the same vector from every point of the line, on either side of the pivot, so the
/// opposite share leads back. In polar coordinates about the pivot, the density on the line has a factor
/// |r|^(d - 1). A walker that sits on its pivot gets NaN, and stays.
template <lane_number T>
[[nodiscard]] T snooker_move(const partner<T>& pivot, const partner<T>& head, const partner<T>& tail,
                             const T& share, auto from, auto to) {
  T along = 0;
  T squared_length = 0;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const T offset = from[i] - pivot[i];
    along += offset * (head[i] - tail[i]);
    squared_length += offset * offset;
  }
  const T factor = 1 + (share * along / squared_length);
  scale_about(pivot, factor, from, to);
  return static_cast<double>(from.size() - 1) * log(abs(factor));
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
