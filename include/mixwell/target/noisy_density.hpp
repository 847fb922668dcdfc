// Targets whose density can only be estimated, by simulation (Beaumont 2003; Andrieu and Roberts 2009).
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include <mixwell/target/calls/caller.hpp>
#include <mixwell/target/calls/random_calls.hpp>
#include <mixwell/target/calls/random_purity_test.hpp>
#include <mixwell/target/density.hpp>
#include <mixwell/target/noise.hpp>

namespace mixwell::inline MIXWELL_ABI {

template <class Space, class Prior, class Estimator>
class noisy_density_target {
  struct parts {
    Space space;
    Prior prior;
    Estimator estimator;
  };
  static constexpr bool doubles = detail::takes_doubles<Estimator>;

 public:
  using space_type = Space;
  static constexpr bool noisy = true;
  static constexpr bool costs_scalar_calls = doubles;
  static constexpr bool has_prior = !std::is_same_v<Prior, detail::no_prior>;
  static constexpr calling called =
      doubles || detail::takes_doubles<Prior> ? calling::lane_by_lane : calling::in_lanes;

  template <lane_number T>
  class evaluator {
   public:
    evaluator(const noisy_density_target& target, const placement& place)
        : parts_(target.shared_.get()),
          prior_(parts_->prior, parts_->space, place.on_every_rank(), {"the log prior"}),
          arguments_(place.slots, [&](std::size_t /*lane*/) { return arguments(parts_->space); }),
          sharer_(place),
          chains_(place),
          first_slot_(place.first_slot) {}

    /// Takes its random numbers from the chains'.
    void seed(basic_generator<T>& random) {
      random_ = basic_generator<T>(std::bit_cast<std::uint64_t>(random.uniform().lane(0)), first_slot_);
    }
    /// Goes on with the random numbers of the evaluator that it replaces.
    void succeed(const evaluator& earlier) {
      random_ = earlier.random_;
      chains_ = earlier.chains_;
    }

    log_parts<T> operator()(const T* values, typename T::mask wanted, density_log& log) {
      log_parts<T> found{0, -infinity};
      if constexpr (has_prior) {
        const detail::uncounted_calls scope(log);
        found.prior = prior_(parts_->space, values, wanted, log);
        wanted = found.prior > -infinity;
      }
      const auto estimate = [&](arguments& own, const auto& where, auto& random) {
        const auto call = [&](auto&&... point) {
          return detail::unwrap(parts_->estimator)(point..., random);
        };
        detail::write_to(found.likelihood, own.apply(call, parts_->space, values, where), where);
      };
      if constexpr (doubles) {
        generator* const first = &chains_.generators.of(0, random_);
        log.calls += sharer_.for_each(
            std::span(values, parts_->space.size()), wanted,
            [&](std::size_t lane) { estimate(arguments_[lane], lane, first[lane]); },
            [&](std::size_t lane, archive& archive) {
              detail::transfer_lane(archive, found.likelihood, lane);
              archive(first[lane]);
            });
      } else {
        if (detail::is_purity_test_due(log.evaluations)) [[unlikely]] {
          log.calls += test_purity(values, wanted);
        }
        log.count_passes(chains_.each(wanted, random_, [&](const auto& where, auto& random) {
          estimate(arguments_[0], where, random);
        }));
      }
      return found;
    }

    void serialize(archive& archive) { archive(random_, chains_); }

   private:
    using arguments = detail::point_arguments<Space, Estimator>;

    /// Returns the number of calls that it made.
    [[gnu::cold, gnu::noinline]] std::size_t test_purity(const T* values, const typename T::mask active) {
      return purity_test_.run(
          {"the estimator of the noisy density", detail::use_generator_argument}, active,
          [&](const auto& visit, basic_generator<T>& random) {
            parts_->space.apply(
                [&](auto&&... point) { visit(detail::unwrap(parts_->estimator)(point..., random)); }, values);
          });
    }

    basic_generator<T> random_{0};
    parts* parts_;
    detail::caller<Space, Prior, T> prior_;
    detail::heap_array<arguments> arguments_;
    detail::call_sharer sharer_;
    detail::random_chains<T, doubles> chains_;
    std::size_t first_slot_;
    detail::random_purity_test<T> purity_test_;
  };

  template <lane_number T>
  using view = density_view<noisy_density_target, T>;

  noisy_density_target(Space space, Prior prior, Estimator estimator)
      : shared_(new parts{std::move(space), std::move(prior), std::move(estimator)}) {}

  [[nodiscard]] const Space& space() const { return shared_->space; }
  [[nodiscard]] std::shared_ptr<const names> observed() const { return {shared_, &space().names().visible}; }

 private:
  std::shared_ptr<parts> shared_;
};

/// An exact prior, and a noisy likelihood that is not asked where the prior is zero.
template <class Prior, class Estimator, parameter_declaration... Parameters>
  requires(!parameter_declaration<Estimator>)
[[nodiscard]] auto noisy_density(Prior log_prior, Estimator log_estimate, Parameters... parameters) {
  constexpr bool fits = detail::takes_points<Estimator, 1, true>(std::type_identity<space<Parameters...>>{});
  static_assert(fits,
                "a noisy density takes one argument for each parameter and then a generator: all auto, or "
                "doubles and a mixwell::generator&");
  if constexpr (fits && detail::check_function<Prior, Parameters...>()) {
    return noisy_density_target(space(std::move(parameters)...), std::move(log_prior),
                                std::move(log_estimate));
  }
}

/// `log_estimate(parameters..., random)` is the log of an unbiased estimate of the density. A chain keeps the
/// estimate at its state until it moves, and so follows the exact density.
template <class Estimator, parameter_declaration... Parameters>
[[nodiscard]] auto noisy_density(Estimator log_estimate, Parameters... parameters) {
  return noisy_density(detail::no_prior{}, std::move(log_estimate), std::move(parameters)...);
}

}  // namespace mixwell::inline MIXWELL_ABI
