// `sample` over ranks.
#pragma once

#include <concepts>
#include <tuple>
#include <utility>

#include <mixwell/mpi/ranks.hpp>
#include <mixwell/run/sample.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class Argument>
[[nodiscard]] auto unless_mpi([[maybe_unused]] Argument& argument) {
  if constexpr (std::same_as<Argument, mpi>) {
    return std::tuple<>();
  } else {
    return std::tuple<Argument>(std::move(argument));
  }
}

}  // namespace detail

/// `sample(target, options, mpi{})`, with any diagnostics before or after the `mpi`.
template <class Target, class... Diagnostics>
  requires(std::same_as<Diagnostics, mpi> || ...)
[[nodiscard]] auto sample(Target target, const options& given, Diagnostics... arguments) {
  const mpi ranks = std::get<mpi&>(std::tie(arguments...));
  auto kernel = default_kernel(target);
  const auto run = [&](auto... diagnostics) {
    return sampler(std::move(target), std::move(kernel), std::move(diagnostics)...).run(given, ranks);
  };
  return std::apply(run, std::tuple_cat(detail::unless_mpi(arguments)...));
}

}  // namespace mixwell::inline MIXWELL_ABI
