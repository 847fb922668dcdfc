// A point drawn from a distribution, or from a tuple of them laid end to end, and its log density.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/distribution/distribution.hpp>
#include <mixwell/target/calls/outputs.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Distribution, class T>
concept has_draw_and_density =
    requires(const Distribution& law, basic_generator<T>& random) { law.log_density(law.draw(random)); };

template <class Distribution>
concept elementwise_distribution = requires(const Distribution& law) {
  requires Distribution::family::elementwise;
  law.parameters();
};

template <class Laws, class T>
inline constexpr bool can_propose = has_draw_and_density<Laws, T>;
template <class... Laws, class T>
inline constexpr bool can_propose<std::tuple<Laws...>, T> = (has_draw_and_density<Laws, T> && ...);

/// `T` is lanes, or `double` for one chain. A distribution of one number, if it is alone, gives every
/// element.
template <class T, std::size_t Extent>
class drawn_point {
 public:
  /// `kernel` names the caller, for errors.
  drawn_point(const char* kernel, std::size_t size)
      : values_(zeroed_buffer<T, Extent>(size)), ends_(size), kernel_(kernel) {}

  [[nodiscard]] std::span<T, Extent> values() { return values_; }

  template <class Laws>
  [[gnu::always_inline]] void draw(const Laws& laws, basic_generator<T>& random) {
    std::size_t count = 0;
    std::size_t piece = 0;
    const auto put = [&](const T& value) {
      if (count < values_.size()) values_[count] = value;
      ++count;
    };
    each_law(laws, [&](const auto& law, bool alone) {
      draw_piece(law, alone, random, put);
      if (!alone && piece < ends_.size()) ends_[piece++] = count;
    });
    if (count != values_.size()) [[unlikely]] {
      refuse(kernel_, ": the proposal has ", +count, " numbers, but there are ", values_.size(), " to move");
    }
  }

  /// At `values`, shared out among the laws as at the last draw. Unless `Normalised`, it may leave out the
  /// terms that read only the laws' parameters.
  template <bool Normalised = true, class Laws>
  [[nodiscard]] T log_density(const Laws& laws) const {
    T total = 0;
    std::size_t first = 0;
    std::size_t piece = 0;
    each_law(laws, [&]<class Law>(const Law& law, bool alone) {
      const std::size_t end = alone ? values_.size() : ends_[piece++];
      const Eigen::Map<const vector<T>> own(values_.data() + first, static_cast<Eigen::Index>(end - first));
      if constexpr (!number<variate_of<Law, T>>) {
        total += law.log_density(own);
      } else if constexpr (elementwise_distribution<Law> && !Normalised) {
        const auto add = [&](const auto&... parameters) {
          for (std::size_t i = first; i < end; ++i)
            total += family_part<typename Law::family, 1, true>{}(values_[i], parameters...);
        };
        std::apply(add, law.parameters());
      } else if constexpr (elementwise_distribution<Law>) {
        total += own.size() == 1 ? T(law.log_density(own[0])) : T(law.log_density(own));
      } else {
        for (Eigen::Index i = 0; i < own.size(); ++i) total += law.log_density(own[i]);
      }
      first = end;
    });
    return total;
  }

  /// For an owner that may ask for a density before its next draw.
  void serialize(archive& archive) {
    archive(ends_);
    for (const std::size_t end : ends_) {
      if (end > values_.size()) archive::damaged();
    }
  }

 private:
  template <class Laws>
  [[gnu::always_inline]] static void each_law(const Laws& laws, auto visit) {
    if constexpr (tuple_like<Laws>) {
      std::apply([&](const auto&... law) { (visit(law, sizeof...(law) == 1), ...); }, laws);
    } else {
      visit(laws, true);
    }
  }

  template <class Law>
  [[gnu::always_inline]] void draw_piece(const Law& law, bool alone, basic_generator<T>& random,
                                         auto& put) const {
    if constexpr (number<variate_of<Law, T>>) {
      for (std::size_t i = 0; i < (alone ? values_.size() : 1); ++i) put(law.draw(random));
    } else if constexpr (elementwise_distribution<Law>) {
      // Element by element, because `draw` would allocate a vector.
      const auto draw_all = [&](const auto&... parameters) {
        draw_elements<typename Law::family>(random, put, parameters...);
      };
      std::apply(draw_all, law.parameters());
    } else {
      for_each_number(law.draw(random), put);
    }
  }

  buffer<T, Extent> values_;
  heap_array<std::size_t> ends_;
  const char* kernel_;
};

/// Copies from lanes into a point for all of them, or for one.
template <class T>
void load_point(auto&& to, const T* from, const typename T::mask& /*lanes*/) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = from[i];
}
template <class T>
void load_point(auto&& to, const T* from, std::size_t lane) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = from[i].lane(lane);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
