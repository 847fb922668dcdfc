// Fits a proposal in few calls: climbs to the peaks, and then rounds of importance sampling.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <mixwell/adapt/proposal/mixture_fit.hpp>
#include <mixwell/adapt/proposal/peak_search.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A chain's draws say only where it has been, but each call also gives a density, and this uses them all. No
/// chain moves, so where it fails only its calls are lost. A mover has a `scout`, a `terrain` named
/// `climbed`, and `use_fit(mixture, share)`.
template <class Mover>
class survey {
 public:
  /// `length` is the warm-up's, if the user has fixed it. Above 100 dimensions a dense fit seldom succeeds.
  [[nodiscard]] static bool suits(std::int64_t size, std::optional<std::int64_t> length) {
    return size <= 100 && length.value_or(never) >= 50 * (size + 2);
  }

  survey() = default;
  /// Of a fixed length, climbs may take a half and the rounds a further quarter.
  [[gnu::cold]] survey(movers_span<Mover> movers, std::optional<std::int64_t> length)
      : size_(movers[0]->tuning.factor.diagonal.size()), length_(length.value_or(never)) {
    search_.begin_wave(movers);
  }

  /// Returns the transitions until the next call, or 0 once it has ended.
  [[gnu::cold]] std::int64_t pool(movers_span<Mover> movers) {
    if (const std::int64_t taken = movers[0]->scout.steps; taken < wait_) return wait_ - taken;
    done_ += wait_;
    wait_ = movers[0]->scout.task == errand::climb ? after_climbing(movers) : after_round(movers);
    wait_ = std::clamp<std::int64_t>(length_ - (length_ / 4) - done_, 0, wait_);
    for (Mover* mover : movers) {
      mover->scout.steps = 0;
      if (wait_ == 0) mover->scout = {};
    }
    return wait_;
  }

  [[nodiscard]] const student_mixture<>& fitted() const { return fitted_; }
  /// The mean of target / proposal under the target. Jumps take under twice as many calls per effective draw.
  [[nodiscard]] double cost() const { return cost_; }
  /// A tuned random walk takes about 3 calls per dimension.
  [[nodiscard]] bool succeeded() const {
    const auto size = static_cast<double>(size_);
    return cost_ < 3 + size && seen_.effective() > 5 * (size + 5);
  }

  /// Has the next transition take the chains to points resampled by weight, which are near equilibrium.
  void send_in(movers_span<Mover> movers) const {
    for (Mover* mover : movers) {
      const placement& place = mover->tuning.place;
      mover->climbed = search_.seen();
      mover->scout.task = errand::enter;
      for (std::size_t lane = 0; lane < place.slots; ++lane) {
        const double level =
            (static_cast<double>(place.chain(lane)) + 0.5) / static_cast<double>(place.chains);
        seen_.pick(level, mover->scout.tried);
      }
    }
  }

  void serialize(archive& archive) {
    archive(search_, fitted_, seen_, size_, length_, done_, wait_, rounds_, cost_);
  }

 private:
  static constexpr std::int64_t most_rounds = 10;

  std::int64_t after_climbing(movers_span<Mover> movers) {
    if (!search_.pool(movers, done_ < length_ / 2)) return 4 + size_;
    if (!search_.found_any()) return 0;
    fitted_ = search_.mixture();
    return begin_round(movers);
  }

  [[nodiscard]] double round_calls() const {
    return static_cast<double>(200 + (3 * (size_ + 1) * (size_ + 2))) * std::pow(1.3, rounds_);
  }

  std::int64_t begin_round(movers_span<Mover> movers) {
    for (Mover* mover : movers) {
      mover->scout = {.task = errand::weigh};
      mover->use_fit(fitted_, 1);
    }
    const auto chains = static_cast<double>(movers[0]->tuning.place.chains);
    return static_cast<std::int64_t>(std::ceil(round_calls() / chains));
  }

  std::int64_t after_round(movers_span<Mover> movers) {
    std::vector<double> tried;
    for (Mover* mover : movers)
      tried.insert(tried.end(), mover->scout.tried.begin(), mover->scout.tried.end());
    seen_.add_round(fitted_, tried);
    ++rounds_;
    cost_ = seen_.judge(fitted_).cost;
    // A little above what the guards and the t's tails cost on a normal.
    const double good_cost = std::min(1.35, 1.16 + (0.02 * static_cast<double>(size_)));
    if (seen_.effective() == 0 || cost_ < good_cost) return 0;
    if (rounds_ >= 5 && !succeeded() && seen_.effective() < static_cast<double>(10 * (size_ + 5))) return 0;
    // The measured cost misses what no point has reached, so a round is valued as if it removed all the rest.
    const bool pays = rounds_ < 2 || length_ != never || 2500 * (cost_ - 1) > round_calls();
    mixture_fit(fitted_, seen_).run(good_cost);
    return pays && rounds_ < most_rounds ? begin_round(movers) : 0;
  }

  peak_search<Mover> search_;
  student_mixture<> fitted_;
  weighted_points<lanes<narrow_width>> seen_;
  std::int64_t size_ = 0, length_ = 0, done_ = 0, wait_ = 0, rounds_ = 0;
  double cost_ = infinity;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
