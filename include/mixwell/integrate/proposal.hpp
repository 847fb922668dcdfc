// Distributions as a source of whole points: one for all the parameters, or a tuple with one for each.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>

#include <mixwell/core/buffer.hpp>
#include <mixwell/distribution/distribution.hpp>
#include <mixwell/random/generator.hpp>
#include <mixwell/simd/eigen.hpp>
#include <mixwell/target/calls/density_log.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Calls `visit(distribution, offset, size)` for each run of scalars that has a distribution of its own.
[[gnu::always_inline]] inline void each_piece(const auto& space, const auto& proposal, auto visit) {
  visit(proposal, std::size_t{0}, space.size());
}
template <class Space, class... Distributions>
[[gnu::always_inline]] inline void each_piece(const Space& space,
                                              const std::tuple<Distributions...>& proposal, auto visit) {
  if constexpr (requires { typename Space::indices; }) {
    static_assert(sizeof...(Distributions) == Space::indices::size(),
                  "a tuple of proposals needs one distribution for each declared parameter");
    [&]<std::size_t... I>(std::index_sequence<I...> /*all*/) {
      (visit(std::get<I>(proposal), space.template offset<I>(), std::get<I>(space.parameters()).size()), ...);
    }(std::index_sequence_for<Distributions...>{});
  } else {
    // A formula's parameters are counted only at run time.
    const auto& parameters = space.names().all.variables();
    require(sizeof...(Distributions) == parameters.size(), "the tuple has ", sizeof...(Distributions),
            " proposals, but there are ", parameters.size(), " parameters");
    const auto visit_all = [&](const Distributions&... laws) {
      auto next = parameters.begin();
      ((visit(laws, next->offset, next->size()), ++next), ...);
    };
    std::apply(visit_all, proposal);
  }
}

/// A distribution of one number is drawn afresh for each scalar.
template <lane_number T>
[[gnu::always_inline]] inline void draw_point(const auto& space, const auto& proposal,
                                              basic_generator<T>& random, T* point) {
  each_piece(space, proposal, [&]<class Law>(const Law& law, std::size_t offset, std::size_t size) {
    static_assert(requires { law.draw(random); }, "this distribution has no draw(random)");
    if constexpr (number<variate_of<Law, T>>) {
      for (std::size_t i = 0; i < size; ++i) point[offset + i] = law.draw(random);
    } else {
      const auto drawn = law.draw(random);
      require(std::cmp_equal(drawn.size(), size), "the proposal draws ", drawn.size(), " numbers where ",
              size, " are needed");
      for (std::size_t i = 0; i < size; ++i) point[offset + i] = drawn[static_cast<Eigen::Index>(i)];
    }
  });
}

template <lane_number T>
[[nodiscard, gnu::always_inline]] inline T point_log_density(const auto& space, const auto& proposal,
                                                             const T* point) {
  T total = -0.0;
  each_piece(space, proposal, [&]<class Law>(const Law& law, std::size_t offset, std::size_t size) {
    if constexpr (number<variate_of<Law, T>>) {
      for (std::size_t i = 0; i < size; ++i) total += law.log_density(point[offset + i]);
    } else {
      total += law.log_density(Eigen::Map<const vector<T>>(point + offset, static_cast<Eigen::Index>(size)));
    }
  });
  return total;
}

/// `mu = 1, tau = 2.5`
template <lane_number T>
[[nodiscard, gnu::cold]] std::string describe_lane(const names& all, const T* point, std::size_t lane) {
  return describe_point(all, lane_of<T>({point, all.size()}, lane), {0, all.size()});
}

/// No draw shows mass that the proposal never reaches. So this mirrors one draw in another, which keeps whole
/// numbers whole and shares adding up to 1, and names a point outside the proposal's support where
/// `log_height(point, wanted)` is high enough to matter at `draws`. It is empty if none is found.
template <lane_number T>
[[nodiscard, gnu::cold]] std::string unreached_point(const auto& space, const auto& proposal, auto log_height,
                                                     std::uint64_t seed, std::int64_t draws) {
  constexpr std::size_t probes = 256;
  basic_generator<T> random(subkey(seed, 5));
  heap_array<T> inside(space.size());
  heap_array<T> mirrored(space.size());
  double highest_inside = -infinity;
  double highest_outside = -infinity;
  std::string found;
  for (std::size_t done = 0; done < probes; done += T::width) {
    for (T* point : {inside.data(), mirrored.data()}) draw_point(space, proposal, random, point);
    typename T::mask outside(true);
    for (std::size_t i = 0; i < space.size(); ++i) {
      mirrored[i] = (2 * inside[i]) - mirrored[i];
      outside &= isfinite(mirrored[i]);
    }
    outside &= point_log_density(space, proposal, std::as_const(mirrored).data()) == -infinity;
    const T heights = log_height(mirrored.data(), outside);
    if (!any(heights > -infinity)) continue;
    const T others = log_height(inside.data(), typename T::mask(true));
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      highest_inside = std::fmax(highest_inside, others.lane(lane));
      if (!(heights.lane(lane) > highest_outside)) continue;
      highest_outside = heights.lane(lane);
      found = describe_lane(space.names().all, mirrored.data(), lane);
    }
  }
  return highest_outside - highest_inside > std::log(0.1 / std::sqrt(static_cast<double>(draws))) ? found
                                                                                                  : "";
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
