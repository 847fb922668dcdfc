// Evaluates a model's terms for one pack of chains.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <utility>

#include <mixwell/core/buffer.hpp>
#include <mixwell/target/concepts.hpp>
#include <mixwell/target/formula/statements.hpp>
#include <mixwell/target/formula/workspace.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

template <lane_number T, class Terms>
class model_evaluator;

template <lane_number T, std::size_t... I, class... Terms>
class model_evaluator<T, bundle_of<std::index_sequence<I...>, Terms...>> {
  using mask = typename T::mask;
  using statement_set = std::bitset<sizeof...(Terms)>;
  static constexpr bool loops = (Terms::loops || ...);

 public:
  model_evaluator(const auto& target, const placement& place)
      : model_evaluator(target.terms(), target.needs(), target.space().size()) {
    // One chain goes through eight rows at a time, but pays on its own for the parameters and short loops.
    const std::size_t alone = (needs_->rows / 6) + (needs_->gathers / 5) + (32 * needs_->loops) + (2 * size_);
    split_ = place.slots < narrow_width && place.slots * alone < needs_->rows;
  }
  model_evaluator(const bundle<Terms...>& terms, const resources& needs, std::size_t size)
      : terms_(&terms), needs_(&needs), size_(size) {}

  [[gnu::always_inline]] log_parts<T> operator()(const T* values, const mask& wanted, density_log& log) {
    return (*this)(values, wanted, log, statement_set().set());
  }
  /// The sum of the `chosen` statements alone. The others are not worked out.
  [[gnu::always_inline]] log_parts<T> operator()(const T* values, const mask& wanted, density_log& log,
                                                 const statement_set& chosen) {
    ++log.calls;
    return evaluate<sweep::values>(values, wanted, T(1), nullptr, log, chosen);
  }

  [[gnu::always_inline]] log_parts<T> gradient(const T* values, const mask& wanted, const T& beta, T* slopes,
                                               density_log& log,
                                               const statement_set& chosen = statement_set().set()) {
    ++log.calls;
    const log_parts<T> parts = evaluate<sweep::gradient>(values, wanted, beta, slopes, log, chosen);
    T sum = 0;
#pragma GCC unroll 1
    for (const std::size_t i : needs_->singular_inputs) sum += slopes[i];
    if (has_nan(sum)) [[unlikely]] {
      // At beta = 0 the gradient of the prior is used even where the likelihood is 0.
      const T log_density = parts.prior + strict_product(beta, parts.likelihood);
      if (has_nan(select(wanted & (abs(log_density) < infinity), sum, 0)))
        repair_gradient(values, wanted, beta, slopes, log, chosen);
    }
    return parts;
  }

  void derive(const T* values, const mask& wanted, T* out) {
    auto& derived = derived_.get<heap_array<T>>(count<part::derived>());
    write<part::derived>(values, wanted, derived.data());
    for (std::size_t i = 0; i < derived.size(); ++i) out[i] = select(wanted, derived[i], out[i]);
  }

  /// Writes the log likelihood of each observation, statement by statement. Ignore the lanes not `wanted`.
  void pointwise(const T* values, const mask& wanted, T* out) {
    write<part::likelihood>(values, wanted, out);
  }

  template <sweep Sweep>
  [[gnu::always_inline]] log_parts<T> evaluate(const T* values, const mask& wanted, const T& beta, T* slopes,
                                               density_log& log, const statement_set& chosen) {
    if constexpr (loops || sizeof...(Terms) > 2) {
      return outlined<Sweep>(values, wanted, beta, slopes, log, chosen);
    } else {
      return add_up<Sweep>(frame_for(values, wanted, log, slopes), beta, chosen);
    }
  }

 private:
  static constexpr bool may_split = loops && T::width == narrow_width;

  struct single_chain {
    model_evaluator<lanes<1>, bundle<Terms...>> evaluator;
    heap_array<lanes<1>> values_and_slopes;

    single_chain(const bundle<Terms...>& terms, const resources& needs, std::size_t size)
        : evaluator(terms, needs, size), values_and_slopes(2 * size) {}
  };

  [[gnu::always_inline]] frame<T> frame_for(const T* values, const mask& wanted, density_log& log,
                                            T* slopes = nullptr) {
    return memory_.get<workspace<T>>(*needs_).frame_for(values, wanted, log, slopes);
  }

