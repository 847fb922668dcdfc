// What one pack of chains has seen in a window of a gradient kernel's warm-up.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/if_used.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// One lane's window of warm-up.
struct lane_window {
  double first_log_density = 0, last_log_density = 0, log_density_sum = 0;
  double walls = 0;
};

/// Element i of lane l is at `i * width + l` in each vector.
class window_log {
 public:
  std::int64_t transitions = 0;  ///< in the whole warm-up
  std::int64_t length = 0;       ///< of this window
  double gradients = 0;          ///< calls in this window
  std::vector<lane_window> lanes;
  std::vector<double> origin;
  std::vector<double> sum, squares;  ///< of positions, less the origin

  window_log() = default;
  template <class = if_used>
  window_log(std::size_t size, std::size_t width, std::size_t capacity)
      : lanes(width), origin(size * width), capacity_(capacity) {
    restart();
  }

  template <class = if_used>
  [[gnu::noinline]] void restart() {
    length = 0;
    gradients = 0;
    for (lane_window& lane : lanes) lane = {};
    for (auto* sums : {&sum, &squares}) sums->assign(origin.size(), 0);
  }

  /// The jumps of the latest transitions are kept, in a ring.
  [[nodiscard]] std::size_t kept() const { return ring_.size(); }
  /// The step of `age` transitions ago, and then the change in the gradient.
  [[nodiscard]] const double* jump(std::size_t age) const {
    return ring_[(static_cast<std::size_t>(transitions) - 1 - age) % capacity_].data();
  }

  template <class = if_used>
  [[gnu::noinline]] void before(const double* at, const double* gradient) {
    const std::size_t size = origin.size();
    if (ring_.size() < capacity_) ring_.emplace_back(2 * size);
    double* const jump = ring_[static_cast<std::size_t>(transitions) % capacity_].data();
    std::copy_n(at, size, jump);
    std::copy_n(gradient, size, jump + size);
    if (length == 0) origin.assign(at, at + size);
  }

  template <class = if_used>
  [[gnu::noinline]] void after(const double* at, const double* gradient) {
    const std::size_t size = origin.size();
    double* const jump = ring_[static_cast<std::size_t>(transitions++) % capacity_].data();
    ++length;
    for (std::size_t i = 0; i < size; ++i) jump[i] = at[i] - jump[i];
    for (std::size_t i = 0; i < size; ++i) jump[size + i] = gradient[i] - jump[size + i];
    for (std::size_t i = 0; i < size; ++i) sum[i] += at[i] - origin[i];
    for (std::size_t i = 0; i < size; ++i) squares[i] += (at[i] - origin[i]) * (at[i] - origin[i]);
  }

  void serialize(auto& archive) {
    archive(transitions, length, gradients, lanes, origin, sum, squares, ring_, capacity_);
  }

 private:
  std::vector<std::vector<double>> ring_;
  std::size_t capacity_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
