// The one loop of the direct methods: it shares out the draws, merges the tallies, and judges the result.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/core/executor.hpp>
#include <mixwell/core/placement.hpp>
#include <mixwell/integrate/batch.hpp>
#include <mixwell/run/options.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Successive rows of draws are independent, so the processor overlaps them without a wider pack.
using direct_lanes = lanes<narrow_width>;
inline constexpr placement direct_place{.slots = direct_lanes::width, .chains = direct_lanes::width};

template <lane_number T = direct_lanes>
class direct_run {
 public:
  /// `pure` says that the user's functions may be called from several threads without being asked to.
  direct_run(direct_method method, std::shared_ptr<const names> quantities, const direct_options& given,
             bool pure)
      : weights_(given.weights) {
    run_settings::checked("draws", given.draws, 2, run_settings::most_transitions);
    require(quantities->size() > 0, "there is nothing to estimate: every parameter is hidden");
    const run_settings shared(options{.seed = given.seed, .threads = given.threads});
    threads_ = shared.threads.value_or(pure ? executor::all_cores : 1);
    record_.method = method;
    record_.quantities = std::move(quantities);
    record_.seed = shared.seed;
    record_.draws = static_cast<std::size_t>(given.draws);
    record_.histograms = given.histograms;
    if (given.keep) {
      require_memory(8 * static_cast<double>(given.draws) * static_cast<double>(size() + 1), "the draws",
                     "leave out .keep, or ask for fewer");
      record_.kept.resize(record_.draws * size());
      record_.kept_log_weights.resize(record_.draws);
    }
  }

  [[nodiscard]] std::uint64_t seed() const { return record_.seed; }
  void warn(const auto&... parts) { record_.warnings.push_back(message(parts...)); }

  /// `fill` passes a source of draws to its batch. Batches and their order depend on the number of draws
  /// alone.
  [[nodiscard]] direct_result finish(const std::function<void(direct_batch<T>&)>& fill) {
    const std::size_t draws = record_.draws;
    const std::size_t length = std::clamp<std::size_t>(draws / 8192 * 128, 128, 1 << 17);
    draw_tally<T> total = empty_tally();
    density_log log;
    executor workers(threads_);
    // Each round learns the floor of the tail from those before it. The first batch with weight sets the
    // origins.
    for (std::size_t done = 0, width = 1; done < draws;) {
      const std::size_t count = std::min(width, (draws - done + length - 1) / length);
      heap_array<direct_batch<T>> batches(count, [&](std::size_t i) {
        const std::size_t first = done + (i * length);
        return direct_batch<T>(record_, total.branch(), first, std::min(draws, first + length));
      });
      done += count * length;
      workers.for_each(count, [&](std::size_t i) { fill(batches[i]); }, static_cast<double>(count));
      for (direct_batch<T>& batch : batches) {
        total.merge(batch.counted);
        log += batch.log;
        record_.proposals += batch.proposals;
      }
      if (total.sums().centred()) width = std::min<std::size_t>(2 * width, 32);
    }
    if (log.faults > 0) {
      warn("The log density was NaN or +inf at ", log.faults, " draws, which were given no weight. One was ",
           log.first_fault, ".");
    }
    if (record_.method == direct_method::importance) judge_weights(total);
    describe(total);
    return direct_result(std::move(record_));
  }

  /// Rejection sampling finds the target's integral as a share of the envelope's.
  void set_log_bound(double log_bound) { log_bound_ = log_bound; }

 private:
  [[nodiscard]] std::size_t size() const { return record_.quantities->size(); }
  [[nodiscard]] double draws() const { return static_cast<double>(record_.draws); }

  [[nodiscard]] draw_tally<T> empty_tally() const {
    std::vector<typename draw_tally<T>::binned> histograms;
    for (const auto& [label, bins] : record_.histograms)
      histograms.push_back({record_.quantities->find_scalar(label), bins});
    return draw_tally<T>(size(), record_.draws, histograms).branch();
  }

  void judge_weights(draw_tally<T>& total) {
    constexpr double least_ess = 100;
    const bool smooth = weights_ == weighting::smoothed;
    const pareto_shape tail = record_.tail = total.finish(smooth, record_.kept_log_weights);
    const double ess = total.sums().weight_ess();
    const auto [log_constant, error] =
        record_.constant = {total.log_unit() + std::log(total.sums().total_weight() / draws()),
                            std::sqrt(max((draws() / ess) - 1, 0) / (draws() - 1))};
    if (!(ess > 0)) {
      record_.constant = {};
      warn("Every weight is zero: no draw from the proposal fell where the target has mass.");
      return;
    }
    const double limit = smooth ? tail.limit : std::fmin(tail.limit, 0.5);
    if (!tail.reason.empty()) {
      warn("Pareto k is unknown: ", tail.reason, ".");
    } else if (tail.k > limit) {
      warn(std::setprecision(2), "Pareto k is ", tail.k, ", above ", limit,
           ": the weights have so heavy a tail that estimates and standard errors cannot be trusted. Use a "
           "proposal closer to the target, with heavier tails.");
    }
    if (ess < least_ess) {
      warn("The weights are worth only ", std::round(ess),
           " draws. Take more, or use a proposal closer to the target.");
    }
    if (weights_ == weighting::plain && std::abs(log_constant) > (5 * error) + 1e-9) {
      warn("Plain weighting needs a target whose density integrates to 1, but this one gives ",
           std::exp(log_constant), ". Normalise it, or leave out .weights.");
    }
  }

  void describe(const draw_tally<T>& total) {
    const weighted_sums<T>& sums = total.sums();
    const bool plain = record_.method == direct_method::importance && weights_ == weighting::plain;
    record_.weight_ess = sums.weight_ess();
    if (record_.method == direct_method::crude) record_.tail.reason = "there are no weights";
    if (record_.method == direct_method::rejection) {
      const double accepted = draws() / record_.proposals;
      record_.constant = {log_bound_ + std::log(accepted), std::sqrt((1 - accepted) / draws())};
      record_.tail.reason = "there are no weights";
    }
    record_.rows.resize(size());
    for (std::size_t i = 0; i < record_.histograms.size(); ++i) {
      record_.histograms[i].bins = total.histograms()[i].bins;
      if (sums.centred()) record_.histograms[i].bins *= draws() / sums.total_weight();
    }
    for (std::size_t k = 0; sums.centred() && k < size(); ++k) {
      record_.rows[k] = plain ? sums.plain(k, draws(), std::exp(total.log_unit())) : sums.self_normalized(k);
      judge(k, sums.draws_behind_error(k));
    }
  }

  void judge(std::size_t k, double draws_behind_error) {
    // With this many, the standard error is itself known to about a tenth.
    constexpr double fewest = 20;
    const std::string label = record_.quantities->label(k);
    if (!std::isfinite(record_.rows[k].mean)) {
      warn(label, " was NaN or infinite in some draws.");
    } else if (record_.rows[k].sd == 0) {
      warn(label, " had the same value in every draw, so a rare event may have been missed.");
    } else if (!(draws_behind_error >= fewest)) {
      warn("The standard error of ", label,
           " rests on a handful of draws and cannot be trusted: an event is ",
           "too rare for this many draws, or the variance is infinite.");
    }
  }

  direct_record record_;
  weighting weights_;
  std::size_t threads_ = 1;
  double log_bound_ = not_a_number;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
