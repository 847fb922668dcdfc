// The standard errors that a run is asked to reach.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/core/names.hpp>
#include <mixwell/simd/number.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// `0.01` for every mean, or `{{"mu", 0.01}, {"eta", 0.05}}` for those named.
class tolerance {
 public:
  struct entry {
    std::string name;  ///< empty for all
    double mcse;
  };

  tolerance() = default;
  // NOLINTBEGIN(google-explicit-constructor): `.mcse = 0.01` converts implicitly.
  tolerance(arithmetic auto all) : tolerance({entry{"", static_cast<double>(all)}}) {}
  tolerance(std::initializer_list<entry> named)
      : entries_(named.size(), [&](std::size_t i) { return named.begin()[i]; }) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool given() const { return entries_.size() > 0; }

  /// One for each of `rows`, infinite where none is asked for. Rows before `first` have no standard error.
  [[nodiscard, gnu::cold]] std::vector<double> for_each(const names& rows, std::size_t first) const {
    std::vector<double> wanted(rows.size(), infinity);
    for (const auto& [name, mcse] : entries_) {
      detail::require(mcse > 0 && mcse < infinity, "mcse must be positive and finite, got ", mcse);
      const auto [offset, size] = name.empty() ? names::range{first, rows.size() - first} : rows.find(name);
      detail::require(offset >= first && size > 0, "mcse is asked", name.empty() ? "" : " of ", name,
                      ", but no diagnostic of this sampler gives it: add ess{}");
      for (std::size_t i = offset; i < offset + size; ++i) wanted[i] = std::min(wanted[i], mcse);
    }
    return wanted;
  }

 private:
  detail::heap_array<entry> entries_;
};

}  // namespace mixwell::inline MIXWELL_ABI
