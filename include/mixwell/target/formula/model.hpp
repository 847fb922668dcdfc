// Targets written as formulas: `model` and `energy`.
#pragma once

#include <bitset>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include <mixwell/target/formula/evaluator.hpp>
#include <mixwell/target/formula/propriety.hpp>
#include <mixwell/target/view/density_view.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Copies share the nodes and the data, so a target is cheap to pass around.
template <class Space, bool HasPrior, class... Terms>
class formula_target {
  using terms_type = detail::fused::bundle<Terms...>;
  using part = detail::fused::part;

 public:
  using space_type = Space;
  static constexpr bool has_prior = HasPrior;
  static constexpr bool differentiable = true;
  static constexpr bool derives = ((Terms::belongs == part::derived) || ...);
  static constexpr calling called = calling::in_lanes;
  /// Its loops already keep four registers busy, so packs wider than `narrow_width` gain little.
  static constexpr bool interleaves_rows = (Terms::loops || ...);

  /// Bit `i` stands for argument `i` of `model`.
  using statement_set = std::bitset<sizeof...(Terms)>;

  template <lane_number T>
  using evaluator = detail::fused::model_evaluator<T, terms_type>;
  template <lane_number T>
  using view = density_view<formula_target, T>;

  explicit formula_target(std::in_place_t /*tag*/, const auto&... statements)
      : shared_(new parts(statements...)) {}

  [[nodiscard]] const Space& space() const { return shared_->space; }
  [[nodiscard]] std::shared_ptr<const names> observed() const {
    return {shared_, derives ? &shared_->with_derived : &space().names().visible};
  }

  /// The statements whose value depends on any of these scalars of the state.
  [[nodiscard]] statement_set statements_reading(std::span<const std::size_t> scalars) const {
    statement_set found;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const auto& statement = shared_->build.statements[i];
      if (statement.belongs != part::prior && statement.belongs != part::likelihood) continue;
      for (const names::range& read : statement.reads) {
        for (const std::size_t scalar : scalars) found[i] = found[i] || scalar - read.offset < read.size;
      }
    }
    return found;
  }

  /// How many numbers an evaluator's `pointwise` writes.
  [[nodiscard]] std::size_t observations() const {
    return unpack(terms(), [](const Terms&... each) {
      return ((Terms::belongs == part::likelihood ? each.rows.size : 0) + ...);
    });
  }

  /// Whether the prior is known to have a finite integral.
  [[nodiscard]] bool has_proper_prior() const {
    return HasPrior && detail::fused::proper(space(), shared_->build.statements);
  }

  [[nodiscard]] const terms_type& terms() const { return shared_->terms; }
  [[nodiscard]] const detail::fused::resources& needs() const { return shared_->build.needs; }

 private:
  struct parts {
    detail::fused::builder build;
    terms_type terms;
    Space space;
    names with_derived;

    [[gnu::cold, gnu::noinline]] explicit parts(const auto&... statements)
        : terms{{recorded_term(build, statements)}...},
          space(detail::fused::make_space(std::type_identity<Space>{}, build.declarations)) {
      if constexpr (derives) detail::fused::add_derived(with_derived, space.names(), build.derived);
    }
  };

  std::shared_ptr<const parts> shared_;
};

namespace detail::fused {

template <bool HasPrior, class... Statements>
[[nodiscard]] auto target_of(const Statements&... statements) {
  return formula_target<space_for<Statements...>, HasPrior,
                        decltype(term_for(std::declval<builder&>(), statements))...>(std::in_place,
                                                                                     statements...);
}

}  // namespace detail::fused

/// A target from statements: `x.follows(distribution)`, `log_prior(...)`, `log_likelihood(...)`,
/// `derived(name, formula)`, or a parameter alone. Parameters are ordered as they first appear, and one with
/// no statement has a flat prior. Throws `std::invalid_argument` for data or constants that cannot be right.
template <class... Statements>
[[nodiscard]] auto model(const Statements&... statements) {
  return detail::fused::target_of<true>(statements...);
}

/// The target whose log density is minus `value`, summed if it is a vector.
template <class... Bodies>
[[nodiscard]] auto energy(const formula auto& value, const derived_quantity<Bodies>&... quantities) {
  auto term = log_likelihood(-sum(value));
  term.kind = "energy";
  return detail::fused::target_of<false>(term, quantities...);
}

}  // namespace mixwell::inline MIXWELL_ABI
