// Fits a mixture of t distributions to weighted points, adding parts where it covers them worst.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <mixwell/adapt/proposal/part_moments.hpp>
#include <mixwell/adapt/proposal/weighted_points.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Importance-weighted EM (Cappé, Douc, Guillin, Marin and Robert 2008), grown as by Hoogerheide, Opschoor
/// and van Dijk (2012). A part's old shape counts as a few draws, so one with little weight stays as it was.
template <class T>
class mixture_fit {
  using mixture = student_mixture<>;

 public:
  mixture_fit(mixture& fitted, const weighted_points<T>& seen)
      : fitted_(&fitted),
        seen_(&seen),
        size_(static_cast<std::size_t>(fitted.parts[0].fit.centre.size())),
        before_(fitted.parts) {}

  /// A part is added only where there are enough points for each of its numbers.
  [[gnu::cold]] void run(double good_cost) {
    fit_outline();
    improve();
    for (int added = 0; added < 2 && fitted_->parts.size() < most_parts; ++added) {
      const auto numbers = static_cast<double>((fitted_->parts.size() + 1) * (size_ + 1) * (size_ + 2)) / 2;
      if (seen_->effective() < 3 * numbers || seen_->judge(*fitted_).cost < good_cost) break;
      add_part();
      improve();
    }
    choose_guards();
  }

 private:
  static constexpr std::size_t most_parts = 8;

  [[gnu::noinline]] void improve() {
    for (int i = 0; i < 4; ++i) iterate();
  }

  /// The outline is one nearly normal t for the whole target.
  [[gnu::noinline]] void fit_outline() {
    skewed_student& outline = fitted_->outline;
    const step_factor before = outline.factor;
    outline.freedom = 30;
    heap_array<T> white(size_);
    for (int i = 0; i < 3; ++i) {
      part_moments<T> sums(outline);
      for (std::size_t batch = 0; batch < seen_->batches(); ++batch) {
        outline.straighten(seen_->point(batch), white.data());
        const T squares = outline.factor.whiten(white.data());
        sums.add(white.data(), squares, seen_->weight(batch));
      }
      sums.update(outline, before, seen_->effective());
      outline.bends.resize(0);
    }
    outline.freedom = 4;
    fitted_->axis_share = 0.12;
    fitted_->normalise();
  }

  /// The guards get Cauchy tails only where that pays, since a user's solver may not survive a wild point.
  [[gnu::noinline]] void choose_guards() {
    mixture heavier = *fitted_;
    heavier.outline.freedom = 1;
    heavier.normalise();
    if (seen_->judge(heavier).cost < 0.97 * seen_->judge(*fitted_).cost) *fitted_ = heavier;
  }

  /// Copies the part that is nearest to the worst covered point, and moves the copy most of the way there.
  [[gnu::noinline]] void add_part() {
    const auto worst = seen_->judge(*fitted_);
    const T* const point = seen_->point(worst.batch);
    heap_array<T> white(size_);
    T squares = 0;
    const auto claim = [&](const auto& part) {
      return part.log_density(point, white.data(), squares).lane(worst.lane);
    };
    auto* nearest = fitted_->parts.data();
    for (auto& part : fitted_->parts) nearest = claim(part) > claim(*nearest) ? &part : nearest;
    auto added = *nearest;
    added.weight *= 0.25;
    for (std::size_t i = 0; i < size_; ++i)
      added.fit.centre[i] += 0.6 * (point[i].lane(worst.lane) - added.fit.centre[i]);
    fitted_->parts.push_back(added);
    before_.push_back(added);
    fitted_->normalise();
  }

  void iterate() {
    auto& parts = fitted_->parts;
    heap_array<part_moments<T>> sums(parts.size(),
                                     [&](std::size_t k) { return part_moments<T>(parts[k].fit); });
    heap_array<T> white(parts.size() * size_);
    heap_array<T> squares(parts.size());
    heap_array<T> claims(parts.size());
    for (std::size_t batch = 0; batch < seen_->batches(); ++batch) {
      T largest = -infinity;
      for (std::size_t k = 0; k < parts.size(); ++k) {
        claims[k] = parts[k].log_density(seen_->point(batch), &white[k * size_], squares[k]);
        largest = max(largest, claims[k]);
      }
      T total = 0;
      for (T& claim : claims) total += claim = exp(claim - largest);
      // Too little cover costs more than too much, so such points count for more than in plain EM.
      const T emphasis = exp(0.5 * min(seen_->log_target(batch) - largest - log(total), 3));
      const T weight = select(seen_->weight(batch) > 0, seen_->weight(batch) * emphasis / total, 0);
      for (std::size_t k = 0; k < parts.size(); ++k)
        sums[k].add(&white[k * size_], squares[k], weight * claims[k]);
    }
    double total = 0;
    for (const auto& each : sums) total += each.weight();
    if (!(total > 0)) return;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const double share = sums[k].weight() / total;
      const double effective = std::min(sums[k].effective(), 4 * share * seen_->effective());
      parts[k].weight = share + 0.01;
      if (effective > 0.01) sums[k].update(parts[k].fit, before_[k].fit.factor, effective);
    }
    fitted_->normalise();
  }

  mixture* fitted_;
  const weighted_points<T>* seen_;
  std::size_t size_;
  std::vector<mixture::part> before_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
