// Starting values, given by name.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/core/error.hpp>
#include <mixwell/core/names.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A number or a vector, for all chains, or from `per_chain`, one for each.
class start_values {
 public:
  // NOLINTBEGIN(google-explicit-constructor): `.init = {{"mu", 1}, {"eta", {0, 2}}}` converts implicitly.
  start_values(arithmetic auto value) : values_{static_cast<double>(value)} {}
  start_values(std::initializer_list<double> values) : values_(values) {}
  start_values(std::vector<double> values) : values_(std::move(values)) {}
  template <class Derived>
  start_values(const Eigen::DenseBase<Derived>& values) {
    const typename Derived::PlainObject plain = values;
    for (Eigen::Index column = 0; column < plain.cols(); ++column) {
      for (Eigen::Index row = 0; row < plain.rows(); ++row) values_.push_back(plain(row, column));
    }
  }
  // NOLINTEND(google-explicit-constructor)

  /// The same numbers, as one equal share for each of `chains`.
  [[nodiscard]] start_values shared_out(std::size_t chains) && {
    chains_ = chains;
    per_chain_ = true;
    return std::move(*this);
  }

  void check(const std::string& name, std::size_t size, std::size_t chains) const {
    detail::require(!per_chain_ || chains_ == chains, "the start of ", name, " is for ", chains_,
                    " chains, but there are ", chains);
    detail::require(
        values_.size() == size * chains_, "the start of ", name, " has ", values_.size() / chains_,
        " values, but ", name, " has ", size,
        !per_chain_ && values_.size() == size * chains ? "; for one start a chain, use per_chain" : "");
  }

  [[nodiscard]] double at(std::size_t element, std::size_t chain) const {
    return values_[(chain % chains_ * (values_.size() / chains_)) + element];
  }

 private:
  std::vector<double> values_;
  std::size_t chains_ = 1;
  bool per_chain_ = false;
};

/// A scalar's start in each chain.
[[nodiscard]] inline start_values per_chain(const std::vector<double>& values) {
  return start_values(values).shared_out(values.size());
}

/// A column for each chain, as `state()` gives them. A column vector holds a scalar's start in each chain.
template <class Derived>
[[nodiscard]] start_values per_chain(const Eigen::DenseBase<Derived>& values) {
  const auto chains = Derived::ColsAtCompileTime == 1 ? values.rows() : values.cols();
  return start_values(values).shared_out(static_cast<std::size_t>(chains));
}

/// The start of a parameter, or of one element such as `eta[3]`, on the declared scale.
struct start {
  std::string name;
  start_values values;
};

namespace detail {

/// Starts matched to scalars: which are given, and their value in each chain.
class start_table {
 public:
  [[gnu::noinline]] start_table(const std::vector<start>& starts, const names& all, std::size_t chains) {
    if (!starts.empty()) entries_ = heap_array<entry>(all.size());
    for (const auto& [name, values] : starts) {
      const auto [offset, size] = all.find(name);
      values.check(name, size, chains);
      for (std::size_t i = 0; i < size; ++i) {
        if (given(offset + i)) refuse("the start of ", all.label(offset + i), " is given twice");
        entries_[offset + i] = {&values, i};
        ++given_;
      }
    }
  }

  [[nodiscard]] std::size_t given() const { return given_; }
  [[nodiscard]] bool given(std::size_t scalar) const {
    return given_ > 0 && entries_[scalar].values != nullptr;
  }
  [[nodiscard]] double at(std::size_t scalar, std::size_t chain) const {
    return entries_[scalar].values->at(entries_[scalar].element, chain);
  }

 private:
  struct entry {
    const start_values* values;
    std::size_t element;
  };

  heap_array<entry> entries_;
  std::size_t given_ = 0;
};

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
