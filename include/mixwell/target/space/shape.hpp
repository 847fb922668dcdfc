// How a parameter's values are named, and how they arrive in the user's function.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/core/names.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

struct scalar_shape {
  static constexpr std::size_t extent = 1;
  template <class T>
  using plain = T;

  static constexpr std::size_t size() { return 1; }
  template <class T>
  [[gnu::always_inline]] static const T& argument(const T* values) {
    return *values;
  }
  static std::vector<variable> variables(const std::string& name) { return {{name}}; }
};

template <int Size>
class vector_shape {
 public:
  static_assert(Size == Eigen::Dynamic || Size > 0, "a vector parameter needs at least one element");
  static_assert(std::cmp_less_equal(Size, max_scalar_count), "a parameter has at most 100000000 scalars");
  static constexpr std::size_t extent = Size == Eigen::Dynamic ? std::dynamic_extent : Size;
  template <class T>
  using plain = vector<T, Size>;

  vector_shape(const std::string& name, std::int64_t size) : size_(static_cast<std::size_t>(size)) {
    require(size >= 1, name, ": the size must be at least 1, got ", size);
    require_scalar_count(name, std::array{size_});
  }

  [[nodiscard]] constexpr std::size_t size() const { return Size == Eigen::Dynamic ? size_ : extent; }
  template <class T>  // NOLINTNEXTLINE(readability-const-return-type): so that it binds to `auto&`
  [[nodiscard, gnu::always_inline]] const Eigen::Map<const plain<T>> argument(const T* values) const {
    return Eigen::Map<const plain<T>>(values, static_cast<Eigen::Index>(size()));
  }
  [[nodiscard]] std::vector<variable> variables(const std::string& name) const { return {{name, {size_}}}; }

 private:
  std::size_t size_;
};

/// Stored column by column.
template <int Rows, int Columns>
class matrix_shape {
 public:
  static_assert(Rows == Eigen::Dynamic || (Rows > 0 && Columns > 0),
                "a matrix parameter needs at least one element");
  static_assert(1.0 * Rows * Columns <= max_scalar_count, "a parameter has at most 100000000 scalars");
  static constexpr std::size_t extent = Rows == Eigen::Dynamic ? std::dynamic_extent : Rows * Columns;
  template <class T>
  using plain = matrix<T, Rows, Columns>;

  matrix_shape(const std::string& name, std::int64_t rows, std::int64_t columns)
      : rows_(rows), columns_(columns) {
    require(rows >= 1 && columns >= 1, name, ": the sizes must be at least 1, got ", rows, " x ", columns);
    require_scalar_count(name, std::array{static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)});
  }

  [[nodiscard]] constexpr std::size_t size() const {
    return Rows == Eigen::Dynamic ? static_cast<std::size_t>(rows_ * columns_) : extent;
  }
  template <class T>  // NOLINTNEXTLINE(readability-const-return-type): so that it binds to `auto&`
  [[nodiscard, gnu::always_inline]] const Eigen::Map<const plain<T>> argument(const T* values) const {
    return Eigen::Map<const plain<T>>(values, rows_, columns_);
  }
  [[nodiscard]] std::vector<variable> variables(const std::string& name) const {
    return {{name, {static_cast<std::size_t>(rows_), static_cast<std::size_t>(columns_)}}};
  }

 private:
  Eigen::Index rows_, columns_;
};

/// A vector whose elements each have a name of their own.
class list_shape : public vector_shape<Eigen::Dynamic> {
 public:
  explicit list_shape(std::vector<variable> elements)
      : vector_shape("parameters", std::ssize(elements)), elements_(std::move(elements)) {}

  [[nodiscard]] std::vector<variable> variables(const std::string& /*name*/) const { return elements_; }

 private:
  std::vector<variable> elements_;
};

template <class Size>
inline constexpr int dynamic_for = Eigen::Dynamic;

/// A scalar, vector or matrix, by how many sizes are given, at compile time or at run time.
template <int... Fixed, std::integral... Sizes>
[[nodiscard]] auto shape_of([[maybe_unused]] const std::string& name, Sizes... sizes) {
  constexpr std::size_t count = sizeof...(Fixed) + sizeof...(Sizes);
  static_assert(count <= 2 && (sizeof...(Fixed) == 0 || sizeof...(Sizes) == 0),
                "a parameter takes a size, or rows and columns: all in <>, or all after its name");
  if constexpr (count == 0) {
    return scalar_shape{};
  } else if constexpr (count == 1) {
    return vector_shape<Fixed..., dynamic_for<Sizes>...>(name, Fixed..., static_cast<std::int64_t>(sizes)...);
  } else {
    return matrix_shape<Fixed..., dynamic_for<Sizes>...>(name, Fixed..., static_cast<std::int64_t>(sizes)...);
  }
}

template <int... Fixed>
[[nodiscard]] auto vector_shape_of(const std::string& name, std::integral auto... size) {
  static_assert(sizeof...(Fixed) + sizeof...(size) == 1,
                "this parameter takes one size, in <> or after its name");
  return shape_of<Fixed...>(name, size...);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
