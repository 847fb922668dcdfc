// The number that writes its operations on a tape, for reverse-mode gradients.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <utility>

#include <mixwell/autodiff/rules.hpp>
#include <mixwell/autodiff/tape.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Lanes that, but for a constant, are a multiple of one node of a tape. So shifting and scaling by doubles
/// write nothing. It knows its tape, which lets gradients nest and run on any thread; a constant has none.
///
/// A node that nothing else has read or copied is its number's alone. A sum then grows in place, and a
/// temporary that is added to one hands over its edges.
template <lane_number T>
class taped {
  using tape_type = detail::tape<T>;
  using node_type = typename tape_type::node;

 public:
  T value;

  taped() : value(0) {}
  template <detail::operand X>
    requires(!derivative_number<X> && std::convertible_to<X, T>)
  [[gnu::always_inline]] taped(const X& constant) : value(constant) {}  // NOLINT(google-explicit-constructor)
  [[gnu::always_inline]] taped(const T& at, tape_type* tape, node_type node, double scale = 1)
      : value(at), tape_(tape), node_(node), scale_(scale) {}
  /// The holder of a new node, whose edges are the last `edges` on the tape, if that many are worth moving.
  [[gnu::always_inline]] taped(std::in_place_t /*tag*/, const T& at, tape_type* tape, node_type node,
                               std::size_t edges)
      : value(at),
        tape_(tape),
        node_(node),
        scale_(1),
        first_edge_(tape->edge_count() - edges),
        edges_(edges),
        sole_(true) {}

  [[gnu::always_inline]] taped(const taped& other)
      : taped(detail::in_registers(other.value), other.tape_, other.node(), other.scale_) {}
  [[gnu::always_inline]] taped& operator=(const taped& other) {  // NOLINT(*-self-assignment, cert-oop54-cpp)
    value = other.value;
    tape_ = other.tape_;
    node_ = other.node();
    scale_ = other.scale_;
    sole_ = false;
    return *this;
  }
  ~taped() = default;

  [[nodiscard, gnu::always_inline]] tape_type* tape() const { return tape_; }
  [[nodiscard, gnu::always_inline]] double scale() const { return scale_; }
  /// Whoever asks may keep it, so it is no longer this number's alone.
  [[nodiscard, gnu::always_inline]] node_type node() const {
    if (sole_) sole_ = false;
    return node_;
  }

  /// False for a constant. For a number from another gradient too, and the sweep will then throw.
  [[nodiscard, gnu::always_inline]] bool is_on(tape_type* tape) const {
    if (tape_ == tape) [[likely]] {
      return true;
    }
    if (tape_ != nullptr) tape->note_foreign_operand();
    return false;
  }

  /// Records that node `result` holds `slope` times this. A constant leaves an edge of weight 0.
  [[gnu::always_inline]] void enter(tape_type* tape, node_type result, const auto& slope) const {
    if (is_on(tape)) [[likely]] {
      tape->add_edge(result, node(), scale_, slope);
    } else {
      tape->add_edge(result, 0, 0.0, T(0));
    }
  }

  [[gnu::always_inline]] taped& operator+=(const taped& term) { return add<false>(term, 1); }
  [[gnu::always_inline]] taped& operator-=(const taped& term) { return add<false>(term, -1); }
  [[gnu::always_inline]] taped& operator+=(taped&& term) { return add<true>(term, 1); }
  [[gnu::always_inline]] taped& operator-=(taped&& term) { return add<true>(term, -1); }
  template <plain_number X>
  [[gnu::always_inline]] friend taped& operator+=(taped& sum, const X& constant) {
    sum.value += constant;
    return sum;
  }
  template <plain_number X>
  [[gnu::always_inline]] friend taped& operator-=(taped& sum, const X& constant) {
    sum.value -= constant;
    return sum;
  }

  /// `*this + term`, for a temporary.
  [[nodiscard, gnu::always_inline]] taped plus(const taped& term) && {
    if (!sole_) return std::as_const(*this) + term;
    term.enter(tape_, node_, 1.0);
    return {std::in_place, value + term.value, tape_, node(), 0};
  }

  /// The sum of two temporaries. If their edges are the last, side by side, it takes them all over.
  [[nodiscard, gnu::always_inline]] taped plus(taped&& term) && {
    const bool both_fresh = sole_ && term.sole_ && edges_ > 0 && term.edges_ > 0 && tape_ == term.tape_;
    if (!both_fresh || tape_->age(node_) + tape_->age(term.node_) != 3 ||
        tape_->edge_count() - std::min(first_edge_, term.first_edge_) != edges_ + term.edges_)
      return std::move(*this).plus(std::as_const(term));
    const node_type younger = std::max(node(), term.node());
    const std::size_t first = std::min(first_edge_, term.first_edge_);
    for (std::size_t i = 0; i < (node_ < term.node_ ? edges_ : term.edges_); ++i)
      tape_->redirect_edge(first + i, younger, 1);
    return {std::in_place, value + term.value, tape_, younger, edges_ + term.edges_};
  }

