// What a kernel sees of a custom state: the state itself, its energy and its temperature.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <mixwell/core/findings.hpp>
#include <mixwell/random/generator.hpp>
#include <mixwell/random/move_bits.hpp>
#include <mixwell/target/calls/density_log.hpp>
#include <mixwell/target/calls/purity.hpp>
#include <mixwell/target/concepts.hpp>
#include <mixwell/target/view/running_energy.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The states of one pack, for a kernel to change in place. `number` is `double` unless they are in lanes.
template <class Target, lane_number T>
class state_view {
  using layout = typename Target::template layout<T>;
  static constexpr bool in_lanes = Target::called == calling::in_lanes;

 public:
  using number = typename layout::number;
  using target_type = Target;
  using state_type = typename Target::state_type;  ///< one chain's
  using stored_type = typename layout::stored;     ///< the pack's

  state_view(Target target, const placement& place) : target_(std::move(target)), place_(place) {}

  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const placement& place() const { return place_; }

  [[nodiscard]] const stored_type& state() const { return *state_; }  // NOLINT(*-optional-access)
  /// To be changed in any way. The energy is then worked out afresh when it is next wanted.
  [[nodiscard]] stored_type& state() {
    energy_.known = false;
    return stored();
  }

  /// Calls `change(state)`, which returns by how much it changed the energy. The sum of the changes is
  /// checked against the total on calls 1, 2, 4, 8, ..., and a disagreement is an error.
  [[gnu::always_inline]] void change_state(auto&& change) {
    const bool checked = Target::has_energy && std::has_single_bit(++changes_);
    if (checked && !energy_.known) recount();
    energy_.add(change(stored()));
    if (checked) recount();
  }

  [[nodiscard]] detail::move_bits<T>& bits() { return bits_; }

  [[nodiscard]] const T& energy()
    requires Target::has_energy
  {
    if (!energy_.known) recount();
    return energy_.value;
  }

  /// What moves use: the target's own, times the one set below.
  [[nodiscard]] T inverse_temperature() const { return beta_ * target_.inverse_temperature(); }
  /// From now on a state's weight is likelihood^beta, where the likelihood is its weight under the target.
  void set_inverse_temperature(const T& beta) { beta_ = beta; }
  [[nodiscard]] T log_prior() const { return 0; }
  [[nodiscard]] T log_likelihood()
    requires Target::has_energy
  {
    return -target_.inverse_temperature() * energy();
  }

  /// Gives each lane the target's start.
  [[gnu::cold]] void start(basic_generator<number>& random) {
    bits_.seed(random.uniform());
    const T seeds = random.uniform();
    for (std::size_t lane = 0; lane < place_.slots; ++lane) {
      generator own(std::bit_cast<std::uint64_t>(seeds.lane(lane)));
      set_state(lane, target_.start(own));
    }
    recount();
  }

  [[nodiscard]] state_type state(std::size_t lane) const { return layout::read(state(), lane); }
  void set_state(std::size_t lane, const state_type& given) {
    if constexpr (in_lanes) {
      if (state_) return layout::write(state(), lane, given);
    }
    state_.emplace(layout::spread(given));
    energy_.known = false;
  }

  /// Exchanges the states of two lanes, here or across packs, with their energies.
  void swap_state(std::size_t lane, state_view& other, std::size_t other_lane) {
    if constexpr (in_lanes) {
      const state_type kept = state(lane);
      layout::write(stored(), lane, other.state(other_lane));
      layout::write(other.stored(), other_lane, kept);
    } else {
      state_.swap(other.state_);
    }
    energy_.swap(lane, other.energy_, other_lane);
  }

  void set_target(const Target& target) {
    target_ = target;
    energy_.known = false;
  }

  [[nodiscard]] std::span<const T> observables() {
    if constexpr (in_lanes) {
      if (purity_schedule_.count_call()) [[unlikely]] {
        target_.template test_purity<T>(stored(), T::indices() < place_.slots);
      }
    }
    if (!energy_.known) recount();
    target_.observe(stored(), energy_.rounded(target_.energy_unit()), observed_.data());
    return observed_;
  }

  /// Works out the total energy, which must be finite and agree with the running sum, if there is one.
  [[gnu::noinline]] void recount() {
    if constexpr (Target::has_energy) {
      const T total = target_.template energy<T>(stored());
      for (std::size_t lane = 0; lane < place_.slots; ++lane) {
        detail::require(std::isfinite(total.lane(lane)), "total_energy must be finite, but is ",
                        total.lane(lane), " in chain ", place_.chain(lane) + 1);
      }
      const std::string fault = energy_.known ? disagreement(total) : "";
      detail::require(fault.empty(), fault);
      energy_.restart(total);
    } else {
      energy_.known = true;
    }
  }

  /// Checks the changes since the last check. So late, a warning serves better than the loss of the run.
  [[gnu::cold]] void report(findings& found) const {
    if constexpr (Target::has_energy) {
      if (!found.warnings.empty() && found.warnings.back().starts_with(energy_.complaint)) return;
      std::string fault = energy_.known ? disagreement(target_.template energy<T>(state())) : "";
      if (!fault.empty()) found.warnings.push_back(std::move(fault));
    }
  }

  /// Counts, for each lane, the moves that were rejected for an energy change of NaN or minus infinity.
  [[gnu::cold]] void add_faults(const T& counts) {
    for (std::size_t lane = 0; lane < place_.slots; ++lane) {
      if (counts.lane(lane) > 0 && log_.faults == 0) {
        log_.first_fault = detail::message("so in chain ", place_.chain(lane) + 1,
                                           ", by a move's energy change or Hastings term");
      }
      log_.faults += static_cast<std::uint64_t>(counts.lane(lane));
    }
  }
  [[nodiscard]] const density_log& log() const { return log_; }
  [[nodiscard]] density_log take_log() { return std::exchange(log_, {}); }

  void serialize(archive& archive) { archive(stored(), energy_, beta_, changes_, bits_, log_); }

 private:
  [[nodiscard]] stored_type& stored() { return *state_; }  // NOLINT(*-optional-access)

  [[nodiscard]] std::string disagreement(const T& total) const {
    return energy_.disagreement(total, Target::energy_precision, target_.energy_unit(), place_);
  }

  detail::running_energy<T> energy_;
  T beta_ = 1;
  std::array<T, Target::observable_count> observed_{};
  std::optional<stored_type> state_;
  std::uint64_t changes_ = 0;
  detail::move_bits<T> bits_;
  Target target_;
  placement place_;
  density_log log_;
  detail::purity_schedule purity_schedule_;
};

/// A view of a custom state.
template <class View>
concept custom_view = requires { typename View::stored_type; };

}  // namespace mixwell::inline MIXWELL_ABI
