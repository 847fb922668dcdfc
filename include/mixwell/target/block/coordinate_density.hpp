// The density as a function of single unconstrained coordinates and of single discrete scalars.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/target/block/block_density.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Holds the accepted state and a trial state. Between `load` and `store` the view's values are the trial's.
template <class Target, lane_number T>
class coordinate_density {
  using view_type = density_view<Target, T>;

 public:
  using number = T;
  using mask = typename T::mask;

  explicit coordinate_density(const view_type& view)
      : density_(view, list_scalars(view)),
        values_(view.values().size()),
        coordinates_(view.dimension(scale::unconstrained)),
        trial_(coordinates_.size()) {}

  /// Calls `visit(parameter, offset, free_offset)` for the real parameters whose coordinates follow from
  /// their values. That omits periodic ones, which have an auxiliary coordinate.
  static void for_each_movable(const Target& target, auto visit) {
    target.space().for_each([&](const auto& parameter, std::size_t offset, std::size_t free_offset) {
      if constexpr (!discrete_constraint<decltype(parameter.constraint)>) {
        if (parameter.free_size() <= parameter.size()) visit(parameter, offset, free_offset);
      }
    });
  }

  /// `kernel` names the caller, for errors.
  [[gnu::noinline]] void load(view_type& view, std::string_view kernel) {
    view_ = &view;
    std::ignore = density_.synchronize_target(view);
    parts_ = density_.current(view, kernel);
    std::copy_n(view.values().data(), values_.size(), values_.data());
    for_each_movable(view.target(), [&](const auto& parameter, std::size_t offset, std::size_t free_offset) {
      parameter.constraint.unconstrain(std::span<const T>(&values_[offset], parameter.size()),
                                       std::span(trial_.data() + free_offset, parameter.free_size()));
    });
    std::copy_n(trial_.data(), trial_.size(), coordinates_.data());
    mask inside(true);
    log_density_ = density_.tempered(view, parts_) + constrain_trial(inside);
  }

  void store() {
    discard_trial();
    density_.settle(*view_, parts_);
  }

  /// Of the accepted state. The log density is tempered, and includes the Jacobian.
  [[nodiscard]] const T& get_log_density() const { return log_density_; }
  [[nodiscard]] const T& get_coordinate(std::size_t coordinate) const { return coordinates_[coordinate]; }
  [[nodiscard]] const T& get_discrete(std::size_t scalar) const { return values_[scalar]; }

  void set_trial_coordinate(std::size_t coordinate, const T& value) { trial_[coordinate] = value; }
  [[nodiscard]] const T& get_trial_coordinate(std::size_t coordinate) const { return trial_[coordinate]; }
  void set_trial_discrete(std::size_t scalar, const T& value) { view_->edit_values()[scalar] = value; }

  /// For a point of a search, which may be far from any draw: NaN and +inf become -inf and are not logged.
  [[nodiscard, gnu::noinline]] T evaluate_search_point(mask active) {
    const T log_jacobian = constrain_trial(active);
    if (!any(active)) return -infinity;
    const T result = density_.tempered(*view_, density_.evaluate_unchecked(*view_, active)) + log_jacobian;
    return select(active & (result < infinity), result, -infinity);
  }

  /// For a trial that `accept_trial` may follow. `log` gets the proposals that rounded onto a bound.
  [[nodiscard, gnu::noinline]] T evaluate_proposal(const mask& active, density_log& log) {
    mask inside = active;
    const T log_jacobian = constrain_trial(inside);
    if (any(active & !inside)) [[unlikely]] {
      log.note_rounding(reinterpret_cast<const double*>(values_.data()),
                        reinterpret_cast<const double*>(view_->values().data()), values_.size(), T::width,
                        view_->target().space().names().all);
    }
    trial_parts_ = density_.at(*view_, inside);
    trial_log_density_ = select(inside, density_.tempered(*view_, trial_parts_) + log_jacobian, -infinity);
    return trial_log_density_;
  }

  /// Moves these lanes to the last proposal, and discards the trial in the others.
  [[gnu::noinline]] void accept_trial(const mask& lanes) {
    take_lanes(lanes, view_->values(), values_);
    take_lanes(lanes, trial_, coordinates_);
    parts_ = {select(lanes, trial_parts_.prior, parts_.prior),
              select(lanes, trial_parts_.likelihood, parts_.likelihood)};
    log_density_ = select(lanes, trial_log_density_, log_density_);
    discard_trial();
  }

  [[gnu::noinline]] void discard_trial() {
    std::copy_n(values_.data(), values_.size(), view_->edit_values().data());
    std::copy_n(coordinates_.data(), coordinates_.size(), trial_.data());
  }

 private:
  static std::vector<std::size_t> list_scalars(const view_type& view) {
    std::vector<std::size_t> scalars(view.values().size());
    std::ranges::iota(scalars, std::size_t{0});
    return scalars;
  }

  /// Writes the trial's values, clears the lanes of `inside` that are out of range, and returns the log
  /// Jacobian.
  [[gnu::noinline]] T constrain_trial(mask& inside) {
    T* const values = view_->edit_values().data();
    T log_jacobian = 0;
    for_each_movable(view_->target(),
                     [&](const auto& parameter, std::size_t offset, std::size_t free_offset) {
                       const std::span<T> own(values + offset, parameter.size());
                       log_jacobian += parameter.constraint.constrain(
                           std::span<const T>(trial_.data() + free_offset, parameter.free_size()), own);
                       inside &= parameter.constraint.contains(std::span<const T>(own));
                     });
    return log_jacobian;
  }

  log_parts<T> parts_{}, trial_parts_{};
  T log_density_ = 0, trial_log_density_ = 0;
  block_density<Target, T> density_;
  heap_array<T> values_, coordinates_, trial_;
  view_type* view_ = nullptr;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
