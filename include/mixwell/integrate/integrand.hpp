// The mean of a function under a distribution, from draws of that distribution or of another.
#pragma once

#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <mixwell/integrate/proposal.hpp>
#include <mixwell/integrate/run.hpp>
#include <mixwell/target/calls/caller.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// `value`, or `value[1]` to `value[size]`.
template <std::size_t... Size>
[[nodiscard]] std::shared_ptr<const names> value_names() {
  const auto all = std::make_shared<names>();
  all->add({"value", {Size...}});
  return all;
}

/// Stands for the distribution that is drawn from, whose weights are all 1.
struct as_drawn {};

/// The space of one parameter, `x`, shaped as the distribution's draws are.
template <lane_number T, class Distribution>
[[nodiscard]] auto space_of_draws(const Distribution& distribution) {
  basic_generator<T> random(0);
  const auto drawn = distribution.draw(random);
  const auto check = [](const T& x) {
    require(!any(isnan(x)), "the distribution drew NaN: are its parameters valid?");
  };
  if constexpr (number<variate_of<Distribution, T>>) {
    check(drawn);
    return space(real("x"));
  } else {
    for (const T& x : drawn) check(x);
    return space(real("x", drawn.size()));
  }
}

template <class F, class... Parameters>
consteval bool check_integrand(const space<Parameters...>* /*space*/) {
  return check_function<F, Parameters...>();
}

/// The plain mean of f × law / proposal. Its own spread is what is judged: weights alone may have any tail
/// where f is zero, as they do for a rare event.
template <class Law, class Proposal, class F, lane_number T = direct_lanes>
[[nodiscard]] direct_result integrate(const Law& law, const Proposal& proposal, F& f,
                                      const direct_options& given) {
  using mask = typename T::mask;
  constexpr bool weighted = !std::is_same_v<Law, as_drawn>;
  const auto space = space_of_draws<T>(proposal);
  using function = caller<std::remove_const_t<decltype(space)>, F, T>;
  static_assert(check_integrand<F>(static_cast<decltype(&space)>(nullptr)));
  direct_run<T> run(direct_method::crude, value_names(), given, !takes_doubles<F>);

  [[maybe_unused]] const auto log_law = [&]([[maybe_unused]] const auto* point) {
    if constexpr (weighted) return T(space.apply([&](const auto& x) { return law.log_density(x); }, point));
  };
  if constexpr (weighted) {
    function call(f, space, direct_place);
    density_log ignored;
    const auto log_height = [&](const T* point, const mask& wanted) {
      const mask inside = wanted & (log_law(point) > -infinity);
      return select(inside, log_law(point) + log(abs(call(space, point, inside, ignored))), -infinity);
    };
    const std::string unreached = unreached_point<T>(space, proposal, log_height, run.seed(), given.draws);
    if (!unreached.empty())
      run.warn("The proposal never draws ", unreached,
               ", where the integrand is not zero: the mean is biased.");
  }

  return run.finish([&](direct_batch<T>& batch) {
    function call(f, space, direct_place);
    auto point = zeroed_buffer<T, decltype(space)::extent>(space.size());
    batch.fill_from([&](basic_generator<T>& random, const mask& wanted, T* out, density_log& calls) {
      draw_point(space, proposal, random, point.data());
      if constexpr (weighted) {
        const T height = log_law(point.data());
        const mask inside = wanted & (height != -infinity);
        const T value = call(space, point.data(), inside, calls);
        const T log_weight = height - point_log_density(space, proposal, point.data());
        *out = select(inside, value * exp(select(inside & (value != 0), log_weight, 0)), 0);
      } else {
        *out = call(space, point.data(), wanted, calls);
      }
      return T(wanted);
    });
  });
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
