// What a kernel says of each draw, under the names that ArviZ and Stan give it.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The order is that of Stan's columns. In a store's row of draws they follow the quantities.
inline constexpr std::array<std::string_view, 7> statistic_names{
    "lp", "acceptance_rate", "step_size", "tree_depth", "n_steps", "diverging", "energy"};
inline constexpr std::array<std::string_view, 7> stan_statistic_names{
    "lp__", "accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__", "divergent__", "energy__"};
inline constexpr std::size_t first_gradient_statistic = 2;
inline constexpr std::size_t diverging_statistic = 5;
/// Only a store has it, since Stan has no such column.
inline constexpr std::string_view max_depth_statistic_name = "reached_max_treedepth";

/// What `name`, if it is one of `from`, is called in `to`.
[[nodiscard]] inline std::string_view respelled(std::string_view name,
                                                const std::array<std::string_view, 7>& from,
                                                const std::array<std::string_view, 7>& to) {
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (from[i] == name) return to[i];
  }
  return name;
}

template <class Target>
concept has_log_density = continuous_target<Target> && !density_free_target<Target>;

template <class Info>
concept of_gradient_kernel = requires(const Info& info) { info.leapfrog_steps; };

/// Those that this kernel or target lacks are NaN.
template <lane_number T, class View, class Info>
[[nodiscard]] std::array<T, statistic_names.size()> statistics_of([[maybe_unused]] View& view,
                                                                  const Info& info) {
  const T none = not_a_number;
  T log_density = none;
  if constexpr (has_log_density<typename View::target_type>) {
    view.refresh();
    log_density = view.log_prior() + view.log_likelihood();
  }
  if constexpr (of_gradient_kernel<Info>) {
    return {log_density,         info.accept_stat, info.step_size, info.tree_depth,
            info.leapfrog_steps, info.divergent,   info.energy};
  } else {
    return {log_density, T(info.accepted), none, none, none, none, none};
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
