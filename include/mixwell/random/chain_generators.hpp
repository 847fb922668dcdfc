// A `generator` for each chain of a pack, for users' functions of doubles.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <mixwell/core/buffer.hpp>
#include <mixwell/core/placement.hpp>
#include <mixwell/random/generator.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// They are seeded on first use, from the pack's generator, so that no two sets of them are related.
template <lane_number T>
class chain_generators {
 public:
  explicit chain_generators(const placement& place)
      : generators_(place.slots, [](std::size_t /*lane*/) { return generator(0); }) {}

  [[nodiscard]] generator& of(std::size_t lane, basic_generator<T>& pack) {
    if (!seeded_) [[unlikely]] {
      seed(pack);
    }
    return generators_[lane];
  }

  void serialize(archive& archive) { archive(generators_, seeded_); }

 private:
  [[gnu::noinline]] void seed(basic_generator<T>& pack) {
    const T keys = pack.uniform();
    for (std::size_t lane = 0; lane < generators_.size(); ++lane)
      generators_[lane] = generator(std::bit_cast<std::uint64_t>(keys.lane(lane)), lane);
    seeded_ = true;
  }

  heap_array<generator> generators_;
  bool seeded_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
