// What a gradient kernel leaves in a fit: its tuning, and how its trajectories went.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <mixwell/core/archive.hpp>

namespace mixwell::inline MIXWELL_ABI {

enum class metric_form : std::uint8_t { automatic, diagonal, low_rank, dense };

/// A factor L of the inverse metric L Lᵀ, on the unconstrained scale. With U the rows of `directions`, it is
/// diag(`scales`) (I + Uᵀ (`stretches` - 1) U), or else `triangle` if that is not empty.
struct metric_factor {
  std::vector<double> scales;
  std::vector<double> directions = {}, stretches = {};
  std::vector<double> triangle = {};  ///< lower-triangular, square, by rows

  [[nodiscard]] std::size_t size() const { return scales.size(); }
  [[nodiscard]] std::size_t rank() const { return stretches.size(); }
  [[nodiscard]] metric_form form() const {
    if (!triangle.empty()) return metric_form::dense;
    return stretches.empty() ? metric_form::diagonal : metric_form::low_rank;
  }

  void serialize(auto& archive) { archive(scales, directions, stretches, triangle); }
};

/// All that warm-up learns for `nuts`, `hmc` or `mala`. Any of them takes it as its setting `tuning`.
struct hamiltonian_tuning {
  metric_factor metric;
  double step_size = 0;
  double duration = 0;  ///< the mean time of a trajectory of `hmc`
  bool fitted = false;  ///< whether the leapfrog is the one that is exact on the metric's own Gaussian
};

/// Over all chains, after warm-up.
struct dynamics_report {
  std::string kernel;
  hamiltonian_tuning tuning;
  std::int64_t transitions = 0;
  std::int64_t leapfrog_steps = 0;  ///< a gradient each
  std::int64_t divergences = 0;
  std::int64_t at_max_depth = 0;  ///< trajectories of `nuts` that were cut off
  std::int64_t at_walls = 0;      ///< trajectories that met a jump in the density, which is no divergence
  double mean_accept_stat = 0;
  double mean_tree_depth = 0;
  double idle_share = 0;      ///< of the chains' time, spent waiting for longer trajectories in other lanes
  std::vector<double> ebfmi;  ///< of each chain (Betancourt 2016)

  [[nodiscard]] double gradients_per_transition() const {
    return static_cast<double>(leapfrog_steps) / static_cast<double>(transitions);
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
