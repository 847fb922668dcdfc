// Errors for proposals that could never give the right answer.
#pragma once

#include <cstddef>
#include <string>

#include <mixwell/core/error.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Throws, naming the first of the `faulty` chains and its `point`, which is a position or a proposal.
template <class View>
[[noreturn, gnu::cold, gnu::noinline]] void refuse_proposal(const char* kernel, const View& view,
                                                            const typename View::mask& faulty,
                                                            const typename View::number* point,
                                                            const char* fault, const char* advice) {
  constexpr std::size_t listed = 20;
  const std::size_t lane = first_lane(faulty);
  std::string where;
  for (std::size_t i = 0; i < view.dimension() && i < listed; ++i)
    where += message(i == 0 ? "" : ", ", view.label(i), " = ", point[i].lane(lane));
  refuse(kernel, ": in chain ", view.place().chain(lane) + 1, " the proposal ", fault, " ", where,
         view.dimension() > listed ? ", ..." : "", ". ", advice);
}

template <class View>
void require_numbers(const char* kernel, View& view) {
  typename View::mask faulty(false);
  for (const auto& value : view.proposal()) faulty |= isnan(value);
  if (any(faulty & view.live())) [[unlikely]] {
    refuse_proposal(kernel, view, faulty & view.live(), view.position().data(), "gave NaN from",
                    "Check its arithmetic, and the parameters of its distribution");
  }
}

/// A draw that the target allows must have a density, or the acceptance ratio would be infinite.
template <class View, class T>
void require_own_density(const char* kernel, View& view, const T& proposed, const T& forward) {
  const auto faulty = (proposed > -infinity) & !(forward > -infinity);
  if (any(faulty)) [[unlikely]] {
    refuse_proposal(kernel, view, faulty, view.proposal().data(), "has no density at its own draw,",
                    "Its density must be that of its draws");
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
