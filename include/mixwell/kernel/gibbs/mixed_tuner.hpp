// The warm-up of `gibbs{}` on a target with discrete parameters: the random walks, and probes for joint
// moves.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include <mixwell/kernel/gibbs/mixed_mover.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Probes come at geometrically growing times, so that their cost grows with the logarithm of the warm-up's
/// length, and once more when the walks have settled. Each replaces the plan.
template <class Mover>
class mixed_tuner {
 public:
  [[gnu::cold]] mixed_tuner(movers_span<Mover> movers, std::optional<std::int64_t> length)
      : untuned_(std::make_shared<const Mover>(*movers[0])),
        plan_(movers[0]->joint.get_plan()),
        walks_(random_walk(), movers, length),
        length_(length),
        next_probe_(movers[0]->joint.can_be_pinned() ? std::min(first_probe, length.value_or(never) / 8)
                                                     : never),
        is_plan_confirmed_(next_probe_ == never) {}

  [[gnu::cold]] std::int64_t pool(movers_span<Mover> movers) {
    const std::int64_t now = movers[0]->tuning_step_count;
    if (now >= probe_end_) adopt_probed_plan(movers, now);
    const std::int64_t walk_wait = walks_.pool(movers);
    if (probe_end_ == never && !length_ && !is_plan_confirmed_ && walks_.settled())
      next_probe_ = std::min(next_probe_, blocks_changed_at_ + walk_tuner::sizing_length);
    if (probe_end_ == never && now >= next_probe_) start_probe(movers, now);
    const std::int64_t probe_wait = (probe_end_ == never ? next_probe_ : probe_end_) - now;
    return std::min({walk_wait, probe_wait, schedule_jumps(movers, now)});
  }

  [[nodiscard]] bool settled() const { return walks_.settled() && is_plan_confirmed_; }
  /// A late probe may change the blocks after `settled` has been true.
  [[nodiscard]] bool wants_more() const { return !settled(); }

  void freeze(movers_span<Mover> movers) {
    walks_.freeze(movers);
    for (Mover* mover : movers) mover->joint.log = {};
  }

  void serialize(archive& archive) {
    archive(plan_, next_probe_, probe_end_, jumps_end_, blocks_changed_at_, is_confirming_,
            is_plan_confirmed_);
    if (archive.loading()) {
      // The walks' tuners are loaded over tuners for blocks of the same sizes.
      Mover stand_in = *untuned_;
      stand_in.set_plan(plan_);
      Mover* const pointer = &stand_in;
      restart_walks({&pointer, 1});
    }
    archive(walks_);
  }

 private:
  static constexpr std::int64_t first_probe = 32;
  static constexpr std::int64_t probe_time_factor = 8;
  static constexpr std::int64_t jumps_after_probe = 32;

  /// A jump changes the log density by many nats, which a walk's tuner takes for burn-in. So while the walks
  /// tune, jumps run only just after a probe, and in the last fifth of a fixed length. Returns the steps to
  /// the next change.
  [[nodiscard]] std::int64_t schedule_jumps(movers_span<Mover> movers, std::int64_t now) const {
    const std::int64_t resume_at = length_ ? *length_ - (*length_ / 5) : never;
    const bool are_unrestricted = walks_.settled() || now >= resume_at;
    for (Mover* mover : movers) mover->joint.are_jumps_suspended = !are_unrestricted && now >= jumps_end_;
    if (are_unrestricted) return never;
    return (now < jumps_end_ ? jumps_end_ : resume_at) - now;
  }

  void restart_walks(movers_span<Mover> movers) {
    const auto subtract_elapsed = [&](std::int64_t length) {
      return std::max<std::int64_t>(1, length - blocks_changed_at_);
    };
    walks_ = {random_walk(), movers, length_.transform(subtract_elapsed)};
  }

  void start_probe(movers_span<Mover> movers, std::int64_t now) {
    for (Mover* mover : movers) probe_end_ = now + mover->joint.start_probe();
    is_confirming_ = walks_.settled();
    // Of a fixed length, the second half is left for the walks to tune the final blocks.
    const std::int64_t last_probe = length_ ? *length_ / 2 : never;
    next_probe_ =
        now >= last_probe ? never : std::min(last_probe, std::max(first_probe, probe_time_factor * now));
  }

  void adopt_probed_plan(movers_span<Mover> movers, std::int64_t now) {
    joint_plan probed = movers[0]->joint.get_probed_plan();
    for (const Mover* mover : movers.subspan(1)) probed.merge(mover->joint.get_probed_plan());
    probed.inherit_from(plan_);
    plan_ = probed;
    bool have_blocks_changed = false;
    for (Mover* mover : movers) have_blocks_changed = mover->set_plan(plan_);
    probe_end_ = never;
    jumps_end_ = now + jumps_after_probe;
    is_plan_confirmed_ = length_ ? next_probe_ == never : is_confirming_ && !have_blocks_changed;
    if (!have_blocks_changed) return;
    blocks_changed_at_ = now;
    restart_walks(movers);
  }

  std::shared_ptr<const Mover> untuned_;
  joint_plan plan_;
  update_tuner<random_walk, Mover> walks_;
  std::optional<std::int64_t> length_;
  std::int64_t next_probe_, probe_end_ = never, jumps_end_ = 0, blocks_changed_at_ = 0;  // in tuning steps
  bool is_confirming_ = false, is_plan_confirmed_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
