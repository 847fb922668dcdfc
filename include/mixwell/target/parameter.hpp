// Declaring parameters: a name, a constraint and a shape.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/target/constraint.hpp>
#include <mixwell/target/space/shape.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// One line of a `model`: what `subject.follows(distribution)` gives.
template <class Subject, class Distribution>
struct statement {
  Subject subject;
  Distribution distribution;
};

template <constraint Constraint, class Shape>
struct parameter {
  using shape_type = Shape;
  static constexpr std::size_t extent = Shape::extent;
  static constexpr std::size_t free_extent =
      extent == std::dynamic_extent ? std::dynamic_extent : Constraint::free_size(extent);
  static constexpr bool unconstrained = std::same_as<Constraint, detail::elementwise<detail::real_line>>;

  std::string name;
  Constraint constraint;
  Shape shape;
  bool is_hidden = false;

  [[nodiscard]] constexpr std::size_t size() const { return shape.size(); }
  [[nodiscard]] constexpr std::size_t free_size() const { return Constraint::free_size(size()); }

  /// The same parameter, sampled but neither kept nor monitored.
  [[nodiscard]] parameter hidden() const { return {name, constraint, shape, true}; }

  /// States this parameter's prior, for `model`.
  template <class Distribution>
  [[nodiscard]] statement<parameter, Distribution> follows(Distribution prior) const {
    return {*this, std::move(prior)};
  }

  /// In a formula: one element, counted from 0, or one for each row of an index that is `data`.
  [[nodiscard]] auto operator[](const auto& index) const { return at(*this, index); }
};

namespace detail {

template <class T>
inline constexpr bool is_parameter = false;
template <class Constraint, class Shape>
inline constexpr bool is_parameter<parameter<Constraint, Shape>> = true;

template <class Constraint, class Shape>
[[nodiscard]] parameter<Constraint, Shape> declare(const std::string& name, Constraint constraint,
                                                   Shape shape) {
  return {name, std::move(constraint), std::move(shape)};
}

template <int... Fixed, class Range>
[[nodiscard]] auto each_in(Range range, const std::string& name, std::integral auto... sizes) {
  return declare(name, elementwise<Range>{range}, shape_of<Fixed...>(name, sizes...));
}

}  // namespace detail

template <class T>
concept parameter_declaration = detail::is_parameter<T>;

/// Any real number. A size, last or as in `real<8>(name)`, makes it a vector; rows and columns, a matrix.
template <int... Fixed>
[[nodiscard]] auto real(const std::string& name, std::integral auto... sizes) {
  return detail::each_in<Fixed...>(detail::real_line{}, name, sizes...);
}

/// A number above zero, or a vector or matrix of them.
template <int... Fixed>
[[nodiscard]] auto positive(const std::string& name, std::integral auto... sizes) {
  return detail::each_in<Fixed...>(detail::positive_line{}, name, sizes...);
}

/// A number strictly between `low` and `high`, either of which may be infinite, or a vector or matrix.
template <int... Fixed>
[[nodiscard]] auto bounded(const std::string& name, double low, double high, std::integral auto... sizes) {
  return detail::each_in<Fixed...>(detail::interval(name, low, high), name, sizes...);
}
template <int... Fixed>
[[nodiscard]] auto above(const std::string& name, double low, std::integral auto... sizes) {
  return bounded<Fixed...>(name, low, infinity, sizes...);
}
template <int... Fixed>
[[nodiscard]] auto below(const std::string& name, double high, std::integral auto... sizes) {
  return bounded<Fixed...>(name, -infinity, high, sizes...);
}

/// One entry of `parameters`.
struct named_bounds {
  std::string name;
  double low = -infinity;
  double high = infinity;
};

/// Scalars with their own names and bounds, chosen at run time, which arrive together as one vector.
template <class Range = detail::interval>
auto parameters(const std::vector<named_bounds>& list) {
  std::vector<Range> ranges;
  std::vector<variable> elements;
  for (const auto& [name, low, high] : list) {
    ranges.emplace_back(name, low, high);
    elements.push_back({name});
  }
  return parameter<detail::elementwise<std::vector<Range>>, detail::list_shape>{
      "parameters", {std::move(ranges)}, detail::list_shape(std::move(elements))};
}

}  // namespace mixwell::inline MIXWELL_ABI
