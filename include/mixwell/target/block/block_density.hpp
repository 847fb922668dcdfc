// The density as a function of one block, with the rest of the state held still.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/target/view/density_view.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Works on the whole view's values in place, so nothing outside the block is copied or transformed. On a
/// formula it adds up only the statements that read the block. On any other target it is the whole density,
/// and is handed from one block to the next with no new evaluation.
template <class Target, class T>
class block_density {
  using mask = typename T::mask;
  using view_type = density_view<Target, T>;
  static constexpr bool partial = requires(const Target& target) { target.statements_reading({}); };

 public:
  block_density(const view_type& whole, std::vector<std::size_t> scalars)
      : scalars_(std::move(scalars)),
        chosen_(choose(whole.target(), scalars_)),
        target_version_(whole.get_target_version()) {}

  [[nodiscard]] std::span<const std::size_t> scalars() const { return scalars_; }

  /// Call this first in each step. It returns true if the view's target has changed since the last call, and
  /// the caller must then read its bounds again.
  [[nodiscard]] bool synchronize_target(const view_type& whole) {
    if (target_version_ == whole.get_target_version()) [[likely]] {
      return false;
    }
    chosen_ = choose(whole.target(), scalars_);
    target_version_ = whole.get_target_version();
    return true;
  }

  /// At the view's state, which must be possible. `block` names the caller, for the error.
  [[nodiscard]] log_parts<T> current(view_type& whole, std::string_view block) const {
    static_assert(!density_free_target<Target>,
                  "update and enumerate need a density, and unknowns(...) has none: use density or model");
    const log_parts<T> parts =
        !partial && whole.evaluated_ ? whole.current_.parts : at(whole, whole.occupied());
    const mask impossible = whole.live() & !(whole.tempered(parts) > -infinity);
    if (any(impossible)) [[unlikely]] {
      refuse_state(whole, impossible, block);
    }
    return parts;
  }

  /// At the view's values as they stand. The result may be NaN or +inf, which is not logged.
  [[nodiscard, gnu::noinline]] log_parts<T> evaluate_unchecked(view_type& whole, const mask& active) const {
    const auto evaluate = [&](const auto&... chosen) {
      return whole.evaluator_(whole.values().data(), active, whole.log_, chosen...);
    };
    ++whole.log_.evaluations;
    return std::apply(evaluate, chosen_);
  }

  /// The same, with the gradient by all of the view's values.
  log_parts<T> gradient(view_type& whole, const mask& wanted, const T& beta, T* slopes) const {
    const auto evaluate = [&](const auto&... chosen) {
      return whole.evaluator_.gradient(whole.values().data(), wanted, beta, slopes, whole.log_, chosen...);
    };
    ++whole.log_.evaluations;
    return std::apply(evaluate, chosen_);
  }

  /// As `evaluate_unchecked`, but NaN and +inf are logged, and become minus infinity.
  [[nodiscard]] log_parts<T> at(view_type& whole, const mask& wanted) const {
    const log_parts<T> parts = evaluate_unchecked(whole, wanted);
    const T sum = parts.prior + parts.likelihood;
    if (all(sum < infinity)) [[likely]] {
      return parts;
    }
    std::ignore = whole.reject_faults(sum, whole.values());
    return {select(sum < infinity, parts.prior, -infinity),
            select(sum < infinity, parts.likelihood, -infinity)};
  }

  [[nodiscard]] static T tempered(const view_type& whole, const log_parts<T>& parts) {
    return whole.tempered(parts);
  }

  /// Says that the view's values, edited since `current`, now have these `parts`.
  static void settle([[maybe_unused]] view_type& whole, [[maybe_unused]] const log_parts<T>& parts) {
    if constexpr (!partial) {
      whole.current_.parts = parts;
      whole.evaluated_ = true;
    }
  }

  /// Lets a kernel move the block through `own`, a view of a `block_target`, by calling `move()`.
  template <class Own>
  auto through(Own& own, view_type& whole, std::string_view block, auto move) {
    const std::span<const std::size_t> scalars = scalars_;
    if (synchronize_target(whole)) [[unlikely]] {
      own.set_target({whole.target(), scalars_});
    }
    own.load_block(whole, current(whole, block));
    own.evaluator_.attach(whole, *this);
    const auto info = move();
    const log_parts<T> parts = own.parts();
    const std::span<T> values = whole.edit_values();
    for (std::size_t i = 0; i < scalars.size(); ++i) values[scalars[i]] = own.values()[i];
    settle(whole, parts);
    return info;
  }

 private:
  static auto choose([[maybe_unused]] const Target& target,
                     [[maybe_unused]] std::span<const std::size_t> scalars) {
    if constexpr (partial) {
      return std::tuple(target.statements_reading(scalars));
    } else {
      return std::tuple();
    }
  }

  [[noreturn, gnu::noinline]] static void refuse_state(const view_type& whole, const mask& impossible,
                                                       std::string_view block) {
    const std::size_t lane = first_lane(impossible);
    refuse(
        block, ": the log density is not finite in chain ", whole.place().chain(lane) + 1, " at ",
        describe_point(whole.space().names().all, lane_of(whole.values(), lane), {0, whole.values().size()}),
        ". An earlier block drew a value that the density rules out: check its conditional");
  }

  std::vector<std::size_t> scalars_;
  decltype(choose(std::declval<const Target&>(), {})) chosen_;
  std::uint64_t target_version_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
