// The transition of NUTS (Hoffman and Gelman 2014), in its multinomial form (Betancourt 2017), with no
// recursion.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <mixwell/adapt/hamiltonian/pack_tuning.hpp>
#include <mixwell/kernel/hamiltonian/leapfrog.hpp>
#include <mixwell/simd/exp_log.hpp>
#include <mixwell/target/view/point.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// All lanes double together, each in its own direction, and those that have finished wait for the rest.
template <lane_number T>
class doubling_tree {
  using mask = typename T::mask;

 public:
  doubling_tree(int max_depth, std::size_t size)
      : max_depth_(max_depth),
        size_(size),
        levels_(static_cast<std::size_t>(max_depth),
                [&](std::size_t /*height*/) { return heap_array<T>(3 * size); }),
        far_end_(2 * size),
        whole_(3 * size),
        offered_{heap_array<T>(2 * size)},
        chosen_{heap_array<T>(2 * size)} {}

  template <class View>
  [[gnu::noinline]] hamiltonian_transition<T> operator()(View& view, auto& random, leapfrog<T>& path,
                                                         const pack_tuning& tuning, const T& step_size) {
    hamiltonian_transition<T> info;
    path.start(view, tuning.metric, random);
    T* const position = view.proposal().data();
    begin(path, position);
    stride<T> by(step_size, T::load(tuning.fitted.data()));
    mask growing = view.live();
    mask moved(false);
    T weight = 1;
    for (int depth = 0; depth < max_depth_ && any(growing); ++depth) {
      const mask reverse = random.uniform() < 0.5;
      by.kick = select(reverse, -by.kick, by.kick);
      by.drift = select(reverse, -by.drift, by.drift);
      if (depth > 0) change_ends(reverse, path, position);
      T new_weight = 0;
      for (std::uint32_t leaf = 0; leaf < (1U << depth) && any(growing); ++leaf) {
        growing = path.step(view, tuning.metric, by, growing, info);
        const T own = select(
            growing, exp(min(max(select(growing, path.initial_energy - path.energy, 0), -700), 600)), 0);
        info.accept_stat += min(own, 1);
        new_weight += own;
        offer(random.uniform() * new_weight < own, path, position);
        growing &= add_leaf(leaf, path.momentum.data());
      }
      // Favouring the new half moves further than a choice in proportion would.
      const mask taken = growing & (random.uniform() * weight < new_weight);
      chosen_.take(taken, offered_);
      moved |= taken;
      weight += new_weight;
      info.tree_depth += growing;
      if (any(growing)) growing &= join(laid_out(whole_.data()), waiting(depth), whole_.data());
    }
    const T* const point = chosen_.values.data();
    view.move_to(moved, {point, size_}, chosen_.found, {point + size_, size_});
    info.accepted = moved;
    info.accept_stat /= max(info.leapfrog_steps, 1);
    info.step_size = step_size;
    info.energy = select(moved, chosen_.energy, path.initial_energy);
    info.at_max_depth = growing;
    return info;
  }

  void serialize(archive& /*archive*/) {}

 private:
  struct candidate {
    heap_array<T> values;  ///< the position, and then the gradient
    evaluation<T> found{};
    T energy = 0;

    void take(const mask& lanes, const candidate& other) {
      if (!any(lanes)) return;
      take_lanes(lanes, other.values, values);
      found = select(lanes, other.found, found);
      energy = select(lanes, other.energy, energy);
    }
  };

  /// Its first momentum, its last, and the sum of them all. For a leaf they are one vector.
  struct subtree {
    const T *first, *last, *sum;
  };

  [[nodiscard]] static subtree leaf_at(const T* momentum) { return {momentum, momentum, momentum}; }
  [[nodiscard]] subtree laid_out(const T* three) const { return {three, three + size_, three + (2 * size_)}; }
  [[nodiscard]] subtree waiting(int height) {
    return height == 0 ? leaf_at(level(0)) : laid_out(level(height));
  }
  [[nodiscard]] T* level(int height) { return levels_[static_cast<std::size_t>(height)].data(); }

  void begin(const leapfrog<T>& path, const T* position) {
    for (std::size_t i = 0; i < size_; ++i) {
      far_end_[i] = position[i];
      far_end_[size_ + i] = path.force[i];
      whole_[i] = whole_[size_ + i] = whole_[(2 * size_) + i] = path.momentum[i];
    }
    far_log_density_ = path.found.log_density;
  }

  /// The integrator always stands at the last point of the whole tree.
  void change_ends(const mask& lanes, leapfrog<T>& path, T* position) {
    if (!any(lanes)) return;
    const auto exchange = [lanes](T& a, T& b) { swap_where(lanes, a, b); };
    for (std::size_t i = 0; i < size_; ++i) {
      exchange(position[i], far_end_[i]);
      exchange(path.force[i], far_end_[size_ + i]);
      exchange(whole_[i], whole_[size_ + i]);
      path.momentum[i] = whole_[size_ + i];
    }
    exchange(path.found.log_density, far_log_density_);
  }

  void offer(const mask& lanes, const leapfrog<T>& path, const T* position) {
    if (!any(lanes)) return;
    take_lanes(lanes, std::span(position, size_), std::span(offered_.values.data(), size_));
    take_lanes(lanes, path.gradient, std::span(offered_.values.data() + size_, size_));
    offered_.found = select(lanes, path.found, offered_.found);
    offered_.energy = select(lanes, path.energy, offered_.energy);
  }

  /// Leaf n, with k trailing ones, completes subtrees of heights 1 to k (Phan, Pradhan and Jankowiak 2019).
  mask add_leaf(std::uint32_t leaf, const T* momentum) {
    const int height = std::countr_one(leaf);
    T* const built = level(height);
    if (height == 0) std::copy_n(momentum, size_, built);
    mask straight(true);
    for (int k = 0; k < height; ++k)
      straight &= join(waiting(k), k == 0 ? leaf_at(momentum) : laid_out(built), built);
    return straight;
  }

  /// Joins two neighbours, and returns the lanes with no U-turn: over both, or over either and the next point
  /// of the other, which catches a turn hidden at the seam.
  [[gnu::noinline, gnu::flatten]] mask join(const subtree earlier, const subtree later, T* joined) const {
    const auto heading = across<T, 6>(size_, [&, size = size_](auto at, auto&... sums) {
      const auto first = at(earlier.first);
      const auto before_seam = at(earlier.last);
      const auto after_seam = at(later.first);
      const auto last = at(later.last);
      const auto early = at(earlier.sum) + after_seam;
      const auto late = at(later.sum) + before_seam;
      const auto sum = at(earlier.sum) + at(later.sum);
      [&](const auto&... terms) { ((sums += terms), ...); }(
          first * sum, last * sum, first * early, after_seam * early, before_seam * late, last * late);
      at.set(joined, first);
      at.set(joined + size, last);
      at.set(joined + (2 * size), sum);
    });
    mask straight(true);
    for (const T& each : heading) straight &= each > 0;
    return straight;
  }

  int max_depth_;
  std::size_t size_;
  heap_array<heap_array<T>> levels_;  // the subtree of each height that waits for its neighbour
  heap_array<T> far_end_;             // the position and force at the first point of the whole tree
  heap_array<T> whole_;
  candidate offered_, chosen_;
  T far_log_density_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
