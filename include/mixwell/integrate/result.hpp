// What the direct methods return.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/core/names.hpp>
#include <mixwell/diagnostics/stored/pareto.hpp>
#include <mixwell/integrate/options.hpp>
#include <mixwell/integrate/resample.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI {

struct direct_estimate {
  double mean = not_a_number;
  double sd = not_a_number;
  double mcse_mean = not_a_number;
  double ess = not_a_number;  ///< how many draws from the target itself would give this standard error
};

/// The integral of the target's density as written, by its logarithm.
struct log_integral {
  double value = not_a_number;
  double mcse = not_a_number;  ///< of the logarithm, and so the relative error of the integral
};

namespace detail {

enum class direct_method : std::uint8_t { crude, rejection, importance };

struct direct_record {
  direct_method method = direct_method::crude;
  std::shared_ptr<const names> quantities;
  std::uint64_t seed = 0;
  std::size_t draws = 0;
  double proposals = 0;
  std::vector<direct_estimate> rows;
  log_integral constant;
  double weight_ess = not_a_number;
  pareto_shape tail;
  std::vector<labelled_histogram> histograms;
  std::vector<double> kept;  // a column per quantity
  std::vector<double> kept_log_weights;
  std::vector<std::string> warnings;
};

}  // namespace detail

/// Immutable and cheap to copy. A label may be left out where there is only one quantity.
template <class Real = double>
class basic_direct_result {
 public:
  explicit basic_direct_result(detail::direct_record record)
      : record_(std::make_shared<const detail::direct_record>(std::move(record))) {}

  [[nodiscard]] direct_estimate operator[](std::string_view label) const {
    return record_->rows[index_of(label)];
  }
  [[nodiscard]] double mean(std::string_view label = {}) const { return (*this)[label].mean; }
  [[nodiscard]] double mcse(std::string_view label = {}) const { return (*this)[label].mcse_mean; }

  /// Empty exactly when nothing casts doubt on the result.
  [[nodiscard]] std::vector<std::string> warnings() const { return record_->warnings; }
  [[nodiscard]] const names& quantities() const { return *record_->quantities; }
  [[nodiscard]] std::uint64_t seed() const { return record_->seed; }

  /// NaN unless a target was sampled.
  [[nodiscard]] log_integral log_normalizing_constant() const { return record_->constant; }
  /// The share of proposals that became draws: 1, except in rejection sampling.
  [[nodiscard]] double acceptance_rate() const {
    return static_cast<double>(record_->draws) / record_->proposals;
  }
  /// (Σ w)² / Σ w².
  [[nodiscard]] double weight_ess() const { return record_->weight_ess; }
  [[nodiscard]] pareto_shape pareto_k() const { return record_->tail; }

  /// Its weights add up to the number of draws.
  [[nodiscard]] histogram_bins histogram(std::string_view label = {}) const {
    const std::size_t wanted = index_of(label);
    for (const labelled_histogram& each : record_->histograms) {
      if (quantities().find_scalar(each.label) == wanted) return each.bins;
    }
    detail::refuse("no histogram was asked for: set .histograms = {{\"", quantities().label(wanted),
                   "\", {low, high, bins}}}");
  }

  /// After importance sampling these follow the proposal, and count by `log_weights`.
  [[nodiscard]] vector<Real> draws(std::string_view label = {}) const {
    return kept().col(static_cast<Eigen::Index>(index_of(label)));
  }
  [[nodiscard]] vector<Real> log_weights() const {
    return Eigen::Map<const vector<Real>>(record_->kept_log_weights.data(), kept().rows());
  }
  /// `count` rows that follow the target, with a column per quantity. Heavy draws appear several times.
  [[nodiscard]] matrix<Real> resample(Eigen::Index count) const {
    basic_generator<Real> random(detail::subkey(seed(), 4));
    return kept()(mixwell::resample(log_weights(), count, random), Eigen::seqN(0, kept().cols()));
  }

  /// Leaves the stream's own format alone.
  friend std::ostream& operator<<(std::ostream& out, const basic_direct_result& result) {
    return out << result.text();
  }

 private:
  [[nodiscard]] std::size_t index_of(std::string_view label) const {
    if (!label.empty()) return quantities().find_scalar(label);
    detail::require(quantities().size() == 1, "there are ", quantities().size(), " quantities: name one");
    return 0;
  }

  [[nodiscard]] Eigen::Map<const matrix<Real>> kept() const {
    detail::require(!record_->kept_log_weights.empty(), "the draws were not kept: set .keep = true");
    return {record_->kept.data(), static_cast<Eigen::Index>(record_->draws), std::ssize(record_->rows)};
  }

  /// To the digit at which the error begins, and one more.
  static std::string rounded(double value, double error) {
    const double spanned = std::floor(std::log10(std::abs(value))) - std::floor(std::log10(error));
    const int digits = std::isfinite(spanned) ? std::clamp(static_cast<int>(spanned) + 2, 2, 17) : 6;
    std::string text = detail::message(&std::showpoint, std::setprecision(digits), value);
    if (text.back() == '.') text.pop_back();
    return std::isnan(value) ? "-" : text;
  }

  [[nodiscard]] std::string heading() const {
    using detail::message;
    const detail::direct_record& own = *record_;
    std::string all = message(own.draws, " draws; seed ", own.seed);
    if (own.method == detail::direct_method::crude) return all;
    all += own.method == detail::direct_method::rejection
               ? message("; acceptance ", std::setprecision(3), acceptance_rate())
               : message(&std::fixed, std::setprecision(0), "; weight ESS ", own.weight_ess,
                         std::setprecision(2), "; Pareto k ", own.tail.k);
    return all + message("; log normalising constant ", rounded(own.constant.value, own.constant.mcse),
                         " +- ", rounded(own.constant.mcse, own.constant.mcse));
  }

  [[nodiscard]] std::string text() const {
    std::size_t width = 0;
    for (std::size_t i = 0; i < quantities().size(); ++i)
      width = std::max(width, quantities().label(i).size());
    const auto line = [&](std::string label, const auto&... cells) {
      label.resize(width, ' ');
      return (label + ... + detail::message(' ', std::setw(11), cells)) + '\n';
    };
    std::string all = heading() + "\n\n" + line("", "mean", "sd", "mcse_mean", "ess");
    for (std::size_t i = 0; i < quantities().size(); ++i) {
      const auto [mean, sd, error, ess] = record_->rows[i];
      all += line(quantities().label(i), rounded(mean, error), rounded(sd, error), rounded(error, error),
                  std::isfinite(ess) ? detail::message(&std::fixed, std::setprecision(0), ess) : "-");
    }
    for (const auto& [label, bins] : record_->histograms) all += detail::message('\n', label, '\n', bins);
    for (const std::string& warning : record_->warnings) all += "\nWarning: " + warning + '\n';
    return all;
  }

  std::shared_ptr<const detail::direct_record> record_;
};

/// An alias of a template, so that only programs that use it compile it.
using direct_result = basic_direct_result<>;

}  // namespace mixwell::inline MIXWELL_ABI
