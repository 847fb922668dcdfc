// A mixture of kernels: each transition is a step of one of them, chosen at random.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/kernel/compound/compound.hpp>
#include <mixwell/simd/across_lanes.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// The lanes of a pack share the choice, so that none stands idle. It does not depend on any state, so given
/// the choices the chains are still independent, and each keeps its distribution.
template <std::size_t Size>
class random_schedule {
 public:
  /// `kernel` names the caller, for errors.
  random_schedule(const char* kernel, const std::vector<double>& weights) {
    require(weights.size() == Size, kernel, ": there are ", weights.size(), " weights for ", Size,
            " kernels");
    for (std::size_t i = 0; i < Size; ++i) {
      require(weights[i] >= 0 && weights[i] < infinity, kernel, ": weight ", i + 1,
              " must be finite and not negative, got ", weights[i]);
    }
    const double largest = *std::max_element(weights.begin(), weights.end());
    require(largest > 0, kernel, ": the weights are all zero");
    double total = 0;
    double warm_up_total = 0;
    for (std::size_t i = 0; i < Size; ++i) {
      ends_[i] = total += weights[i] / largest;
      // A rare part would take an age to tune.
      warm_up_ends_[i] = warm_up_total += weights[i] > 0 ? std::max(weights[i] / largest, 0.25) : 0;
    }
    for (double& end : ends_) end /= total;
    for (double& end : warm_up_ends_) end /= warm_up_total;
  }

  [[nodiscard]] double warm_up_share(std::size_t part) const {
    return warm_up_ends_[part] - (part == 0 ? 0 : warm_up_ends_[part - 1]);
  }
  [[nodiscard]] static std::int64_t most_steps() { return 1; }

  template <class Parts, class View, class Phase>
  auto take(Parts& parts, View& view, generator_for<View>& random, Phase phase) {
    std::size_t chosen = 0;
    if constexpr (std::same_as<Phase, tuning_phase>) {
      // Multiples of the golden ratio spread the turns evenly, and alike in every pack.
      turn_ += 0x9e3779b97f4a7c15;
      chosen = pick(warm_up_ends_, static_cast<double>(turn_ >> 11) * 0x1p-53);
    } else {
      chosen = pick(ends_, sum_of_lanes(random.uniform(), 1));
    }
    transition<typename View::number> info;
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((I == chosen ? void(info = std::get<I>(parts).take(1, view, random, phase)) : void()), ...);
    }(std::make_index_sequence<Size>{});
    return info;
  }

  void serialize(archive& archive) { archive(turn_); }

 private:
  static std::size_t pick(const std::array<double, Size>& ends, double uniform) {
    std::size_t passed = 0;
    for (const double end : ends) passed += uniform >= end ? 1 : 0;
    return passed;
  }

  std::array<double, Size> ends_{}, warm_up_ends_{};
  std::uint64_t turn_ = 0;
};

}  // namespace detail

/// `at_random{a, b}` with equal chances, or `at_random{{9, 1}, a, b}` in proportion to weights.
template <class... Kernels>
class at_random : public detail::compound<detail::random_schedule<sizeof...(Kernels)>, Kernels...> {
 public:
  static constexpr const char* name = "at_random";

  at_random(const std::vector<double>& weights, Kernels... kernels)
      : at_random::compound({name, weights}, std::move(kernels)...) {}
  explicit at_random(Kernels... kernels)
      : at_random(std::vector<double>(sizeof...(Kernels), 1), std::move(kernels)...) {}
};

template <class... Kernels>
at_random(std::vector<double>, Kernels...) -> at_random<Kernels...>;

}  // namespace mixwell::inline MIXWELL_ABI
