// The names of a run's variables, and the labels of their elements.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <mixwell/core/error.hpp>

namespace mixwell::inline MIXWELL_ABI {

namespace detail {

/// The most scalars in one variable, and in all the variables of a run.
inline constexpr std::size_t max_scalar_count = 100'000'000;

/// Throws unless an array of `shape` fits the limit after `preceding_count` scalars, even if its size
/// overflows.
[[gnu::noinline]] inline void require_scalar_count(const std::string& name,
                                                   std::span<const std::size_t> shape,
                                                   std::size_t preceding_count = 0) {
  double count = 1;
  for (const std::size_t length : shape) count *= static_cast<double>(length);
  if (count + static_cast<double>(preceding_count) <= max_scalar_count) return;
  std::string sizes = shape.empty() ? "1" : "";
  for (const std::size_t length : shape) sizes += message(sizes.empty() ? "" : " x ", length);
  refuse(name, ": the size ", sizes,
         preceding_count > 0 ? message(", with the ", preceding_count, " scalars declared before it,") : "",
         " exceeds the limit of ", max_scalar_count, " scalars");
}

}  // namespace detail

/// A named scalar or array, and its place among all the scalars.
struct variable {
  std::string name;
  std::vector<std::size_t> shape = {};  ///< empty for a scalar; the first index runs fastest
  std::size_t offset = 0;

  friend bool operator==(const variable&, const variable&) = default;

  [[nodiscard]] std::size_t size() const {
    std::size_t product = 1;
    for (const std::size_t length : shape) product *= length;
    return product;
  }

  /// `mu`, `eta[3]` or `m[2,1]`, counted from 1 as in Stan and R.
  [[nodiscard, gnu::cold]] std::string label(std::size_t element) const {
    std::string text = name;
    for (const std::size_t length : shape) {
      text += text.size() == name.size() ? '[' : ',';
      text += std::to_string((element % length) + 1);
      element /= length;
    }
    if (!shape.empty()) text += ']';
    return text;
  }

  /// The element that `indices`, such as `[2,1]`, stands for.
  [[nodiscard]] std::optional<std::size_t> element(std::string_view indices) const {
    std::size_t found = 0;
    std::size_t stride = 1;
    std::string_view rest = indices;
    for (const std::size_t length : shape) {
      if (rest.empty()) return std::nullopt;
      std::size_t index = 0;
      const char* const end = std::from_chars(rest.data() + 1, rest.data() + rest.size(), index).ptr;
      if (index < 1 || index > length) return std::nullopt;
      rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
      found += (index - 1) * std::exchange(stride, stride * length);
    }
    if (std::string_view(label(found)).substr(name.size()) != indices) return std::nullopt;
    return found;
  }
};

class names {
 public:
  /// Consecutive scalars.
  struct range {
    std::size_t offset, size;
  };

  [[gnu::cold]] void add(variable added) {
    const std::string& name = added.name;
    detail::require(!name.empty(), "a name must not be empty");
    detail::require(!try_find(name), "the name '", name, "' is used twice");
    detail::require_scalar_count(name, added.shape, size_);
    if (const auto last = last_with_stem_.find(name); last != last_with_stem_.end()) {
      for (std::size_t link = last->second; link > 0; link = previous_with_stem_[link - 1]) {
        const std::string& other = variables_[link - 1].name;
        detail::require(!added.element(std::string_view(other).substr(name.size())), "the name '", other,
                        "' is used twice");
      }
    }
    previous_with_stem_.push_back(
        name.back() == ']'
            ? std::exchange(last_with_stem_[name.substr(0, name.rfind('['))], variables_.size() + 1)
            : 0);
    added.offset = std::exchange(size_, size_ + added.size());
    index_.emplace(name, variables_.size());
    variables_.push_back(std::move(added));
  }

  /// The number of scalars.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const std::vector<variable>& variables() const { return variables_; }

  /// The variable that a scalar belongs to.
  [[nodiscard]] const variable& owner(std::size_t scalar) const {
    const auto begins_later = [](std::size_t at, const variable& each) { return at < each.offset; };
    return std::upper_bound(variables_.data(), variables_.data() + variables_.size(), scalar,
                            begins_later)[-1];
  }

  [[nodiscard, gnu::noinline]] std::string label(std::size_t scalar) const {
    const variable& found = owner(scalar);
    return found.label(scalar - found.offset);
  }

  /// The scalars under a variable's name or an element's label. An unknown one is an error.
  [[nodiscard, gnu::noinline]] range find(std::string_view name) const {
    if (const auto found = try_find(name)) return *found;
    refuse_unknown(name);
  }

  /// The one scalar under `label`.
  [[nodiscard, gnu::noinline]] std::size_t find_scalar(std::string_view label) const {
    const range found = find(label);
    if (found.size != 1) {
      detail::refuse("'", label, "' has ", found.size, " elements; name one, such as '",
                     this->label(found.offset), "'");
    }
    return found.offset;
  }

 private:
  [[noreturn, gnu::cold]] void refuse_unknown(std::string_view name) const {
    constexpr std::size_t listed = 12;
    std::string known;
    for (std::size_t i = 0; i < std::min(listed, variables_.size()); ++i) {
      const variable& each = variables_[i];
      known += detail::message(i == 0 ? "" : ", ", each.label(0));
      if (each.size() > 1) known += detail::message(" to ", each.label(each.size() - 1));
    }
    detail::refuse("unknown name '", name, "'; there are ", known, variables_.size() > listed ? ", ..." : "");
  }

  [[nodiscard, gnu::noinline]] std::optional<range> try_find(std::string_view name) const {
    if (const auto whole = index_.find(std::string(name)); whole != index_.end()) {
      return range{variables_[whole->second].offset, variables_[whole->second].size()};
    }
    const std::string_view stem = name.substr(0, name.rfind('['));
    const auto array = index_.find(std::string(stem));
    if (array == index_.end()) return std::nullopt;
    const auto element = variables_[array->second].element(name.substr(stem.size()));
    if (!element) return std::nullopt;
    return range{variables_[array->second].offset + *element, 1};
  }

  std::vector<variable> variables_;
  std::unordered_map<std::string, std::size_t> index_;
  // Linked lists, by stem, of the variables with names such as `b[2]`, which the labels of a later array
  // could repeat. A link is an index plus 1, and 0 ends a list.
  std::unordered_map<std::string, std::size_t> last_with_stem_;
  std::vector<std::size_t> previous_with_stem_;
  std::size_t size_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI
