// A block as a target of its own, so that any kernel can move it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/core/on_demand.hpp>
#include <mixwell/target/block/block_density.hpp>
#include <mixwell/target/block/block_space.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Its views can be evaluated only within `block_density::through`.
template <class Whole>
class block_target {
 public:
  using space_type = block_space_of<Whole>;
  static constexpr bool has_prior = Whole::has_prior;
  static constexpr bool differentiable = differentiable_target<Whole>;
  static constexpr bool gradient_supplied = requires { requires Whole::gradient_supplied; };
  /// Each chain has a density of its own, which changes from step to step.
  static constexpr bool conditional = true;
  static constexpr calling called = Whole::called;

  template <lane_number T>
  class evaluator {
    using mask = typename T::mask;

   public:
    evaluator(const block_target& target, const placement& /*place*/) : scalars_(target.space().scalars()) {}

    void attach(density_view<Whole, T>& whole, const block_density<Whole, T>& density) {
      whole_ = &whole;
      density_ = &density;
    }

    [[nodiscard]] density_view<Whole, T>& get_parent_view() const { return *whole_; }

    log_parts<T> operator()(const T* values, const mask& wanted, density_log& /*log*/) {
      place(values);
      return density_->evaluate_unchecked(*whole_, wanted);
    }

    log_parts<T> gradient(const T* values, const mask& wanted, const T& beta, T* slopes,
                          density_log& /*log*/) {
      place(values);
      auto& all = slopes_.get<heap_array<T>>(whole_->values().size());
      const log_parts<T> parts = density_->gradient(*whole_, wanted, beta, all.data());
      for (std::size_t i = 0; i < scalars_.size(); ++i) slopes[i] = all[scalars_[i]];
      return parts;
    }

   private:
    void place(const T* values) {
      const std::span<T> state = whole_->edit_values();
      for (std::size_t i = 0; i < scalars_.size(); ++i) state[scalars_[i]] = values[i];
    }

    std::span<const std::size_t> scalars_;
    density_view<Whole, T>* whole_ = nullptr;
    const block_density<Whole, T>* density_ = nullptr;
    on_demand slopes_;
  };

  template <lane_number T>
  using view = density_view<block_target, T>;

  block_target(const Whole& whole, std::vector<std::size_t> scalars)
      : space_(new space_type(whole.space(), std::move(scalars))) {}

  [[nodiscard]] const space_type& space() const { return *space_; }
  [[nodiscard]] std::shared_ptr<const names> observed() const { return {space_, &space_->names().visible}; }

 private:
  std::shared_ptr<const space_type> space_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
