// The independence sampler (Tierney 1994): proposals that ignore the state.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iomanip>
#include <optional>
#include <tuple>
#include <utility>

#include <mixwell/core/findings.hpp>
#include <mixwell/kernel/proposal/fixed_proposer.hpp>
#include <mixwell/kernel/proposal/student_proposer.hpp>
#include <mixwell/kernel/random_walk.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// Beyond 0.5 the weights have no variance, and the error bars of jumps alone mean nothing.
template <class Mover>
[[gnu::cold]] void doubt_weights(movers_span<const Mover> movers, double limit, const char* advice,
                                 findings& found) {
  using find = decltype([](const Mover& mover) -> const auto& { return mover.weights; });
  const double k = decltype(Mover::weights)::template tail_shape<find>(movers);
  if (!(k > limit)) return;
  found.warn("The weights of independence have a heavy tail: Pareto k-hat is ", std::setprecision(2), k,
             ", above ", limit,
             ". The proposal seldom reaches part of the target, so the draws may miss it. ", advice);
}

}  // namespace detail

/// Proposes from the given distributions, on the declared scale and laid end to end over the parameters. One
/// distribution of a single number serves for every element.
template <class... Distributions>
class independence {
  using laws = std::tuple<Distributions...>;
  static_assert(detail::can_propose<laws, lanes<1>> || detail::can_propose<laws, double>,
                "independence needs distributions with both a draw(random) and a log_density(x)");

 public:
  static constexpr const char* name = detail::independence_name;
  static constexpr bool thread_safe = detail::can_propose<laws, lanes<1>>;

  explicit independence(Distributions... proposal) : laws_(std::move(proposal)...) {}

  template <continuous_view View>
  [[nodiscard]] detail::hastings_mover<detail::fixed_proposer<laws, typename View::number, View::extent>>
  bind(const View& view) const {
    return {{laws_, view}};
  }

  template <class Mover>
  void report(movers_span<const Mover> movers, findings& found) const {
    if (std::ranges::any_of(movers, [](const Mover* mover) { return mover->misses_mass(); })) {
      found.warn(
          "The target has mass where the proposal of independence has none, so the draws are biased. Widen "
          "the proposal, or declare the parameters' bounds.");
    }
    detail::doubt_weights(movers, 0.5, "Give it more width and heavier tails, or use independence{}.", found);
  }

 private:
  laws laws_;
};

/// Proposes from a mixture of t distributions that warm-up fits on the unconstrained scale, and takes steps
/// of a random walk in between, the more of them the worse the fit.
template <>
class independence<> {
 public:
  static constexpr const char* name = detail::independence_name;
  static constexpr bool thread_safe = true;

  template <continuous_view View>
  [[nodiscard]] detail::hastings_mover<detail::student_proposer<typename View::number, View::extent>> bind(
      const View& view) const {
    return {{random_walk().bind(view), view}};
  }

  template <class Mover>
  [[nodiscard]] detail::student_tuner<Mover> tuner(movers_span<Mover> movers,
                                                   std::optional<std::int64_t> length) const {
    return {movers, length};
  }

  template <class Mover>
  void report(movers_span<const Mover> movers, findings& found) const {
    movers[0]->climbed.report(found);
    if (movers[0]->share() == 0) {
      found.note("Warm-up was too short for independence to fit a proposal, so it took a random walk.");
      return;
    }
    if (movers[0]->proposal().winds()) {
      found.warnings.emplace_back(
          "The target is a thin curved ridge, a funnel or many separate pieces. The proposal of independence "
          "may miss its far ends, and the error bars would not show it. Reparameterise, or compare with "
          "slice{}.");
    }
    for (const bool jumps : {true, false}) {
      double sum = 0;
      for (const Mover* mover : movers) sum += mover->acceptance(jumps);
      found.parts.push_back({jumps ? "student_t" : random_walk::name, sum / movers[0]->tuning.place.chains});
    }
    if (movers[0]->share() < 0.5) {
      found.note("No t distribution fits this target well, so independence took mostly a random walk.");
    } else {
      detail::doubt_weights(movers, 0.7, "Compare with slice{} or random_walk{}.", found);
    }
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
