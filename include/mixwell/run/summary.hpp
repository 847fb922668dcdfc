// The table of a fit: a row per quantity, with the run's facts above and the warnings below.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/run/doubts.hpp>

namespace mixwell::inline MIXWELL_ABI {

class summary {
 public:
  /// From row `first_judged` on, a diagnostic has tried to fill in R-hat and ESS.
  [[gnu::cold]] summary(run_record record, std::vector<statistics> rows, std::size_t first_judged)
      : record_(std::move(record)), rows_(std::move(rows)) {
    detail::add_doubts(record_, rows_, first_judged);
  }

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] std::string label(std::size_t row) const { return record_.rows->label(row); }
  [[nodiscard]] statistics operator[](std::string_view label) const {
    return rows_[record_.rows->find_scalar(label)];
  }
  [[nodiscard]] auto begin() const { return rows_.begin(); }
  [[nodiscard]] auto end() const { return rows_.end(); }

  [[nodiscard]] std::vector<std::string> warnings() const { return record_.found.warnings; }
  [[nodiscard]] std::vector<std::string> notes() const { return record_.found.notes; }

  /// Leaves the stream's own format alone.
  friend std::ostream& operator<<(std::ostream& out, const summary& table) { return out << table.printed(); }

 private:
  [[nodiscard, gnu::noinline]] std::string printed() const { return text(); }

  static constexpr int columns = 9;
  using line = std::array<std::string, columns + 1>;

  [[gnu::cold]] static std::string fixed(double value, int decimals) {
    return std::isnan(value) ? "-" : detail::message(&std::fixed, std::setprecision(decimals), value);
  }

  [[nodiscard, gnu::cold]] line cells(std::size_t index) const {
    const statistics& row = rows_[index];
    const auto estimate = [&](double value) { return detail::rounded(value, row); };
    return {label(index),           estimate(row.mean), estimate(row.sd),  estimate(row.mcse_mean),
            estimate(row.q05),      estimate(row.q50),  estimate(row.q95), fixed(row.ess_bulk, 0),
            fixed(row.ess_tail, 0), fixed(row.rhat, 3)};
  }

  /// No diagnostic has anything to say of it.
  static bool untouched(const statistics& row) {
    return std::isnan(row.mean) && std::isnan(row.q50) && row.reason.empty();
  }

  [[nodiscard, gnu::cold]] std::string heading() const {
    const std::size_t chains = record_.shape.chains;
    const std::string size =
        detail::message(chains, chains == 1 ? " chain of " : " chains of ", record_.draws, " draws");
    // Draws that were read from a file were not made here, and little more is known of them.
    if (record_.vector_width == 0) return detail::message(size, "\n\n");
    return detail::message(size, record_.thin > 1 ? detail::message(", thinned by ", record_.thin, ",") : "",
                           " after ", record_.warmup, " of warm-up; seed ", record_.seed, "; acceptance ",
                           fixed(record_.mean_acceptance(), 2), "; vector width ", record_.vector_width,
                           record_.found.method, parts(), "\n\n");
  }

  [[nodiscard, gnu::cold]] std::string parts() const {
    std::string all;
    for (const auto& [name, rate] : record_.found.parts)
      all += detail::message(all.empty() ? "\nAcceptance by part: " : ", ", name, " ", fixed(rate, 2));
    return all;
  }

  [[nodiscard, gnu::cold]] std::string text() const {
    const detail::heap_array<line> lines(size() + 1, [&](std::size_t i) {
      return i > 0 ? cells(i - 1)
                   : line{"", "mean", "sd", "mcse_mean", "q05", "q50", "q95", "ess_bulk", "ess_tail", "rhat"};
    });
    std::array<std::size_t, columns + 1> widths{};
    for (const line& each : lines) {
      for (std::size_t i = 0; i < each.size(); ++i) widths[i] = std::max(widths[i], each[i].size());
    }
    std::string all = heading();
    for (std::size_t row = 0; row <= size(); ++row) {
      if (row > 0 && untouched(rows_[row - 1])) continue;
      const line& each = lines[row];
      all.append(each[0]).append(widths[0] - each[0].size(), ' ');
      for (std::size_t i = 1; i < each.size(); ++i)
        all.append(2 + widths[i] - each[i].size(), ' ').append(each[i]);
      all += '\n';
    }
    for (const std::string& warning : record_.found.warnings)
      all += detail::message("\nWarning: ", warning, "\n");
    for (const std::string& note : record_.found.notes) all += detail::message("\nNote: ", note, "\n");
    return all;
  }

  run_record record_;
  std::vector<statistics> rows_;
};

}  // namespace mixwell::inline MIXWELL_ABI