  /// Two multiples of one node, as in `z * z` or `x * (1 - x)`, need only one edge.
  [[nodiscard, gnu::always_inline]] friend taped operator*(const taped& a, const taped& b) {
    if (a.node_ != b.node_ || a.tape_ != b.tape_)
      return chain(a.value * b.value, by(a, b.value), by(b, a.value));
    const taped unit(a.value, a.tape_, std::min(a.node(), b.node()));
    return chain(a.value * b.value, by(unit, (a.scale_ * b.value) + (b.scale_ * a.value)));
  }

 private:
  template <bool Temporary>
  [[gnu::always_inline]] taped& add(const taped& term, double sign) {
    if (sole_) [[likely]] {
      if (Temporary && term.sole_ && term.edges_ > 0 && term.tape_ == tape_ && tape_->age(term.node_) == 1) {
        for (std::size_t i = 0; i < term.edges_; ++i) tape_->redirect_edge(term.first_edge_ + i, node_, sign);
      } else {
        term.enter(tape_, node_, sign);
      }
      if (tape_->age(node_) >= tape_type::settling_age) [[unlikely]] {
        node_ = tape_->settle(node_);
      }
    } else if (tape_type* const tape = term.tape_) {
      const node_type sum = tape->add_node();
      enter(tape, sum, 1.0);
      term.enter(tape, sum, sign);
      tape_ = tape;
      node_ = sum;
      scale_ = 1;
      sole_ = true;
    }
    edges_ = 0;
    value += sign * term.value;
    return *this;
  }

  tape_type* tape_ = nullptr;
  node_type node_ = 0;
  double scale_ = 0;
  std::size_t first_edge_ = 0, edges_ = 0;
  mutable bool sole_ = false;
};

// clang-format off
template <class T> [[nodiscard, gnu::always_inline]] inline taped<T> operator+(taped<T>&& a, const taped<T>& b) { return std::move(a).plus(b); }
template <class T> [[nodiscard, gnu::always_inline]] inline taped<T> operator+(const taped<T>& a, taped<T>&& b) { return std::move(b).plus(a); }
template <class T> [[nodiscard, gnu::always_inline]] inline taped<T> operator+(taped<T>&& a, taped<T>&& b) { return std::move(a).plus(std::move(b)); }
// clang-format on

template <class T>
inline constexpr bool enable_number<taped<T>> = true;

namespace detail {

template <class X>
inline constexpr bool is_taped = false;
template <class T>
inline constexpr bool is_taped<taped<T>> = true;

template <class X, class Slope, class... Others>
[[nodiscard, gnu::always_inline]] inline const auto& first_taped(const dependence<X, Slope>& first,
                                                                 [[maybe_unused]] const Others&... others) {
  if constexpr (is_taped<X>) {
    return first;
  } else {
    return first_taped(others...);
  }
}

template <class T, class X>
[[gnu::always_inline]] inline void find_tape([[maybe_unused]] const X& x, [[maybe_unused]] tape<T>*& found) {
  if constexpr (is_taped<X>) found = found == nullptr ? x.tape() : found;
}

template <class T, class X, class Slope>
[[gnu::always_inline]] inline void enter([[maybe_unused]] tape<T>* on, [[maybe_unused]] std::size_t result,
                                         [[maybe_unused]] const dependence<X, Slope>& each) {
  if constexpr (is_taped<X>) each.argument.enter(on, result, each.slope);
}

}  // namespace detail

template <lane_number T, class... X, class... Slopes>
  requires(detail::is_taped<X> || ...)
[[nodiscard, gnu::always_inline]] inline taped<T> chain(const T& value,
                                                        const dependence<X, Slopes>&... arguments) {
  constexpr auto operands = (std::size_t{detail::is_taped<X>} + ...);
  if constexpr (operands == 1 && !((detail::is_taped<X> && lane_number<Slopes>) || ...)) {
    const auto& [x, slope] = detail::first_taped(arguments...);
    return {value, x.tape(), x.node(), slope * x.scale()};
  } else {
    detail::tape<T>* tape = nullptr;
    (detail::find_tape(arguments.argument, tape), ...);
    if (tape == nullptr) return value;
    const std::size_t result = tape->add_node();
    (detail::enter(tape, result, arguments), ...);
    return {std::in_place, value, tape, result, operands};
  }
}

template <class Register, std::size_t... I, number Yes, number No>
  requires(detail::is_taped<Yes> || detail::is_taped<No>)
[[nodiscard, gnu::always_inline]] inline auto select(const basic_mask<Register, I...>& which, const Yes& yes,
                                                     const No& no) {
  return chain(select(which, value_of(yes), value_of(no)), by(yes, value_of(which)),
               by(no, value_of(!which)));
}

}  // namespace mixwell::inline MIXWELL_ABI
