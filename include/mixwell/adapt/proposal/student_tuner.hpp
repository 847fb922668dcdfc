// Fits an independence proposal in rounds, while the random walk that it is mixed with tunes itself.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <mixwell/adapt/proposal/snapshots.hpp>
#include <mixwell/adapt/proposal/student_fit.hpp>
#include <mixwell/adapt/proposal/survey.hpp>
#include <mixwell/adapt/walk/walk_tuner.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Where a `survey` is possible and succeeds, that is all. Otherwise one t is fitted to the chains' draws.
/// Jumps begin once the chains have stopped climbing, and make the next round's draws less dependent. Where
/// they succeed, the walk's own search is cut short; where they fail, it goes on as it would alone. Besides
/// `tuning`, a mover has `round`, a `snapshots`; `jump_acceptance()`; and `use_fit(fit, share)`.
template <class Mover>
class student_tuner {
 public:
  [[gnu::cold]] student_tuner(movers_span<Mover> movers, std::optional<std::int64_t> length)
      : walk_(movers, length ? std::optional(*length / 2) : length),
        dimension_(movers[0]->tuning.factor.diagonal.size()),
        chains_(static_cast<std::int64_t>(movers[0]->tuning.place.chains)),
        fit_(dimension_),
        length_((32 + (8 * dimension_)) * std::max<std::int64_t>(1, 4 / chains_)) {
    begin_round(movers);
  }

  /// The kernel alone moves the chains, on an exact density, so a survey comes first.
  [[gnu::cold]] void take_charge(movers_span<Mover> movers, std::optional<std::int64_t> length) {
    if (survey<Mover>::suits(dimension_, length)) survey_.emplace(movers, length);
  }

  [[gnu::cold]] std::int64_t pool(movers_span<Mover> movers) {
    if (survey_) {
      if (const std::int64_t wait = survey_->pool(movers); wait > 0) return wait;
      end_survey(movers);
    }
    if (surveyed_) {
      settled_ = movers[0]->round.remaining() == 0;
      return settled_ ? never : movers[0]->round.remaining();
    }
    std::int64_t walk_wait = walk_.pool(movers);
    if (movers[0]->round.remaining() == 0) {
      if (walk_.arrived() || share_ > 0) learn(movers);
      begin_round(movers);
      walk_wait = walk_.pool(movers);
    }
    return std::min(walk_wait, movers[0]->round.remaining());
  }

  [[nodiscard]] bool settled() const { return settled_; }
  [[nodiscard]] bool steady() const { return surveyed_; }

  void freeze(movers_span<Mover> movers) {
    walk_.freeze(movers);
    for (Mover* mover : movers) {
      mover->round = {};
      mover->scout = {};
      mover->use_fit(proposal_, share_);
    }
  }

  void serialize(archive& archive) {
    archive(survey_, surveyed_, proposal_, walk_, fit_, plan_, length_, late_rounds_, share_, settled_);
  }

 private:
  void end_survey(movers_span<Mover> movers) {
    surveyed_ = survey_->succeeded();
    if (surveyed_) {
      proposal_ = survey_->fitted();
      share_ = survey_->cost() < 2.5 ? 0.9 : 0.7;
      walk_.adopt(movers, std::ranges::max(proposal_.parts, {}, &student_mixture<>::part::weight).fit.factor);
      survey_->send_in(movers);
      length_ = static_cast<std::int64_t>(4 * survey_->cost());
      begin_round(movers);
    }
    for (Mover* mover : movers) mover->use_fit(proposal_, share_);
    survey_.reset();
  }

  void begin_round(movers_span<Mover> movers) {
    constexpr std::int64_t most_numbers = 1 << 20;
    const std::int64_t pooled = std::min(2048 + (16 * dimension_ * dimension_), most_numbers / dimension_);
    plan_.stride = 1 + (length_ / std::max<std::int64_t>(16, pooled / chains_));
    plan_.snapshots = length_ / plan_.stride;
    for (Mover* mover : movers) mover->round.begin(plan_, static_cast<std::size_t>(dimension_));
  }

  void learn(movers_span<Mover> movers) {
    const auto size = static_cast<double>(dimension_);
    double acceptance = 0;
    for (Mover* mover : movers) acceptance += mover->jump_acceptance() / static_cast<double>(chains_);
    // A walk's effective draws per step peak near 0.3 / dimension; a jump's are about a third of its
    // acceptance.
    const bool pays = acceptance > std::min(0.1, 1 / size);
    if (!pays) fit_.factor = walk_.shape(movers);
    const double effective = fit_.refit(gather(movers), plan_.snapshots);

    // A fit to n effective draws adds size (size + 3) / 2n to the variance of the log weights.
    const bool precise = effective >= std::max(100.0, acceptance > 0.6 ? 0 : 2 * size * (size + 3));
    if (acceptance > 0.15 && precise) {
      if (walk_.searching()) walk_.adopt(movers, fit_.factor);
      settled_ = true;
    }
    if (walk_.settled() && ++late_rounds_ >= (pays ? 4 : 2)) settled_ = true;

    if (share_ > 0 && !pays) {
      share_ = settled_ ? 0.05 : 0.125;
    } else {
      share_ = acceptance > 0.3 ? 0.8 : 0.5;
    }
    const skewed_student fitted{fit_.centre, fit_.factor, fit_.freedom};
    proposal_ = {{{fitted}}, fitted};
    for (Mover* mover : movers) mover->use_fit(proposal_, share_);
    length_ = std::min(length_ + (length_ / 2),
                       (2048 + (64 * dimension_)) * std::max<std::int64_t>(1, 8 / chains_));
  }

  // A chain far below the best is left out: it would spoil the fit that may yet bring it in.
  [[nodiscard]] Eigen::MatrixXd gather(movers_span<Mover> movers) const {
    const auto each_chain = [&](auto visit) {
      for (Mover* mover : movers) {
        for (std::size_t lane = 0; lane < mover->tuning.place.reported(); ++lane)
          visit(mover->round, lane, mover->round.mean_log_density(lane));
      }
    };
    double floor = -infinity;
    each_chain([&](auto& /*round*/, auto /*lane*/, double level) { floor = std::max(floor, level); });
    floor -= 10 + (4 * std::sqrt(dimension_));
    Eigen::Index columns = 0;
    each_chain([&](auto& /*round*/, auto /*lane*/, double level) {
      columns += level < floor ? 0 : plan_.snapshots;
    });
    Eigen::MatrixXd points(dimension_, columns);
    each_chain([&](auto& round, std::size_t lane, double level) {
      if (!(level < floor)) round.copy(lane, points, columns -= plan_.snapshots);
    });
    return points;
  }

  std::optional<survey<Mover>> survey_;
  student_mixture<> proposal_;
  walk_tuner walk_;
  std::int64_t dimension_, chains_;
  student_fit<> fit_;
  window_plan plan_;
  std::int64_t length_, late_rounds_ = 0;
  double share_ = 0;  // of the transitions that are jumps
  bool settled_ = false, surveyed_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
