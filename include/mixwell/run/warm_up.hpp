// The schedule of warm-up: when the chains pool their tuning, and when it ends.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/adapt/drift.hpp>
#include <mixwell/adapt/tuner.hpp>
#include <mixwell/core/findings.hpp>
#include <mixwell/run/warm_up_checks.hpp>
#include <mixwell/target/concepts.hpp>
#include <mixwell/target/view/whole_view.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Without a given length, it waits for the tuner to settle and then for a window with no drift. Everything
/// falls at fixed counts of transitions, so it can be stopped and continued anywhere.
template <class Population>
class warm_up {
  using pack_type = typename Population::pack_type;
  using mover_type = typename pack_type::mover_type;
  using view_type = typename pack_type::view_type;
  using kernel_type = std::remove_cvref_t<decltype(std::declval<Population>().kernel())>;
  static constexpr bool has_density = continuous_view<view_type>;
  static constexpr bool is_checked =
      requires { requires exact_density_target<typename view_type::target_type>; };

  /// Most chains have arrived by then, so that the test seldom has a candidate.
  static constexpr std::int64_t first_outlier_check = 24;

 public:
  [[gnu::cold, gnu::noinline]] warm_up(Population& population, std::size_t quantities,
                                       std::optional<std::int64_t> length)
      : tuner_(make_tuner<kernel_type, mover_type>(population.kernel(), population.movers(), length)),
        monitor_(quantities + (has_density ? 1 : 0), population.chains(), has_density),
        automatic_(!length),
        end_(length.value_or(cap(population, quantities))),
        pool_at_(first_pool(population, length)),
        look_at_(automatic_ && tuner_.settled() ? 1 : never) {}

  [[nodiscard]] std::int64_t done() const { return done_; }
  [[nodiscard]] bool finished() const { return done_ == end_; }

  /// Takes at most `most` transitions, and returns how many.
  std::int64_t advance(Population& population, std::int64_t most, run_record& record) {
    const std::int64_t count = population.advance(
        std::min({most, end_ - done_, pool_at_ - done_, look_at_ - done_, check_at_ - done_}),
        [](pack_type& pack, std::int64_t n) { pack.tune(n); });
    done_ += count;
    if (done_ == pool_at_) {
      pool_at_ += tuner_.pool(movers_span<mover_type>(population.movers()));
      if (automatic_ && look_at_ == never && tuner_.settled()) look_at_ = done_;
    }
    if (done_ == check_at_) {
      if (check_outliers(population, record, false)) changed_at_ = done_;
      check_at_ = done_ + (done_ / 2);
      // A chain that has been moved needs time to become independent of the one that it joined.
      if (check_at_ > end_ - (end_ / 4)) check_at_ = never;
    }
    if (done_ == look_at_ && can_end(population, record)) {
      end_ = done_;
    } else if (finished() && automatic_) {
      record.found.warn(
          "Warm-up reached its cap of ", end_, " transitions while ",
          tuner_.settled() ? "the chains were still drifting" : "the kernel was still tuning itself",
          ". The density may be improper or flat in some direction: check the priors. If it is only slow to "
          "explore, set .warmup higher.");
    }
    if (finished()) finish(population, record);
    return count;
  }

  void serialize(archive& archive) {
    archive(tuner_, monitor_, checks_, automatic_, is_restarted_, done_, end_, pool_at_, look_at_, check_at_,
            changed_at_);
  }

 private:
  // A random walk needs steps in proportion to the dimension, and fewer chains learn more slowly.
  static std::int64_t cap(Population& population, std::size_t quantities) {
    if constexpr (has_density) quantities = population.view(0).dimension(scale::unconstrained);
    return static_cast<std::int64_t>(65'536 * (quantities + 8) *
                                     std::max<std::size_t>(1, 8 / population.chains()));
  }

