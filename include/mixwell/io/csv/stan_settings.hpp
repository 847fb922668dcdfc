// What the comments at the top of a Stan CSV file say of its rows.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include <mixwell/io/table.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::csv {

/// Nothing is allocated on their word. A file with no such comments has the defaults.
struct stan_settings {
  std::uint64_t seed = 0;
  std::int64_t warmup = 0, thin = 1;
  std::int64_t warmup_rows = 0;
  std::int64_t missing_rows = 0;
  std::string placeholders;

  stan_settings() = default;
  explicit stan_settings(const table& file) {
    const place at{file.source()};
    if (const auto method = value_of(file, "method"); method && *method != "sample") {
      at.fail("these are not Markov chains: the method is ", excerpt(*method));
    }
    placeholders = value_of(file, "placeholders").value_or("");
    const std::string_view seed_text = value_of(file, "seed").value_or("0");
    std::from_chars(seed_text.data(), seed_text.data() + seed_text.size(), seed);
    warmup = placeholders.ends_with("num_warmup") ? 0 : count_of(file, "num_warmup", 0);
    thin = std::max<std::int64_t>(1, count_of(file, "thin", 1));
    if (!value_of(file, "num_samples")) return;

    const std::int64_t expected = (count_of(file, "num_samples", 0) + thin - 1) / thin;
    const std::string_view saved = value_of(file, "save_warmup").value_or("0");
    if (saved != "0" && saved != "false" && value_of(file, "algorithm") != "fixed_param")
      warmup_rows = (warmup + thin - 1) / thin;
    missing_rows = warmup_rows + expected - file.rows();
    if (file.unfinished_line() > 0)
      place{at.source, file.unfinished_line()}.fail(
          "the file ends in this row, which may be cut short; delete it or end it with a newline");
    if (file.rows() <= warmup_rows) at.fail("all ", file.rows(), " rows are from warm-up");
    if (missing_rows < 0)
      at.fail("there are ", file.rows(), " rows, but its settings make ", warmup_rows + expected);
  }

 private:
  /// What follows `key =`.
  [[nodiscard]] static std::optional<std::string_view> value_of(const table& file, std::string_view key) {
    for (const std::string_view comment : file.comments()) {
      const std::size_t mark = comment.find('=');
      if (mark == std::string_view::npos || trimmed(comment.substr(0, mark)) != key) continue;
      return trimmed(comment.substr(mark + 1, comment.find("(Default)", mark) - mark - 1));
    }
    return std::nullopt;
  }

  [[nodiscard]] static std::int64_t count_of(const table& file, std::string_view key,
                                             std::int64_t otherwise) {
    const std::optional<std::string_view> text = value_of(file, key);
    if (!text) return otherwise;
    const double count = to_number(*text).value_or(-1);
    if (!(count >= 0 && count <= 1e15))
      place{file.source()}.fail(key, " must be from 0 to 1e15, but is ", excerpt(*text));
    return static_cast<std::int64_t>(count);
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::csv