  template <sweep Sweep>
  [[gnu::noinline, gnu::flatten]] log_parts<T> outlined(const T* values, const mask& wanted, const T& beta,
                                                        T* slopes, density_log& log, statement_set chosen) {
    if constexpr (may_split) {
      if (split_) return chain_by_chain<Sweep>(values, wanted, beta, slopes, log, chosen);
    }
    return add_up<Sweep>(frame_for(values, wanted, log, slopes), beta, chosen);
  }

  /// Replaces each NaN in `slopes` by the result of the strict sweep. The other elements keep their bits, so
  /// no lane depends on another.
  [[gnu::cold, gnu::noinline]] void repair_gradient(const T* values, const mask& wanted, const T& beta,
                                                    T* slopes, density_log& log, statement_set chosen) {
    T* const strict = strict_gradient_.get<heap_array<T>>(size_).data();
    add_up<sweep::strict>(frame_for(values, wanted, log, strict), beta, chosen);
    for (std::size_t i = 0; i < size_; ++i) slopes[i] = select(isnan(slopes[i]), strict[i], slopes[i]);
  }

  template <sweep Sweep>
  [[gnu::always_inline]] log_parts<T> add_up(const frame<T>& memory, const T& beta,
                                             const statement_set& chosen) {
    // With a plain 0 the compiler would call memset, which is slow to start.
    if constexpr (Sweep != sweep::values) std::fill_n(memory.gradient, size_, T(-0.0));
    log_parts<T> parts{-0.0, -0.0};
    (add<Sweep, part::likelihood>(item<I>(*terms_), chosen[I], memory, beta, parts.likelihood), ...);
    if constexpr (Sweep != sweep::values) {
      for (std::size_t i = 0; any(beta == 0) && i < size_; ++i)
        memory.gradient[i] = select(beta == 0, 0, memory.gradient[i]);
    }
    (add<Sweep, part::prior>(item<I>(*terms_), chosen[I], memory, T(1), parts.prior), ...);
    if constexpr (((Terms::belongs == part::prior) || ...)) {
      parts.prior = select(*memory.wanted, parts.prior, -infinity);
      return {parts.prior, select(parts.prior > -infinity, parts.likelihood, -infinity)};
    } else {
      return {0, select(*memory.wanted, parts.likelihood, -infinity)};
    }
  }

  template <sweep Sweep, part Part, class Term>
  [[gnu::always_inline]] static void add(const Term& term, bool chosen, const frame<T>& memory,
                                         const T& weight, T& sum) {
    if constexpr (Term::belongs == Part) {
      if (!chosen) return;
      const T value = weighted<Sweep>(term.total, memory, weight);
      sum += Term::rejects ? rejection{}(value) : value;
    }
  }

  template <sweep Sweep>
  [[gnu::noinline]] log_parts<T> chain_by_chain(const T* values, const mask& wanted, const T& beta, T* slopes,
                                                density_log& log, const statement_set& chosen) {
    auto& single = single_.get<single_chain>(*terms_, *needs_, size_);
    lanes<1>* const own = single.values_and_slopes.data();
    log_parts<T> parts{0, -infinity};
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      if (!is_set(wanted, lane)) continue;
      for (std::size_t i = 0; i < size_; ++i) own[i] = values[i].lane(lane);
      const auto [prior, likelihood] = single.evaluator.template evaluate<Sweep>(
          own, lanes<1>::mask(true), beta.lane(lane), own + size_, log, chosen);
      parts.prior.set_lane(lane, prior.lane(0));
      parts.likelihood.set_lane(lane, likelihood.lane(0));
      for (std::size_t i = 0; Sweep != sweep::values && i < size_; ++i)
        slopes[i].set_lane(lane, own[size_ + i].lane(0));
    }
    return parts;
  }

  template <part Part>
  [[nodiscard]] std::size_t count() const {
    return ((Terms::belongs == Part ? item<I>(*terms_).rows.size : 0) + ...);
  }

  template <part Part>
  [[gnu::flatten]] void write(const T* values, const mask& wanted, T* out) {
    ++write_log_.evaluations;
    const frame<T> memory = frame_for(values, wanted, write_log_);
    const auto write_one = [&]<class Term>(const Term& term) {
      if constexpr (Term::belongs == Part)
        write_rows(term.rows, memory, std::exchange(out, out + term.rows.size));
    };
    (write_one(item<I>(*terms_)), ...);
  }

  const bundle<Terms...>* terms_;
  const resources* needs_;
  std::size_t size_;
  on_demand memory_, derived_, single_, strict_gradient_;
  density_log write_log_;  // of `derive` and `pointwise`
  bool split_ = false;     // whether so few lanes are in use that each does better to vectorise over rows
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
