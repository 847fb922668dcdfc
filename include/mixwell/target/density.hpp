// Targets given as a function: the log density, with one argument per declared parameter.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include <mixwell/core/buffer.hpp>
#include <mixwell/core/on_demand.hpp>
#include <mixwell/target/calls/differentiator.hpp>
#include <mixwell/target/view/density_view.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct no_prior {
  double operator()(const auto&... /*values*/) const { return 0; }
};

struct no_density : no_prior {};

}  // namespace detail

/// Copies share the functions and whatever they hold, so a target is cheap to pass around.
template <class Space, class Prior, class Likelihood>
class density_target {
  struct parts {
    Space space;
    Prior prior;
    Likelihood likelihood;
  };

 public:
  using space_type = Space;
  static constexpr bool has_prior = !std::is_same_v<Prior, detail::no_prior>;
  static constexpr bool density_free = std::is_same_v<Likelihood, detail::no_density>;
  static constexpr calling called = detail::takes_doubles<Prior> || detail::takes_doubles<Likelihood>
                                        ? calling::lane_by_lane
                                        : calling::in_lanes;
  /// Whether the time goes into calls of a function of doubles.
  static constexpr bool costs_scalar_calls = detail::takes_doubles<Likelihood>;
  static constexpr bool differentiable = detail::has_gradient<Prior> && detail::has_gradient<Likelihood>;
  /// Whether any of the gradient is the user's own, and so worth checking.
  static constexpr bool gradient_supplied =
      detail::brings_gradient<Prior> || detail::brings_gradient<Likelihood>;

  template <lane_number T>
  class evaluator {
    static constexpr std::string_view wrapped_name = detail::wrapped_function_name<Likelihood>;
    static constexpr std::string_view likelihood_name = !wrapped_name.empty() ? wrapped_name
                                                        : has_prior           ? "the log likelihood"
                                                                              : "the log density";

   public:
    evaluator(const density_target& target, const placement& place)
        : parts_(target.shared_.get()),
          prior_(parts_->prior, parts_->space, place.on_every_rank(),
                 {"the log prior", detail::use_noisy_density}),
          likelihood_(parts_->likelihood, parts_->space, place, {likelihood_name, detail::use_noisy_density}),
          place_(place) {}

    /// `outputs` takes whatever the likelihood returns after its value.
    template <class Outputs = detail::no_outputs>
    [[gnu::always_inline]] log_parts<T> operator()([[maybe_unused]] const T* values,
                                                   const typename T::mask& wanted,
                                                   [[maybe_unused]] density_log& log,
                                                   [[maybe_unused]] const Outputs& outputs = {}) {
      if constexpr (has_prior) {
        T prior;
        {
          const detail::uncounted_calls scope(log);
          prior = prior_(parts_->space, values, wanted, log);
        }
        return {prior, likelihood_(parts_->space, values, prior > -infinity, log, outputs)};
      } else if constexpr (density_free && std::is_same_v<Outputs, detail::no_outputs>) {
        return {0, select(wanted, 0, -infinity)};
      } else {
        return {0, likelihood_(parts_->space, values, wanted, log, outputs)};
      }
    }

    log_parts<T> gradient(const T* values, const typename T::mask& wanted, const T& beta, T* gradient,
                          density_log& log) {
      const Space& space = parts_->space;
      auto& likelihood = likelihood_gradient_.get<detail::differentiator<Space, Likelihood, T>>(
          parts_->likelihood, space, place_);
      if constexpr (has_prior) {
        auto& prior = prior_gradient_.get<detail::differentiator<Space, Prior, T>>(parts_->prior, space,
                                                                                   place_.on_every_rank());
        auto& by_likelihood = by_likelihood_.get<detail::heap_array<T>>(space.size());
        log_parts<T> found{};
        {
          const detail::uncounted_calls scope(log);
          if constexpr (!detail::brings_gradient<Prior>) prior_.test_purity(space, values, wanted, log);
          found.prior = prior(space, values, wanted, gradient, keep_below_[0], log);
        }
        if constexpr (!detail::brings_gradient<Likelihood>)
          likelihood_.test_purity(space, values, found.prior > -infinity, log);
        found.likelihood =
            likelihood(space, values, found.prior > -infinity, by_likelihood.data(), keep_below_[1], log);
        for (std::size_t i = 0; i < space.size(); ++i)
          gradient[i] += detail::strict_product(beta, by_likelihood[i]);
        return found;
      } else {
        if constexpr (!detail::brings_gradient<Likelihood>)
          likelihood_.test_purity(space, values, wanted, log);
        const T value = likelihood(space, values, wanted, gradient, keep_below_[1], log);
        if (any(beta != 1)) {
          for (T& each : std::span(gradient, space.size())) each = detail::strict_product(beta, each);
        }
        return {0, value};
      }
    }

    void serialize(archive& archive) { archive.block(keep_below_.data(), keep_below_.size()); }

   private:
    parts* parts_;
    detail::caller<Space, Prior, T> prior_;
    detail::caller<Space, Likelihood, T> likelihood_;
    placement place_;
    detail::on_demand prior_gradient_, likelihood_gradient_, by_likelihood_;
    std::array<std::size_t, 2> keep_below_{};  // what the two tapes have learnt, which decides their rounding
  };

  template <lane_number T>
  using view = density_view<density_target, T>;

  density_target(Space space, Prior prior, Likelihood likelihood)
      : shared_(new parts{std::move(space), std::move(prior), std::move(likelihood)}) {}

  [[nodiscard]] const Space& space() const { return shared_->space; }
  [[nodiscard]] std::shared_ptr<const names> observed() const { return {shared_, &space().names().visible}; }

 private:
  std::shared_ptr<parts> shared_;
};

/// A target in two parts, for tempering and evidence. The likelihood is not asked where the prior is zero.
template <class Prior, class Likelihood, parameter_declaration... Parameters>
  requires(!parameter_declaration<Likelihood>)
[[nodiscard]] auto density(Prior log_prior, Likelihood log_likelihood, Parameters... parameters) {
  static_assert(sizeof...(Parameters) > 0, "density needs its parameters: density(f, real(\"x\"), ...)");
  if constexpr (detail::check_function<Prior, Parameters...>() &&
                detail::check_function<Likelihood, Parameters...>()) {
    return density_target(space(std::move(parameters)...), std::move(log_prior), std::move(log_likelihood));
  }
}

/// A target from its log density, up to a constant, on the declared scale. With `auto` arguments it runs in
/// lanes and must be pure; with `double` ones it is called one chain at a time and may hold any C++.
template <class F, parameter_declaration... Parameters>
[[nodiscard]] auto density(F log_density, Parameters... parameters) {
  return density(detail::no_prior{}, std::move(log_density), std::move(parameters)...);
}

}  // namespace mixwell::inline MIXWELL_ABI
