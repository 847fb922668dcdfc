// Numbers, Eigen expressions and other sequences, read alike by index.
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

#include <mixwell/core/error.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class T>
using promoted_t = std::conditional_t<arithmetic<T>, double, T>;

template <class T>
concept eigen_expression = requires { typename T::StorageKind; };

template <class T>
concept number_sequence = eigen_expression<T> || requires(const T& values) {
  std::size(values);
  requires number<std::remove_cvref_t<decltype(values[0])>>;
};

template <class T>
concept number_or_sequence = number<T> || number_sequence<T>;

/// A number stands for itself at every index.
template <class T>
class element_reader {
 public:
  explicit element_reader(const T& values) : values_(values) {}

  [[gnu::always_inline]] auto operator[]([[maybe_unused]] Eigen::Index i) const {
    if constexpr (number<T>) {
      return static_cast<promoted_t<T>>(values_);
    } else {
      const auto& element = values_[static_cast<std::size_t>(i)];
      return static_cast<promoted_t<std::remove_cvref_t<decltype(element)>>>(element);
    }
  }

 private:
  const T& values_;  // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members)
};

/// Eigen's evaluator works out a product once, and anything else element by element with no temporary.
template <eigen_expression T>
class element_reader<T> {
 public:
  explicit element_reader(const T& values) : values_(values), rows_(values.rows()) {}

  [[gnu::always_inline]] promoted_t<typename T::Scalar> operator[](Eigen::Index i) const {
    if constexpr (T::ColsAtCompileTime == 1) {
      return values_.coeff(i, Eigen::Index{0});
    } else {
      return values_.coeff(i % rows_, i / rows_);
    }
  }

 private:
  // A class such as `VectorBlock` has no evaluator of its own, only that of the expression it derives from.
  Eigen::internal::evaluator<std::remove_cvref_t<decltype(std::declval<T>().derived())>> values_;
  Eigen::Index rows_;
};

template <class T>
using element_of = decltype(std::declval<element_reader<T>>()[0]);

/// The size that the sequences among a family's `arguments` share. They are numbered from `first`.
template <class Family, class... Arguments>
[[nodiscard]] Eigen::Index shared_size(std::size_t first, const Arguments&... arguments) {
  Eigen::Index size = -1;
  const char* owner = nullptr;
  const auto visit = [&]<class T>(const T& argument, const char* name) {
    if constexpr (!number<T>) {
      const auto own = static_cast<Eigen::Index>(std::size(argument));
      if (size >= 0 && own != size)
        refuse(Family::name, ": ", owner, " has ", size, " elements, but ", name, " has ", own);
      size = own;
      owner = name;
    }
  };
  (visit(arguments, Family::argument_names[first++]), ...);
  return size;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
