// The value and gradient of a user's function, for a pack of chains: forward, by tape, or as supplied.
//
// Each is called as `(space, values, wanted, gradient, keep_below, log)`. It returns the value, which is
// minus infinity in the lanes not wanted, and writes the gradient in those where the value is finite.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/autodiff.hpp>
#include <mixwell/target/calls/caller.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class F>
concept has_gradient = brings_gradient<F> || !takes_doubles<F>;

template <class Space, class F, lane_number T>
class forward_differentiator {
  using carrier = forward_number<T, Space::extent>;

 public:
  forward_differentiator(F& f, const Space& /*space*/, const placement& /*place*/) : f_(&f) {}

  T operator()(const Space& space, const T* values, const typename T::mask& wanted, T* gradient,
               std::size_t& /*keep_below*/, density_log& log) {
    const auto inputs = [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::array{carrier::input(values[I], I)...};
    }(std::make_index_sequence<Space::extent>{});
    carrier result = -infinity;
    log.count_passes(each_pass(wanted, [&](const auto& surviving) {
      const carrier found =
          no_outputs::take(space.apply(std::as_const(unwrap(*f_)), inputs.data()), surviving);
      result = select(surviving, found, result);
    }));
    for (const T& slope : result.slopes) *gradient++ = slope;
    return result.value;
  }

 private:
  F* f_;
};

template <class Space, class F, lane_number T>
class tape_differentiator {
 public:
  tape_differentiator(F& f, const Space& space, const placement& /*place*/) : f_(&f) {
    inputs_.reserve(space.size());
    for (std::size_t i = 0; i < space.size(); ++i) inputs_.emplace_back(0, &tape_, i);
  }

  T operator()(const Space& space, const T* values, const typename T::mask& wanted, T* gradient,
               std::size_t& keep_below, density_log& log) {
    for (taped<T>& input : inputs_) input.value = *values++;
    const std::span out(gradient, inputs_.size());
    T result = -infinity;
    log.count_passes(each_pass(wanted, [&](const auto& surviving) {
      taped<T> found;
      // Each guess draws on what went wrong with the last, and the fourth is no guess.
      for (int wrong = 0;;) {
        const sweep_outcome outcome = record(space, surviving, keep_below, found);
        if (outcome == sweep_outcome::done) break;
        ++log.calls;
        if (outcome == sweep_outcome::wrong_guess)
          keep_below = ++wrong < 3 ? tape_.keep_below() : tape<T>::keep_all;
      }
      const T* adjoint = tape_.adjoints();
      const typename T::mask varying(found.tape() != nullptr);
      if (all(varying & (surviving | !wanted))) {
        std::copy_n(adjoint, out.size(), gradient);
      } else {
        for (T& each : out) each = select(surviving, select(varying, *adjoint++, 0), each);
      }
      result = select(surviving, found.value, result);
    }));
    return result;
  }

 private:
  [[gnu::noinline]] sweep_outcome record(const Space& space, const typename T::mask& surviving,
                                         std::size_t keep_below, taped<T>& found) {
    tape_.reset(inputs_.size(), keep_below);
    found =
        no_outputs::take(space.apply(std::as_const(unwrap(*f_)), std::as_const(inputs_).data()), surviving);
    const bool constant = !found.is_on(&tape_);
    return tape_.sweep(constant ? 0 : found.node(), found.scale(),
                       surviving & isfinite(found.value) & typename T::mask(!constant));
  }

  F* f_;
  tape<T> tape_;
  std::vector<taped<T>> inputs_;
};

template <class Space, class F, lane_number T>
class supplied_differentiator {
  static constexpr bool one_call = std::is_same_v<decltype(F::gradient), from_same_call>;
  using gradient_source = std::conditional_t<one_call, F, decltype(F::gradient)>;

 public:
  supplied_differentiator(F& f, const Space& space, const placement& place)
      : value_(f, space, place, {"the log density passed to mixwell::with_gradient", use_noisy_density}),
        gradient_(source(f), space, place, {"the gradient function passed to mixwell::with_gradient"}) {}

  T operator()(const Space& space, const T* values, const typename T::mask& wanted, T* gradient,
               std::size_t& /*keep_below*/, density_log& log) {
    const outputs<T, one_call> out{{gradient, space.size()}, "the gradient"};
    if constexpr (one_call) {
      return gradient_(space, values, wanted, log, out);
    } else {
      const T value = value_(space, values, wanted, log);
      const uncounted_calls scope(log);
      gradient_(space, values, isfinite(value), log, out);
      return value;
    }
  }

 private:
  static gradient_source& source(F& f) {
    if constexpr (one_call) {
      return f;
    } else {
      return f.gradient;
    }
  }

  caller<Space, F, T> value_;
  caller<Space, gradient_source, T> gradient_;
};

/// Up to this many scalars, with their number known at compile time, carrying every partial beats a tape.
inline constexpr std::size_t most_forward_inputs = 6;

template <class Space, class F, lane_number T>
using differentiator = std::conditional_t<
    brings_gradient<F>, supplied_differentiator<Space, F, T>,
    std::conditional_t<Space::extent <= most_forward_inputs, forward_differentiator<Space, F, T>,
                       tape_differentiator<Space, F, T>>>;

}  // namespace mixwell::inline MIXWELL_ABI::detail
