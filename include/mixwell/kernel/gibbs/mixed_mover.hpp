// What `gibbs{}` runs on a target with discrete parameters: enumeration, joint moves and random walks.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <mixwell/kernel/enumerate.hpp>
#include <mixwell/kernel/gibbs/joint_mover.hpp>
#include <mixwell/kernel/update.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

inline constexpr const char* gibbs_name = "gibbs";

/// A block for each real parameter, less the elements whose coordinate `is_omitted`. A parameter whose
/// elements are tied together stays whole.
template <class Space>
[[nodiscard]] scalar_lists list_real_blocks(const Space& space,
                                            const std::predicate<std::size_t> auto& is_omitted) {
  scalar_lists blocks;
  space.for_each([&](const auto& parameter, std::size_t offset, std::size_t free_offset) {
    using constraint_type = decltype(parameter.constraint);
    if constexpr (!discrete_constraint<constraint_type>) {
      const bool is_separable =
          !joint_constraint<constraint_type> && parameter.free_size() == parameter.size();
      std::vector<std::size_t> scalars;
      for (std::size_t i = 0; i < parameter.size(); ++i) {
        if (!is_separable || !is_omitted(free_offset + i)) scalars.push_back(offset + i);
      }
      if (!scalars.empty()) blocks.push_back(std::move(scalars));
    }
  });
  return blocks;
}

/// Its blocks omit the pinned coordinates, which `joint` moves.
template <class Target, class T>
class mixed_mover : public update_mover<random_walk, Target, T> {
  using base = update_mover<random_walk, Target, T>;
  using view_type = density_view<Target, T>;

 public:
  joint_mover<Target, T> joint;
  std::int64_t tuning_step_count = 0;

  explicit mixed_mover(const view_type& view)
      : base(random_walk(), view, {}, gibbs_name),
        joint(view, gibbs_name),
        enumeration_(view, list_discrete_indices(view.target()), gibbs_name),
        target_(view.target()),
        placement_(view.place()) {
    rebuild_blocks();
  }

  [[nodiscard]] const placement& get_placement() const { return placement_; }

  template <class Phase>
  transition<T> step(view_type& view, basic_generator<T>& random, Phase phase) {
    if constexpr (std::same_as<Phase, tuning_phase>) ++tuning_step_count;
    enumeration_.step(view, random);
    joint.step(view, random, phase);
    return base::step(view, random, phase);
  }

  /// Returns true if the blocks have changed, and so have lost their tuning.
  bool set_plan(const joint_plan& plan) {
    joint.set_plan(plan);
    return rebuild_blocks();
  }

  void serialize(archive& archive) {
    archive(joint, tuning_step_count);
    if (archive.loading()) rebuild_blocks();
    base::serialize(archive);
  }

 private:
  static std::vector<std::size_t> list_discrete_indices(const Target& target) {
    std::vector<std::size_t> indices;
    for (const discrete_scalar& scalar : list_discrete_scalars(target)) indices.push_back(scalar.index);
    return indices;
  }

  [[gnu::cold, gnu::noinline]] bool rebuild_blocks() {
    scalar_lists scalars = list_real_blocks(target_.space(), [&](std::size_t coordinate) {
      return joint.get_plan().coordinates[coordinate].is_pinned != 0;
    });
    if (scalars == block_scalars_) return false;
    // If the chains have had `set_target`, the new blocks see another target version at their first step.
    static_cast<base&>(*this) = base(random_walk(), view_type(target_, placement_), scalars, gibbs_name);
    block_scalars_ = std::move(scalars);
    return true;
  }

  enumeration_mover<Target, T> enumeration_;
  Target target_;  // as it was when bound
  placement placement_;
  scalar_lists block_scalars_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
