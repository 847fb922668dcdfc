// Kernels one after another, and one kernel several times over.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include <mixwell/core/error.hpp>
#include <mixwell/kernel/compound/compound.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct turn_schedule {
  std::int64_t count = 1;  ///< steps of each part before the next has its turn

  [[nodiscard]] double warm_up_share(std::size_t /*part*/) const { return static_cast<double>(count); }
  [[nodiscard]] std::int64_t most_steps() const { return count; }

  template <class... Parts, class View>
  auto take(std::tuple<Parts...>& parts, View& view, generator_for<View>& random, auto phase) const {
    transition<typename View::number> total{0, 0};
    const auto add = [&](const auto& info) { total = {total.accepted + info.accepted, info.log_ratio}; };
    std::apply([&](auto&... each) { (add(each.take(count, view, random, phase)), ...); }, parts);
    total.accepted *= 1.0 / sizeof...(Parts);
    return total;
  }
};

}  // namespace detail

/// A transition is a step of each kernel, in the order given.
template <class... Kernels>
class in_turn : public detail::compound<detail::turn_schedule, Kernels...> {
 public:
  static constexpr const char* name = "in_turn";

  explicit in_turn(Kernels... kernels) : in_turn::compound({}, std::move(kernels)...) {}
};

/// A transition is `count` steps of one kernel.
template <class Kernel>
class repeated : public detail::compound<detail::turn_schedule, Kernel> {
 public:
  static constexpr const char* name = "repeated";

  repeated(std::int64_t count, Kernel kernel) : repeated::compound({count}, std::move(kernel)) {
    detail::require(count >= 1, "repeated: the count must be at least 1, got ", count);
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
