// Tunes a kernel whose movers lie inside those of another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <mixwell/adapt/tuner.hpp>
#include <mixwell/core/archive.hpp>
#include <mixwell/core/buffer.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// `Find` is a stateless function from an outer mover to a reference to the one inside.
template <class Find, class Outer>
using inner_mover = std::remove_reference_t<std::invoke_result_t<Find, Outer&>>;

template <class Find, class Outer>
[[nodiscard]] heap_array<inner_mover<Find, Outer>*> inner_movers(movers_span<Outer> outer) {
  return {outer.size(), [&](std::size_t i) { return &Find{}(*outer[i]); }};
}

template <class Find, class Kernel, class Outer>
class nested_tuner {
  using inner = inner_mover<Find, Outer>;

 public:
  nested_tuner(const Kernel& kernel, movers_span<Outer> movers, std::optional<std::int64_t> length)
      : tuner_(make_tuner<Kernel, inner>(kernel, inner_movers<Find>(movers), length)) {}

  std::int64_t pool(movers_span<Outer> movers) {
    return tuner_.pool(movers_span<inner>(inner_movers<Find>(movers)));
  }
  [[nodiscard]] bool settled() const { return tuner_.settled(); }
  [[nodiscard]] bool steady() const { return is_stationary(tuner_); }
  [[nodiscard]] bool wants_more() const { return requests_extension(tuner_); }
  void take_charge(movers_span<Outer> movers, std::optional<std::int64_t> length) {
    enable_initial_search(tuner_, movers_span<inner>(inner_movers<Find>(movers)), length);
  }
  void freeze(movers_span<Outer> movers) { tuner_.freeze(movers_span<inner>(inner_movers<Find>(movers))); }

  void serialize(archive& archive) { archive(tuner_); }

 private:
  tuner_for<Kernel, inner> tuner_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
