// A block: some of a target's parameters or of their elements, as a space of its own.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/target/space/space.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A parameter, a name such as `"beta"` or `"eta[3]"`, or several of those in braces.
class block_names {
 public:
  // NOLINTBEGIN(google-explicit-constructor): `update({mu, "eta[1]"})` converts implicitly.
  block_names(const char* name) : names_{name} {}
  block_names(const std::string& name) : names_{name} {}
  block_names(std::vector<std::string> names) : names_(std::move(names)) {}
  block_names(const parameter_declaration auto& parameter) {
    for (const variable& each : parameter.shape.variables(parameter.name)) names_.push_back(each.name);
  }
  template <class = detail::if_used>
  block_names(std::initializer_list<block_names> parts) {
    for (const block_names& part : parts) names_.insert(names_.end(), part.names_.begin(), part.names_.end());
  }
  // NOLINTEND(google-explicit-constructor)

  /// `mu, eta[1]`
  template <class = detail::if_used>
  [[nodiscard]] std::string text() const {
    constexpr std::size_t listed = 5;
    std::string joined;
    for (std::size_t i = 0; i < std::min(listed, names_.size()); ++i)
      joined += (i == 0 ? "" : ", ") + names_[i];
    return names_.size() > listed ? joined + ", ..." : joined;
  }

  /// Where each scalar of the block is among `all`, in the order named.
  template <class = detail::if_used>
  [[nodiscard]] std::vector<std::size_t> scalars(const names& all) const {
    detail::require(!names_.empty(), "a block must name at least one parameter");
    std::vector<std::size_t> found;
    detail::heap_array<bool> seen(all.size());
    for (const std::string& name : names_) {
      const auto [offset, size] = all.find(name);
      for (std::size_t i = offset; i < offset + size; ++i) {
        if (seen[i]) detail::refuse("the block of ", text(), " names ", all.label(i), " twice");
        seen[i] = true;
        found.push_back(i);
      }
    }
    return found;
  }

 private:
  std::vector<std::string> names_;
};

namespace detail {

/// The constraint of a parameter's elements from `first` on.
template <class Constraint>
[[nodiscard]] Constraint constraint_from(Constraint whole, std::size_t /*first*/, std::size_t /*size*/) {
  return whole;
}
template <class Range>
[[nodiscard]] auto constraint_from(const elementwise<std::vector<Range>>& whole, std::size_t first,
                                   std::size_t size) {
  const auto ranges = std::span(whole.ranges).subspan(first, size);
  return elementwise<std::vector<Range>>{{ranges.begin(), ranges.end()}};
}

/// Consecutive elements of one parameter, and their place in a block.
template <class Constraint>
struct piece {
  std::string name;
  Constraint constraint;
  std::size_t length, offset, free_offset;

  [[nodiscard]] std::size_t size() const { return length; }
  [[nodiscard]] std::size_t free_size() const { return Constraint::free_size(length); }
};

template <class... Pieces>
class block_space : public transforms<block_space<Pieces...>> {
 public:
  static constexpr std::size_t extent = std::dynamic_extent;
  static constexpr std::size_t free_extent = std::dynamic_extent;
  static constexpr bool unconstrained = (std::same_as<Pieces, piece<elementwise<real_line>>> && ...);

  template <class Whole>
  [[gnu::noinline]] block_space(const Whole& whole, std::vector<std::size_t> scalars)
      : scalars_(std::move(scalars)) {
    while (size() < scalars_.size()) {
      whole.for_each([&](const auto& parameter, std::size_t offset, std::size_t /*free_offset*/) {
        if (size() < scalars_.size() && scalars_[size()] - offset < parameter.size())
          add(parameter, offset, whole.names().all);
      });
    }
  }

  /// Where the block's values are among the whole target's.
  [[nodiscard]] std::span<const std::size_t> scalars() const { return scalars_; }
  [[nodiscard]] const space_names& names() const { return names_; }
  [[nodiscard]] std::size_t size() const { return names_.all.size(); }
  [[nodiscard]] std::size_t free_size() const { return free_size_; }

  /// Calls `visit(piece, offset, free_offset)`, kind by kind.
  void for_each(auto visit) const {
    const auto visit_all = [&](const auto& list) {
      for (const auto& each : list) visit(each, each.offset, each.free_offset);
    };
    (visit_all(static_cast<const std::vector<Pieces>&>(pieces_)), ...);
  }

  /// Only named in `decltype`, to collect the distinct kinds of piece.
  template <class Next>
  std::conditional_t<(std::same_as<Pieces, Next> || ...), block_space, block_space<Pieces..., Next>>
  operator+(const Next* next) const;

 private:
  struct lists : std::vector<Pieces>... {};

  template <class Parameter>
  void add(const Parameter& parameter, std::size_t offset, const mixwell::names& all) {
    using constraint_type = decltype(parameter.constraint);
    const std::size_t start = size();
    const std::size_t first = scalars_[start] - offset;
    std::size_t length = 1;
    while (start + length < scalars_.size() && first + length < parameter.size() &&
           scalars_[start + length] == scalars_[start] + length)
      ++length;
    const bool entire = length == parameter.size();
    require(entire || !joint_constraint<constraint_type>, "a block must name all of ", parameter.name,
            " or none, because its elements are tied together");
    const piece<constraint_type> added{parameter.name, constraint_from(parameter.constraint, first, length),
                                       length, start, free_size_};
    static_cast<std::vector<piece<constraint_type>>&>(pieces_).push_back(added);
    free_size_ += added.free_size();
    for (std::size_t next = offset + first; size() < start + length; next = offset + first + size() - start) {
      const variable& owner = all.owner(next);
      names_.add({entire ? owner : variable{all.label(next)}}, false);
    }
  }

  lists pieces_;
  std::vector<std::size_t> scalars_;
  space_names names_;
  std::size_t free_size_ = 0;
};

template <template <class...> class Space, class... Parameters>
auto block_space_for(const Space<Parameters...>& whole)
    -> decltype((std::declval<block_space<>>() + ... +
                 static_cast<const piece<decltype(Parameters::constraint)>*>(nullptr)));

/// The one type of all the blocks of a target.
template <class Target>
using block_space_of = decltype(block_space_for(std::declval<const typename Target::space_type&>()));

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
