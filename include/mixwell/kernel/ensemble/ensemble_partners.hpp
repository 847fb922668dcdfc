// The half of an ensemble that holds still, laid out so that a pack loads its partners a register at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include <mixwell/core/buffer.hpp>
#include <mixwell/kernel/ensemble/ensemble_settings.hpp>
#include <mixwell/random/generator.hpp>
#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Another walker for each lane.
template <lane_number T>
struct partner {
  const double* first;
  std::size_t stride;

  [[gnu::always_inline]] T operator[](std::size_t coordinate) const {
    return T::load(first + (coordinate * stride));
  }
};

/// The uniform numbers that all lanes of a pack share in one move.
template <lane_number T>
struct pack_choices {
  double move = 0;
  std::array<double, 3> partners{};

  [[gnu::always_inline]] explicit pack_choices(basic_generator<T>& random) {
    std::array<double, std::max<std::size_t>(4, T::width)> drawn{};
    for (std::size_t i = 0; i < drawn.size(); i += T::width) random.uniform().store(&drawn[i]);
    move = drawn[0];
    partners = {drawn[1], drawn[2], drawn[3]};
  }
};

/// Each row holds one coordinate of one half of the slots, and then its first few again, as a ring.
struct partner_rows {
  const double* first = nullptr;
  std::size_t stride = 0;

  /// `Count` different partners, each order of which is equally likely. All lanes look equally far round the
  /// ring, by a whole number of ensembles, which saves a gather. That ties the lanes' choices together, so a
  /// move must be reversible even when its partners are given. `own` is lane 0's slot, modulo the ring's
  /// length.
  template <std::size_t Count, lane_number T>
  [[nodiscard]] std::array<partner<T>, Count> choose(const ensemble_layout& layout, std::size_t own,
                                                     const pack_choices<T>& choices) const {
    static_assert(Count <= 3);
    const auto members = static_cast<int>(layout.walkers / 2);
    std::array<int, Count> turns{};
    for (int k = 0; k < int{Count}; ++k)
      turns[k] = std::min(members - k - 1, static_cast<int>(choices.partners[k] * (members - k)));
    if constexpr (Count > 1) turns[1] += turns[1] >= turns[0] ? 1 : 0;
    if constexpr (Count > 2) {
      turns[2] += turns[2] >= std::min(turns[0], turns[1]) ? 1 : 0;
      turns[2] += turns[2] >= std::max(turns[0], turns[1]) ? 1 : 0;
    }
    std::array<partner<T>, Count> chosen{};
    for (std::size_t k = 0; k < Count; ++k) {
      const std::size_t at = own + (static_cast<std::size_t>(turns[k]) * layout.ensembles);
      chosen[k] = {first + std::min(at, at - layout.half()), stride};  // unsigned, so at modulo the length
    }
    return chosen;
  }
};

/// Scratch space: it is filled before every half-step, and so is never saved.
class partner_table {
 public:
  /// Copies the positions of half 0 or 1 of the slots. The result lasts until the next call.
  template <class Pack>
  [[nodiscard]] partner_rows take(std::span<Pack> packs, const ensemble_layout& layout, std::size_t half) {
    using number = typename Pack::view_type::number;
    constexpr std::size_t width = number::width;
    const std::size_t length = layout.half();
    // A pack that holds both halves spills at either end, and a short ring is repeated until a load fits.
    const std::size_t stride = length + (3 * width);
    if (values_.size() == 0) values_ = heap_array<double>(stride * layout.dimension);
    const std::size_t begin = half * length;
    for (std::size_t index = begin / width; index * width < begin + length; ++index) {
      auto& view = packs[index].view;
      view.use(scale::unconstrained);
      double* const to = values_.data() + (((index + 1) * width) - begin);
      const auto position = view.position();
      for (std::size_t i = 0; i < position.size(); ++i) position[i].store(to + (i * stride));
    }
    double* const first = values_.data() + width;
    for (std::size_t done = 0; done < width; done += length) {
      for (std::size_t i = 0; i < layout.dimension; ++i)
        number::load(first + (i * stride)).store(first + (i * stride) + length + done);
    }
    return {first, stride};
  }

 private:
  heap_array<double> values_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
