// What a move of a custom state is handed: random numbers, the temperature, and the Metropolis test.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <mixwell/kernel/moves/outcome.hpp>
#include <mixwell/kernel/moves/squeeze.hpp>
#include <mixwell/simd/logic.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// What the attempts of one iteration change. One chain counts in integers where it can, which is quicker.
template <class T>
struct tally {
  using counter = std::conditional_t<lane_number<T>, T, std::int64_t>;

  T change = 0;
  counter whole_change = 0, accepted = 0, faults = 0;
  std::int64_t index = 0, tests = 0;
  xoshiro<std::conditional_t<lane_number<T>, T, lanes<1>>> bits{};
};

}  // namespace detail

/// Lasts for one move. `T` is `double`, or lanes for a `lane_state`.
template <class T>
class basic_attempt {
 public:
  /// `word` is 64 random bits.
  basic_attempt(basic_generator<T>& random, std::uint64_t word, const T& beta,
                const detail::acceptance_table& table, detail::tally<T>& tally)
      : beta_(beta), random_(&random), table_(&table), tally_(&tally), word_(word) {}

  /// Counts the attempts of an iteration from 0, for sweeps in a fixed order.
  [[nodiscard]] std::int64_t index() const { return tally_->index; }
  [[nodiscard]] const T& inverse_temperature() const { return beta_; }

  /// The chain's generator, for any distribution.
  [[nodiscard]] basic_generator<T>& random() { return *random_; }
  [[nodiscard, gnu::always_inline]] T uniform() { return random_->uniform(); }
  [[nodiscard, gnu::always_inline]] T normal() { return random_->normal(); }

  /// One of 0, ..., `count` - 1, uniformly. In lanes, each has its own.
  [[nodiscard, gnu::always_inline]] auto below(std::integral auto count) {
    if constexpr (lane_number<T>) {
      return floor(uniform() * checked(count));
    } else {
      return site(count);
    }
  }

  /// `below`, but one integer for all lanes. It must only say where to move, never how: a shared direction or
  /// new value would tie the chains together. The method is Lemire's (2019).
  template <std::integral Count>
  [[nodiscard, gnu::always_inline]] Count site(Count count) {
    const std::uint32_t range = checked(count);
    const auto is_surplus = [range](std::uint32_t fraction) {
      return fraction < range && fraction < (0 - range) % range;
    };
    std::uint64_t product = half_word() * range;
    while (is_surplus(static_cast<std::uint32_t>(product))) [[unlikely]] {
      product = (fresh_word() >> 32) * range;
    }
    return static_cast<Count>(product >> 32);
  }

  /// The Metropolis test of a move that would add `change` to the energy, infinity if it is forbidden. The
  /// caller must make the move exactly where this is true. One that is not symmetric passes
  /// log q(old | new) - log q(new | old).
  template <std::convertible_to<T> Change, std::convertible_to<T>... LogHastings>
    requires(sizeof...(LogHastings) <= 1)
  [[nodiscard, gnu::always_inline]] auto accepts(const Change& change, const LogHastings&... log_hastings) {
    static_assert(!std::is_unsigned_v<Change>,
                  "an energy change can be negative, so its type must be signed");
    ++tally_->tests;
    if constexpr (std::integral<Change> && !lane_number<T> && sizeof...(LogHastings) == 0) {
      return accepts_whole(change);
    } else {
      return accepts_real(static_cast<T>(change), static_cast<T>(log_hastings)...);
    }
  }

 private:
  [[gnu::always_inline]] move_outcome accepts_whole(std::int64_t change) {
    const move_outcome result{
        table_->accepts(change, half_word() % detail::acceptance_table::cells, *random_)};
    tally_->accepted -= result.bits;
    tally_->whole_change += select(result, change, 0);
    return result;
  }

  [[gnu::always_inline]] auto accepts_real(const T& change, const auto&... log_hastings) {
    const T log_ratio = ((-beta_ * change) + ... + log_hastings);
    if constexpr (lane_number<T>) {
      const T uniform = detail::open_uniform(tally_->bits());
      const T level = detail::rough_log(uniform);
      auto result = toss(log_ratio, level);
      if (!detail::is_decisive(log_ratio - level)) [[unlikely]] {
        result = toss(vetted(log_ratio, change, log_hastings...), detail::log_in_range(uniform));
      }
      return counted(result, change);
    } else {
      const T sound = log_ratio < infinity ? log_ratio : vetted(log_ratio, change, log_hastings...);
      return counted(move_outcome{-static_cast<int>(mixwell::accepts(sound, *random_))}, change);
    }
  }

  /// A ratio of NaN or +inf is a fault, unless it came from 0 x inf or an overflow.
  [[gnu::always_inline]] T vetted(const T& log_ratio, const T& change, const auto&... log_hastings) {
    const auto sound = detail::all_of(change > -infinity, (log_hastings < infinity)...);
    tally_->faults += select(sound, 0, 1);
    return select(sound, log_ratio, -infinity);
  }

  [[gnu::always_inline]] auto counted(const auto& result, const T& change) {
    tally_->accepted = select(result, tally_->accepted + 1, tally_->accepted);
    tally_->change = select(result, tally_->change + change, tally_->change);
    return result;
  }

  /// 32 random bits, the same for all lanes. The compiler can usually tell which case applies.
  [[gnu::always_inline]] std::uint64_t half_word() {
    if (++halves_ % 2 == 0) return word_ & UINT32_MAX;
    if (halves_ > 1) word_ = fresh_word();
    return word_ >> 32;
  }
  [[gnu::always_inline]] std::uint64_t fresh_word() {
    return std::bit_cast<std::uint64_t>(tally_->bits().as_number().lane(0));
  }

  [[gnu::always_inline]] static std::uint32_t checked(auto count) {
    if (count < 1 || !std::in_range<std::uint32_t>(+count)) [[unlikely]] {
      detail::refuse("below and site need a count from 1 to 2^32 - 1, got ", +count);
    }
    return static_cast<std::uint32_t>(count);
  }

  T beta_;
  basic_generator<T>* random_;
  const detail::acceptance_table* table_;
  detail::tally<T>* tally_;
  std::uint64_t word_, halves_ = 0;
};

using attempt = basic_attempt<double>;

}  // namespace mixwell::inline MIXWELL_ABI