  std::int64_t first_pool(Population& population, std::optional<std::int64_t> length) {
    const auto owned = population.movers();
    const movers_span<mover_type> movers(owned);
    if constexpr (views_whole_target<view_type> && !noisy_view<view_type>) {
      if (population.slots() == population.chains()) enable_initial_search(tuner_, movers, length);
    }
    return tuner_.pool(movers);
  }

  /// A gradient kernel is checked while it tunes, since an outlier would spoil its metric. Any other may need
  /// its whole tuning to bring the chains in.
  bool check_outliers([[maybe_unused]] Population& population, [[maybe_unused]] run_record& record,
                      [[maybe_unused]] bool is_final) {
    if constexpr (is_checked) {
      if (gradient_kernel<kernel_type> || (automatic_ && tuner_.settled()))
        return checks_.check_outliers(population, record, is_final);
    }
    return false;
  }

  [[gnu::cold]] bool can_end(Population& population, run_record& record) {
    if (!is_stationary(tuner_) && (!look(population) || requests_extension(tuner_))) return false;
    // Chains that are apart after a second tuning are for R-hat to report.
    if (is_restarted_) return true;
    if (check_outliers(population, record, true)) changed_at_ = done_;
    if (changed_at_ < done_ - (done_ / 4)) return true;
    if constexpr (is_checked) restart_tuning(population);
    return false;
  }

  /// After a late change the tuning may be that of the mode which the chains have left.
  [[gnu::cold]] void restart_tuning(Population& population) {
    // Neither a user's mover nor its tuner need be assignable.
    const auto replace = [](auto& old, auto fresh) {
      std::destroy_at(&old);
      std::construct_at(&old, std::move(fresh));
    };
    for (pack_type& pack : population.packs())
      replace(pack.mover, make_mover(population.kernel(), pack.view));
    replace(tuner_,
            make_tuner<kernel_type, mover_type>(population.kernel(), population.movers(), std::nullopt));
    pool_at_ = done_ + first_pool(population, std::nullopt);
    look_at_ = tuner_.settled() ? done_ + 1 : never;
    check_at_ = never;
    is_restarted_ = true;
  }

  [[gnu::cold]] void finish(Population& population, [[maybe_unused]] run_record& record) {
    tuner_.freeze(movers_span<mover_type>(population.movers()));
    if constexpr (is_checked) {
      checks_.report_relocations(record.found);
      // The probes take about five evaluations a coordinate, which must not dominate a short, fixed warm-up.
      const std::size_t coordinate_count =
          std::min(population.view(0).dimension(scale::unconstrained), checks_.max_probed_coordinates);
      if (automatic_ || static_cast<std::size_t>(end_) * population.chains() >= 50 * coordinate_count)
        checks_.check_tails(population, record);
    }
  }

  [[gnu::cold]] bool look(Population& population) {
    for (pack_type& pack : population.packs()) {
      std::size_t quantity = 0;
      const auto record = [&](const typename Population::number& value) {
        for (std::size_t lane = 0; lane < pack.place().reported(); ++lane) {
          monitor_.record(quantity, pack.place().chain(lane), value.lane(lane));
        }
        ++quantity;
      };
      if constexpr (has_density) record(pack.view.log_prior() + pack.view.log_likelihood());
      for (const auto& value : pack.view.observables()) record(value);
    }
    const bool steady = monitor_.finish_snapshot();
    look_at_ += monitor_.stride();
    return steady;
  }

  tuner_for<kernel_type, mover_type> tuner_;
  drift_monitor monitor_;
  [[no_unique_address]] std::conditional_t<is_checked, warm_up_checks<Population>, std::tuple<>> checks_;
  bool automatic_;
  bool is_restarted_ = false;
  std::int64_t done_ = 0, end_, pool_at_, look_at_;
  std::int64_t check_at_ = is_checked ? first_outlier_check : never;
  std::int64_t changed_at_ = -1;  // when the outlier test last changed a chain
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
