// Draws integer parameters from their conditionals, by evaluating the density at the values they can take.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/kernel/mover.hpp>
#include <mixwell/target/block/block_density.hpp>
#include <mixwell/target/block/block_space.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class Target, class T>
class enumeration_mover {
  using view_type = density_view<Target, T>;
  using density_type = block_density<Target, T>;

 public:
  enumeration_mover(const view_type& view, std::vector<std::size_t> scalars, std::string name)
      : scalars_(std::move(scalars)), name_(std::move(name)) {
    build_groups(view);
  }

  transition<T> step(view_type& view, basic_generator<T>& random) {
    if (!groups_.empty() && groups_[0].density.synchronize_target(view)) [[unlikely]] {
      build_groups(view);
    }
    for (const group& each : groups_) {
      log_parts<T> parts = each.density.current(view, name_);
      for (const std::size_t scalar : each.density.scalars())
        redraw(view.edit_values()[scalar], parts, each, view, random);
      density_type::settle(view, parts);
    }
    return {};
  }

  static void serialize(archive& /*archive*/) {}

 private:
  /// Elements of one parameter.
  struct group {
    density_type density;
    double lowest, highest;
  };

  static constexpr double most_values = 1024;
  static constexpr int window = 16;

  [[gnu::noinline]] void build_groups(const view_type& view) {
    groups_.clear();
    view.target().space().for_each(
        [&](const auto& parameter, std::size_t offset, std::size_t /*free_offset*/) {
          std::vector<std::size_t> own;
          for (const std::size_t scalar : scalars_) {
            if (scalar - offset < parameter.size()) own.push_back(scalar);
          }
          if (own.empty()) return;
          if constexpr (discrete_constraint<decltype(parameter.constraint)>) {
            groups_.push_back({{view, own}, parameter.constraint.lowest, parameter.constraint.highest});
          } else {
            refuse(name_, ": ", parameter.name, " is not an integer or binary parameter");
          }
        });
  }

  // A range too long to list gets a window of evenly spaced values with the present one at a random place.
  // Each of its values was as likely to lead to that window, so a draw within it is still a Gibbs step. The
  // spacing has a heavy tail, so that some windows suit any scale.
  static void redraw(T& value, log_parts<T>& parts, const group& own, view_type& view,
                     basic_generator<T>& random) {
    const bool listed = own.highest - own.lowest < most_values;
    const int count = listed ? static_cast<int>(own.highest - own.lowest) + 1 : window;
    const T spacing = listed ? T(1) : floor(min(1 / square(random.uniform()), 0x1p40));
    T place = listed ? value - own.lowest : floor(window * random.uniform());
    const T origin = value - (spacing * place);
    // Each value is chosen in proportion to its density if the largest of log density plus a Gumbel variate
    // wins.
    const auto score = [&](const log_parts<T>& of) {
      return density_type::tempered(view, of) - log_in_range(random.exponential());
    };
    T best = score(parts);
    T chosen = value;
    for (int other = 1; other < count; ++other) {
      place = select(place + 1 < count, place + 1, 0);
      value = fma(spacing, place, origin);
      const auto wanted =
          view.live() & (value >= own.lowest) & (value <= own.highest) & (abs(value) <= 0x1p52);
      if (!any(wanted)) continue;
      value = select(wanted, value, chosen);
      const log_parts<T> tried = own.density.at(view, wanted);
      const T rival = score(tried);
      const auto wins = wanted & (rival > best);
      best = select(wins, rival, best);
      chosen = select(wins, value, chosen);
      parts = {select(wins, tried.prior, parts.prior), select(wins, tried.likelihood, parts.likelihood)};
    }
    value = chosen;
  }

  std::vector<std::size_t> scalars_;
  std::vector<group> groups_;
  std::string name_;
};

}  // namespace detail

/// Draws each element of a block of integer or binary parameters in turn, from the target's own density.
class enumerate {
 public:
  static constexpr bool thread_safe = true;

  explicit enumerate(block_names block) : block_(std::move(block)) {}

  [[nodiscard]] std::string name() const { return "enumeration of " + block_.text(); }
  [[nodiscard]] std::vector<std::size_t> moves(const names& all) const { return block_.scalars(all); }

  template <class Target, class T>
  [[nodiscard]] detail::enumeration_mover<Target, T> bind(const density_view<Target, T>& view) const {
    return {view, moves(view.target().space().names().all), name()};
  }

 private:
  block_names block_;
};

}  // namespace mixwell::inline MIXWELL_ABI
