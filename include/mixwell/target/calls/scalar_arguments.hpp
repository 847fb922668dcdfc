// One chain's values, copied out of the lanes into the types that a function of doubles declares.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/target/calls/signature.hpp>
#include <mixwell/target/space/space.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class T>
concept resizable_doubles =
    std::same_as<T, std::vector<double>> ||
    (std::same_as<typename T::Scalar, double> && std::derived_from<T, Eigen::PlainObjectBase<T>> &&
     (bool{T::IsVectorAtCompileTime} || !bool{T::IsRowMajor}));

template <class T>
concept fixed_doubles = std::same_as<T, std::array<double, std::tuple_size<T>::value>>;

/// Storage for one parameter. It has the argument's own type where that owns its values, so that no call
/// converts or allocates; pointers, spans and `Eigen::Ref`s are made from a plain vector.
template <class Parameter, class Declared>
class scalar_argument {
  using wanted = std::remove_cvref_t<Declared>;
  using plain = typename Parameter::shape_type::template plain<double>;
  static constexpr bool single = std::same_as<plain, double>;
  using storage =
      std::conditional_t<!single && (resizable_doubles<wanted> || fixed_doubles<wanted>), wanted, plain>;
  static constexpr bool by_pointer = std::same_as<wanted, const double*> || std::same_as<wanted, double*>;
  static constexpr bool by_span =
      std::same_as<wanted, std::span<const double>> || std::same_as<wanted, std::span<double>>;

 public:
  static constexpr bool fits =
      single ? std::same_as<wanted, double> || std::same_as<wanted, long double> ||
                   (std::integral<wanted> && discrete_constraint<decltype(Parameter::constraint)>)
             : by_pointer || by_span || std::convertible_to<storage&, Declared>;

  explicit scalar_argument([[maybe_unused]] const Parameter& parameter) {
    if constexpr (!single) {
      std::size_t held = parameter.size();
      if constexpr (fixed_doubles<storage>) {
        held = values_.size();
      } else if constexpr (std::same_as<storage, std::vector<double>>) {
        values_.resize(held);
      } else if constexpr (storage::SizeAtCompileTime != Eigen::Dynamic) {
        held = storage::SizeAtCompileTime;
        values_.setZero();
        const auto rows = parameter.shape.argument(static_cast<const double*>(nullptr)).rows();
        require(storage::IsVectorAtCompileTime || rows == values_.rows(), parameter.name, " has ", rows,
                " rows, but the function's argument holds ", values_.rows());
      } else {
        const auto shaped = parameter.shape.argument(static_cast<const double*>(nullptr));
        if constexpr (storage::IsVectorAtCompileTime) {
          values_.setZero(shaped.size());
        } else {
          values_.setZero(shaped.rows(), shaped.cols());
        }
      }
      require(held == parameter.size(), parameter.name, " has ", parameter.size(),
              " elements, but the function's argument holds ", held);
    }
  }

  template <lane_number T>
  [[gnu::always_inline]] decltype(auto) read(const T* from, std::size_t lane) {
    if constexpr (single) {
      return values_ = from->lane(lane);
    } else {
      const auto size = static_cast<std::size_t>(values_.size());
      double* const to = values_.data();
      for (std::size_t i = 0; i < size; ++i) to[i] = from[i].lane(lane);
      if constexpr (by_pointer) {
        return to + 0;
      } else if constexpr (by_span) {
        return wanted(to, size);
      } else {
        return (values_);
      }
    }
  }

  /// Changes one element of what was last read.
  void write([[maybe_unused]] std::size_t element, double value) {
    if constexpr (single) {
      values_ = value;
    } else {
      values_.data()[element] = value;
    }
  }

 private:
  storage values_{};
};

/// The type of `F`'s argument at `Position`, or a plain one where it declares none.
template <class F, class Parameter, std::size_t Position>
struct declared_argument {
  using type = const typename Parameter::shape_type::template plain<double>&;
};

template <has_signature F, class Parameter, std::size_t Position>
  requires(Position < argument_count<F>)
struct declared_argument<F, Parameter, Position> : std::tuple_element<Position, arguments_of<F>> {};

template <class F, class Parameter, std::size_t Position>
using scalar_argument_at =
    scalar_argument<Parameter, typename declared_argument<F, Parameter, Position>::type>;

template <class Space, class F, class Indices>
class scalar_arguments_of;

template <class... Parameters, class F, std::size_t... I>
class scalar_arguments_of<space<Parameters...>, F, std::index_sequence<I...>> {
  static_assert(argument_count<F> == sizeof...(Parameters) || !has_signature<F>,
                "the function must take one argument for each declared parameter");

  template <class Parameter, std::size_t Index>
  using argument = scalar_argument_at<F, Parameter, Index>;

 public:
  static constexpr bool fit = (argument<Parameters, I>::fits && ...);

  explicit scalar_arguments_of(const space<Parameters...>& space)
      : arguments_(argument<Parameters, I>(std::get<I>(space.parameters()))...) {}

  template <lane_number T>
  [[gnu::always_inline]] decltype(auto) call(F& f, const space<Parameters...>& space, const T* values,
                                             std::size_t lane) {
    return unwrap(f)(std::get<I>(arguments_).read(values + space.template offset<I>(), lane)...);
  }

 private:
  std::tuple<argument<Parameters, I>...> arguments_;
};

template <class Space, class F>
using scalar_arguments = scalar_arguments_of<Space, F, typename Space::indices>;

}  // namespace mixwell::inline MIXWELL_ABI::detail
