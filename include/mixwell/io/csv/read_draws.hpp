// Makes a fit of draws in Stan CSV, a tidy table or plain columns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <istream>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/io/csv/column_names.hpp>
#include <mixwell/io/csv/draw_columns.hpp>
#include <mixwell/io/draw_statistics.hpp>
#include <mixwell/io/run_view.hpp>
#include <mixwell/io/sample_stats.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Gathers chains from one table after another, so that only one need be in memory at a time.
class draws_reader {
 public:
  void add(const table& file) {
    const detail::csv::draw_columns columns(file);
    const detail::csv::place at{file.source()};
    if (draws_.empty()) begin(file, columns);
    if (columns.quantities != quantities_ || columns.statistics != statistics_)
      at.fail("its columns differ from those of ", first_source_);
    if (columns.settings.missing_rows > 0) {
      record_.found.warn(
          at.describe(columns.settings.missing_rows, " rows are missing, so the run did not finish."));
    }
    for (const detail::csv::row_list& rows : columns.chains()) {
      if (!draws_.empty() && rows.size() != draws_[0].size()) {
        at.fail("chain ", draws_.size() + 1, " has ", rows.size(), " draws, but chain 1 has ",
                draws_[0].size(), "; cut them to one length");
      }
      detail::draw_rows facts = columns.pack(statistics_, rows);
      draws_.push_back(columns.pack(quantities_, rows));
      facts_.push_back(std::move(facts));
      if (!fingerprints_.insert(fingerprint(draws_.back())).second) {
        record_.found.warn(
            at.describe("chain ", draws_.size(),
                        " is a copy of an earlier one, so the ESS is too high. Give each file once."));
      }
    }
  }

  /// What the files do not state is zero in its record, or NaN for the acceptance.
  [[nodiscard]] fit<trace, sample_stats> result() const {
    detail::require(!draws_.empty(), "no file of draws was given");
    run_record record = record_;
    record.shape.chains = draws_.size();
    record.draws = static_cast<std::int64_t>(draws_[0].size());
    record.acceptance.assign(draws_.size(), not_a_number);
    sample_stats::result facts(trace::result({statistic_names_, draws_.size()}, facts_));
    detail::count_statistics(record, facts);
    trace::result kept(record.shape, draws_);
    return {std::move(record), {std::move(kept), std::move(facts)}};
  }

 private:
  [[nodiscard]] std::size_t fingerprint(const detail::draw_rows& chain) const {
    std::vector<double> column(chain.size());
    const std::string_view bytes(reinterpret_cast<const char*>(column.data()),
                                 column.size() * sizeof(double));
    std::size_t hash = 0;
    for (std::size_t quantity = 0; quantity < quantities_.size(); ++quantity) {
      chain.copy_out(quantity, column.data());
      hash = (31 * hash) + std::hash<std::string_view>()(bytes);
    }
    return hash;
  }

  void begin(const table& file, const detail::csv::draw_columns& columns) {
    first_source_ = file.source();
    quantities_ = columns.quantities;
    statistics_ = columns.statistics;
    std::vector<std::string> labels;
    labels.reserve(quantities_.size());
    for (const std::string& name : quantities_) labels.push_back(detail::csv::label_of(name, columns.stan));
    statistic_names_ = std::make_shared<names>();
    try {
      record_.rows = record_.shape.quantities = std::make_shared<names>(detail::csv::gather_arrays(labels));
    } catch (const std::invalid_argument& clash) {
      detail::csv::place{first_source_}.fail(clash.what());
    }
    std::set<std::string> standard_names;
    for (const std::string& name : statistics_) {
      const std::string lower = detail::csv::to_lower_case(name);
      const bool is_stan_name =
          std::ranges::contains(detail::stan_statistic_names, lower) && !file.contains(lower);
      const std::string standard(detail::respelled(is_stan_name ? lower : name, detail::stan_statistic_names,
                                                   detail::statistic_names));
      if (!standard_names.insert(standard).second)
        detail::csv::place{first_source_}.fail("two columns hold the statistic ", standard, "; delete one");
      statistic_names_->add({standard});
    }
    detail::listing text;
    for (const std::string& name : columns.text) text.add(detail::csv::excerpt(name));
    if (text.count() > 0) record_.found.note("Left out, as they hold no numbers: ", text.text(), ".");
    record_.seed = columns.settings.seed;
    record_.warmup = columns.settings.warmup;
    record_.thin = columns.settings.thin;
    record_.least_ess = detail::least_trusted_ess;
    record_.vector_width = 0;
  }

  std::set<std::size_t> fingerprints_;
  run_record record_;
  std::string first_source_;
  std::vector<std::string> quantities_, statistics_;
  std::shared_ptr<names> statistic_names_;
  std::vector<detail::draw_rows> draws_, facts_;
};

/// A file is one chain, unless a column numbers several. What cannot be read throws `std::runtime_error`.
[[nodiscard]] inline fit<trace, sample_stats> read_draws(const std::vector<std::filesystem::path>& paths,
                                                         const table_format& format = {}) {
  draws_reader reader;
  for (const std::filesystem::path& path : paths) reader.add(read_table(path, format));
  return reader.result();
}

// Without this, two literals in braces would be taken for the ends of a range of characters.
[[nodiscard]] inline fit<trace, sample_stats> read_draws(std::initializer_list<std::filesystem::path> paths,
                                                         const table_format& format = {}) {
  return read_draws(std::vector(paths), format);
}

[[nodiscard]] inline fit<trace, sample_stats> read_draws(const std::filesystem::path& path,
                                                         const table_format& format = {}) {
  return read_draws(std::vector{path}, format);
}

[[nodiscard]] inline fit<trace, sample_stats> read_draws(std::istream& in, const table_format& format = {}) {
  draws_reader reader;
  reader.add(table(in, format));
  return reader.result();
}

}  // namespace mixwell::inline MIXWELL_ABI
