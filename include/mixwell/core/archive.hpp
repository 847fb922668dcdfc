// The one save/load hook. A stateful type lists its members once:
//
//   void serialize(mixwell::archive& archive) { archive(position_, count_); }
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <optional>
#include <span>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/core/pointer_members.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Copies values to bytes, or back. It takes types with `serialize`, trivially copyable types that hold no
/// pointer, and standard containers, tuples, optionals and Eigen matrices of those. The bytes are this
/// machine's own.
class archive {
 public:
  /// For saving.
  archive() = default;
  /// For loading `saved`, which must outlive it.
  explicit archive(std::span<const std::byte> saved) : unread_(saved), loading_(true) {}

  [[nodiscard]] bool loading() const { return loading_; }
  [[nodiscard]] bool exhausted() const { return unread_.empty(); }
  [[nodiscard]] std::vector<std::byte> bytes() && { return std::move(written_); }

  template <class... Values>
  void operator()(Values&... values) {
    (visit(values), ...);
  }

  /// A count of things that follow. One too large for the bytes left is refused before anything is allocated.
  [[nodiscard]] std::size_t count(std::size_t current) {
    std::uint64_t stored = current;
    visit(stored);
    if (loading_ && stored > unread_.size()) damaged();
    return stored;
  }

  /// Plain values, as many on loading as on saving.
  template <class T>
  void block(T* values, std::size_t size) {
    const std::span<std::byte> memory = std::as_writable_bytes(std::span(values, size));
    if (!loading_) {
      written_.insert(written_.end(), memory.begin(), memory.end());
    } else if (memory.size() > unread_.size()) {
      damaged();
    } else if (size > 0) {
      std::memcpy(memory.data(), unread_.data(), memory.size());
      unread_ = unread_.subspan(memory.size());
    }
  }

  [[noreturn]] static void damaged() {
    throw std::runtime_error("the saved state is cut short, damaged, or from another sampler");
  }

 private:
  template <class T>
  void visit(std::optional<T>& value) {
    std::uint8_t present = value.has_value() ? 1 : 0;
    visit(present);
    if (present == 0) {
      value.reset();
      return;
    }
    if constexpr (std::is_default_constructible_v<T>) {
      if (!value) value.emplace();
    }
    if (!value) damaged();
    visit(*value);
  }

  template <class T>
  void visit(T& value) {
    if constexpr (requires { value.serialize(*this); }) {
      value.serialize(*this);
    } else if constexpr (std::is_empty_v<T>) {
      return;
    } else if constexpr (requires { value.resize(value.rows(), value.cols()); }) {
      const std::size_t size = count(static_cast<std::size_t>(value.size()));
      std::ptrdiff_t rows = value.rows();
      std::ptrdiff_t columns = value.cols();
      (*this)(rows, columns);
      if (rows < 0 || columns < 0 ||
          static_cast<double>(rows) * static_cast<double>(columns) != static_cast<double>(size))
        damaged();
      value.resize(rows, columns);
      block(value.data(), size);
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (requires { value.resize(1); }) {
        // A vector of things with no default value is loaded over one of the same length.
        const std::size_t size = count(value.size());
        if constexpr (std::is_default_constructible_v<std::ranges::range_value_t<T>>) value.resize(size);
        if (value.size() != size) damaged();
      }
      for (auto& element : value) visit(element);
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      std::apply(*this, value);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      static_assert(!detail::contains_pointer<T>(),
                    "a pointer is invalid in the process that loads it: give this type a member void "
                    "serialize(mixwell::archive&) that lists its other members");
      block(&value, 1);
    } else {
      static_assert(sizeof(T) == 0,
                    "to be saved, this type needs a member void serialize(mixwell::archive&)");
    }
  }

  std::vector<std::byte> written_;
  std::span<const std::byte> unread_;
  bool loading_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI
