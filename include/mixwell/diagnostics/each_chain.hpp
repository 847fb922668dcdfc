// Turns a small type that sees one chain's doubles into a diagnostic.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/diagnostics/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Named in a sampler, it is copied for each chain and shown that chain's draws: a double for each quantity,
/// in the order of the summary's rows.
template <class Observer>
concept chain_observer =
    std::copy_constructible<Observer> && !diagnostic<Observer> &&
    requires(Observer& observer, std::span<const double> draw) { observer.observe(draw); };

template <chain_observer Observer>
class each_chain {
 public:
  /// Its copies may share something, so they stay on one thread unless it says otherwise.
  static constexpr bool thread_safe = requires { requires Observer::thread_safe; };

  explicit each_chain(Observer fresh) : fresh_(std::move(fresh)) {}

  class result;

  template <lane_number T>
  class accumulator {
   public:
    accumulator(const each_chain& policy, const run_shape& shape, const placement& place)
        : chains_(place.reported(), [&](std::size_t /*lane*/) { return policy.fresh_; }),
          values_(shape.quantities->size()) {}

    void observe(const auto& draw) {
      for (std::size_t lane = 0; lane < chains_.size(); ++lane) {
        if (!is_set(draw.kept, lane)) continue;
        for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = draw.values[i].lane(lane);
        chains_[lane].observe(std::span<const double>(values_));
      }
    }

    void serialize(archive& archive) { archive(chains_); }

   private:
    friend result;

    detail::heap_array<Observer> chains_;
    detail::heap_array<double> values_;
  };

  /// Each chain's observer.
  class result {
   public:
    result(const each_chain& /*policy*/, const run_shape& /*shape*/) {}

    [[nodiscard]] std::size_t size() const { return chains_.size(); }
    [[nodiscard]] auto begin() const { return chains_.begin(); }
    [[nodiscard]] auto end() const { return chains_.end(); }
    [[nodiscard]] const Observer& operator[](std::size_t chain) const {
      detail::require(chain < size(), "there is no chain ", chain, " among ", size(), ", counted from 0");
      return chains_[chain];
    }

    /// The first, with the others added in order by its `merge`.
    [[nodiscard]] Observer merged() const {
      Observer all = (*this)[0];
      for (std::size_t chain = 1; chain < size(); ++chain) all.merge(chains_[chain]);
      return all;
    }

    template <class T>
    void merge(const accumulator<T>& pack, const placement& /*place*/) {
      for (const Observer& chain : pack.chains_) chains_.push_back(chain);
    }

   private:
    std::vector<Observer> chains_;
  };

 private:
  Observer fresh_;
};

namespace detail {

template <class Named>
struct policy_of {
  using type = Named;
};
template <chain_observer Named>
struct policy_of<Named> {
  using type = mixwell::each_chain<Named>;
};

/// The diagnostic that a type named in a sampler stands for.
template <class Named>
using policy_for = typename policy_of<Named>::type;

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
