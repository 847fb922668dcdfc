// What a target is, and what kernels may ask of their view of it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <mixwell/core/names.hpp>
#include <mixwell/core/placement.hpp>
#include <mixwell/simd/number.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// How a target is called, which decides how chains are packed and whether threads are safe by default.
enum class calling : std::uint8_t {
  in_lanes,       ///< pure, and written for any number type
  lane_by_lane,   ///< any C++ on doubles; the kernel and its random numbers still run in lanes
  one_at_a_time,  ///< a state of the user's own type
};

/// What a sampler draws from. Its `view<T>` holds the states of one pack of chains.
template <class Target>
concept target = std::copyable<Target> && requires(const Target& target,
                                                   typename Target::template view<lanes<1>>& view) {
  { Target::called } -> std::convertible_to<calling>;
  { target.observed() } -> std::same_as<std::shared_ptr<const names>>;
  requires std::constructible_from<typename Target::template view<lanes<1>>, const Target&, const placement&>;
  { view.observables() } -> std::convertible_to<std::span<const lanes<1>>>;
};

template <class T>
struct log_parts {
  T prior, likelihood;
};

/// A density over a `space` of parameters. Its `evaluator<T>`, made from the target and a placement, maps
/// values on the declared scale to `log_parts`, whose sum is minus infinity in the lanes not wanted.
template <class Target>
concept continuous_target = requires(const Target& target) {
  { target.space() } -> std::same_as<const typename Target::space_type&>;
  { Target::has_prior } -> std::convertible_to<bool>;
  typename Target::template evaluator<lanes<1>>;
};

/// A continuous target whose evaluator also has `gradient(values, wanted, beta, gradient, log)`. That returns
/// the same `log_parts`, and overwrites `T* gradient` with the derivatives of prior + beta × likelihood by
/// the values, on the declared scale. Where beta is 0 the likelihood adds nothing, even if it is not finite.
/// What it leaves in lanes whose density is not finite does not matter. Testing for this compiles no user's
/// code.
template <class Target>
concept differentiable_target = continuous_target<Target> && Target::differentiable;

/// A continuous target whose `observed()` names go on, after the visible parameters, with derived quantities.
/// Its evaluator has `derive(values, wanted, out)`, which writes them to `T* out` in the lanes `wanted` and
/// leaves the other lanes alone.
template <class Target>
concept deriving_target = continuous_target<Target> && Target::derives;

/// Parameters with no density, from `unknowns`.
template <class Target>
concept density_free_target = continuous_target<Target> && Target::density_free;

/// What a view knows of a point besides its coordinates. A kernel that may return to the point keeps it.
template <class T>
struct evaluation {
  T log_density;  ///< tempered, and with the Jacobian if the scale is unconstrained
  log_parts<T> parts;

  [[nodiscard]] friend evaluation select(const typename T::mask& which, const evaluation& yes,
                                         const evaluation& no) {
    return {select(which, yes.log_density, no.log_density),
            {select(which, yes.parts.prior, no.parts.prior),
             select(which, yes.parts.likelihood, no.parts.likelihood)}};
  }
};

enum class scale : std::uint8_t {
  declared,       ///< as the user wrote the density
  unconstrained,  ///< the whole real line, with the Jacobian added
};

/// A view with real coordinates: of a whole continuous target, or of a Gibbs block.
template <class View>
concept continuous_view = requires(View& view, const typename View::number::mask& lanes) {
  view.use(scale::declared);
  { view.position()[0] } -> std::same_as<const typename View::number&>;
  { view.proposal()[0] } -> std::same_as<typename View::number&>;
  { view.log_density() } -> std::convertible_to<typename View::number>;
  { view.evaluate(view.live()) } -> std::same_as<typename View::number>;
  view.accept(lanes);
};

/// A view that also has `evaluate(wanted, gradient)`, `gradient()`, `evaluated()` and `move_to`.
template <class View>
concept differentiable_view = continuous_view<View> && differentiable_target<typename View::target_type>;

}  // namespace mixwell::inline MIXWELL_ABI
