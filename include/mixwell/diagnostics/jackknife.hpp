// Any function of several means, with its standard error by the jackknife over batches.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>

#include <mixwell/diagnostics/estimate.hpp>
#include <mixwell/diagnostics/streamed/batch_series.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// Leaves out one batch at a time (Quenouille 1956, Tukey 1958). The pseudo-values are then treated as
/// correlated, so the batches may be shorter than the autocorrelation time.
template <class F, std::size_t N>
[[nodiscard]] chain_estimate jackknife_batches(F& f, const std::array<batch_series, N>& inputs) {
  std::array<double, N> means{};
  std::array<double, N> of_batches{};
  chain_estimate found;
  bool known = true;
  for (std::size_t k = 0; k < N; ++k) {
    const batch_series& input = inputs[k];
    require(input.draws == inputs[0].draws && input.means.cols() == inputs[0].means.cols(),
            "jackknife: every quantity must have the same numbers of draws and chains");
    means[k] = input.row.mean;
    for (Eigen::Index i = 0; i < input.means.size(); ++i)
      of_batches[k] += input.means(i) / static_cast<double>(input.means.size());
    const chain_estimate own = mean_estimate(input.row);
    if (found.reliable() || std::isnan(own.mcse)) found.reason = own.reason;
    if (std::isnan(own.value)) return {.reason = own.reason};
    known = known && !std::isnan(own.mcse);
    found.ess = std::fmin(found.ess, own.ess);
    found.rhat = std::fmax(found.rhat, own.rhat);
  }
  found.value = static_cast<double>(std::apply(f, means));
  if (!known) return found;
  Eigen::MatrixXd pseudo_values(inputs[0].means.rows(), inputs[0].means.cols());
  const auto others = static_cast<double>(pseudo_values.size() - 1);
  for (Eigen::Index i = 0; i < pseudo_values.size(); ++i) {
    std::array<double, N> without = means;
    for (std::size_t k = 0; k < N; ++k) without[k] += (of_batches[k] - inputs[k].means(i)) / others;
    pseudo_values(i) = others * (found.value - static_cast<double>(std::apply(f, without)));
  }
  if (!chains_view(pseudo_values).usable()) {
    found.reason = "the function is NaN or infinite at or near the means";
  } else if (const double error = inputs[0].error_of(pseudo_values); error > 0) {
    found.mcse = error;
  } else {
    found.reason = "the function does not change near the means, so the jackknife cannot tell its error";
  }
  return found;
}

template <class>
using a_double = double;

template <class F, class... Each>
consteval bool check_function_of_means() {
  constexpr bool fits = sizeof...(Each) > 0 && std::is_invocable_r_v<double, F&, a_double<Each>...>;
  static_assert(fits, "a jackknife's function takes one double for each quantity, and returns a number");
  return fits;
}

template <class F, class... Draws>
[[nodiscard]] chain_estimate jackknife_draws(F& f, std::size_t ensembles, const Draws&... draws) {
  if constexpr (check_function_of_means<F, Draws...>()) {
    summarizer describe(ensembles);
    const auto batched = [&](const draws_ref& each) { return batch_series(each, describe(each), ensembles); };
    return jackknife_batches(f, std::array{batched(draws)...});
  } else {
    return {};
  }
}

}  // namespace detail

/// `f(mean of each matrix...)`, for a smooth `f`. Each has a row per draw and a column per chain.
template <class F, std::convertible_to<draws_ref>... Draws>
[[nodiscard]] chain_estimate jackknife(F f, const Draws&... draws) {
  return detail::jackknife_draws(f, 0, draws...);
}

}  // namespace mixwell::inline MIXWELL_ABI
