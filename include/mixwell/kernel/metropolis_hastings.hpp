// Metropolis-Hastings (Hastings 1970) with any proposal, and Metropolis's or Barker's acceptance.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include <mixwell/kernel/metropolis.hpp>
#include <mixwell/kernel/proposal/user_proposer.hpp>
#include <mixwell/kernel/report.hpp>
#include <mixwell/target/view/whole_view.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A proposal that is as likely from y to x as from x to y: `draw(parameters..., random)` returns y.
template <class Draw>
class symmetric {
 public:
  static constexpr bool thread_safe = !detail::takes_doubles<Draw>;

  explicit symmetric(Draw draw) : draw_(std::move(draw)) {}

  template <lane_number T, class Space>
  [[nodiscard]] auto proposer(const Space& space, const placement& place) const {
    static_assert(detail::takes_points<Draw, 1, true>(std::type_identity<Space>{}),
                  "a proposal's draw takes one argument for each parameter and then a generator: "
                  "all auto, or doubles and a mixwell::generator&");
    return detail::drawing_proposer<Space, Draw, T>(draw_, space, place);
  }

 private:
  Draw draw_;
};

/// A proposal given by `draw(from..., random)` and `log_density(to..., from...)`.
template <class Draw, class LogDensity>
class with_density {
 public:
  static constexpr bool thread_safe = !detail::takes_doubles<Draw> && !detail::takes_doubles<LogDensity>;

  with_density(Draw draw, LogDensity log_density)
      : draw_(std::move(draw)), log_density_(std::move(log_density)) {}

  template <lane_number T, class Space>
  [[nodiscard]] auto proposer(const Space& space, const placement& place) const {
    static_assert(
        detail::takes_points<Draw, 1, true>(std::type_identity<Space>{}) &&
            detail::takes_points<LogDensity, 2, false>(std::type_identity<Space>{}),
        "with_density takes draw(from..., random) and log_density(to..., from...), where a point is "
        "one argument for each parameter: all auto, or all doubles");
    return detail::weighing_proposer<Space, Draw, LogDensity, T>(draw_, log_density_, space, place);
  }

 private:
  Draw draw_;
  LogDensity log_density_;
};

namespace detail {

template <class Law, class Space>
consteval bool gives_distribution() {
  constexpr bool fits = takes_points<Law, 1, false>(std::type_identity<Space>{});
  static_assert(
      fits,
      "a proposal needs its density: give a function from the target's parameters to a distribution, "
      "or wrap a draw in mixwell::symmetric or mixwell::with_density. On a block or a formula, declare its "
      "arguments with .taking(parameters...)");
  return fits;
}

template <class Proposal>
concept own_proposal = requires { Proposal::thread_safe; };

struct usual_arguments {};

/// What the user has declared; or else the target's parameters; or, on a block or a formula, one scalar.
template <class Arguments, class View>
[[nodiscard]] auto proposal_arguments(const Arguments& declared, const View& view) {
  if constexpr (!std::same_as<Arguments, usual_arguments>) {
    for (const variable& each : declared.names().all.variables()) {
      for (std::size_t i = 0; i < view.dimension(); ++i) {
        require(i == each.offset || view.label(i) != each.label(0), hastings_name, ": .taking has ",
                each.name, " at scalar ", each.offset + 1, ", but it is number ", i + 1, " of those to move");
      }
    }
    return declared;
  } else if constexpr (views_declared_parameters<View>) {
    return view.target().space();
  } else {
    return space(real("x"));
  }
}

template <class Proposal, class View>
[[nodiscard]] auto make_proposer(const Proposal& proposal, const auto& declared, View& view) {
  using number = typename View::number;
  if constexpr (binds<Proposal, View>) {
    static_assert(
        requires { typename mover_for<Proposal, View>::proposer; },
        "of the kernels, only random_walk and independence are proposals");
    return typename mover_for<Proposal, View>::proposer(proposal.bind(view));
  } else {
    auto arguments = proposal_arguments(declared, view);
    require(arguments.size() == view.dimension(scale::declared), hastings_name, ": the proposal takes ",
            arguments.size(), " scalars, but there are ", view.dimension(scale::declared),
            " to move: declare its arguments with .taking(parameters...)");
    if constexpr (own_proposal<Proposal>) {
      return proposal.template proposer<number>(arguments, view.place());
    } else if constexpr (gives_distribution<Proposal, decltype(arguments)>()) {
      return law_proposer<decltype(arguments), Proposal, number>(proposal, arguments, view.place());
    }
  }
}

}  // namespace detail

/// The proposal is a function from the parameters to a distribution, `symmetric`, `with_density`,
/// `random_walk` or `independence`. The user's functions work on the declared scale.
template <class Proposal, class Rule = metropolis_rule, class Arguments = detail::usual_arguments>
class metropolis_hastings {
 public:
  static constexpr const char* name = detail::hastings_name;
  static constexpr bool thread_safe = detail::own_proposal<Proposal> ? detail::thread_safe_kernel<Proposal>
                                                                     : !detail::takes_doubles<Proposal>;

  explicit metropolis_hastings(Proposal proposal, Rule /*rule*/ = {}, Arguments arguments = {})
      : proposal_(std::move(proposal)), arguments_(std::move(arguments)) {}

  /// For a block or a formula with several scalars: the proposal's arguments, in the order of those.
  template <parameter_declaration... Parameters>
  [[nodiscard]] metropolis_hastings<Proposal, Rule, space<Parameters...>> taking(
      Parameters... parameters) const {
    return metropolis_hastings<Proposal, Rule, space<Parameters...>>(proposal_, {},
                                                                     space(std::move(parameters)...));
  }

  template <continuous_view View>
  [[nodiscard]] auto bind(View& view) const {
    using proposer = decltype(detail::make_proposer(proposal_, arguments_, view));
    if constexpr (!std::is_void_v<proposer>) {
      return detail::hastings_mover<proposer, Rule>{detail::make_proposer(proposal_, arguments_, view)};
    }
  }

  template <class Mover>
  [[nodiscard]] auto tuner(movers_span<Mover> movers, std::optional<std::int64_t> length) const {
    return make_tuner(proposal_, movers, length);
  }

  template <class Mover>
    requires detail::reports_pooled<Proposal, Mover>
  void report(movers_span<const Mover> movers, findings& found) const {
    proposal_.report(movers, found);
  }

 private:
  Proposal proposal_;
  Arguments arguments_;
};

}  // namespace mixwell::inline MIXWELL_ABI
