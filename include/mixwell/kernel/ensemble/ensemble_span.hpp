// Finds an ensemble whose walkers lie in a subspace, which no move can leave.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include <mixwell/core/if_used.hpp>
#include <mixwell/kernel/ensemble/ensemble_settings.hpp>
#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Gram-Schmidt over coordinates, each a vector with an element for every walker. Units do not matter.
template <class = if_used>
class walker_span {
 public:
  [[nodiscard]] std::size_t rank() const { return basis_.size(); }

  /// Whether this coordinate varies apart from those before it, by more than rounding could explain.
  [[nodiscard, gnu::noinline]] bool add(std::vector<double> values) {
    double largest = std::numeric_limits<double>::min();
    for (const double value : values) largest = std::max(largest, std::abs(value));
    for (double& value : values) value /= largest;
    // Differences are taken within a half, so halves in two parallel planes would never leave them.
    const std::size_t members = values.size() / 2;
    for (const std::span half : {std::span(values).first(members), std::span(values).last(members)}) {
      const double origin = half[0];
      for (double& value : half) value -= origin;
    }
    const double whole = std::sqrt(dot(values, values));
    for (const std::vector<double>& axis : basis_) {
      const double along = dot(values, axis);
      for (std::size_t k = 0; k < values.size(); ++k) values[k] -= along * axis[k];
    }
    const double left = std::sqrt(dot(values, values));
    const double rounding = 4 * std::numeric_limits<double>::epsilon() * std::sqrt(values.size());
    const double blur = std::max(blur_, rounding / whole);
    if (!(left > std::max(1e-10, blur) * whole)) return false;
    blur_ = blur;
    for (double& value : values) value /= left;
    basis_.push_back(std::move(values));
    return true;
  }

 private:
  static double dot(const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }

  std::vector<std::vector<double>> basis_;
  double blur_ = 0;  // the largest relative rounding error of an axis
};

/// Describes the first ensemble that does not span every dimension; empty if all do.
template <class ViewOfPack>
[[nodiscard, gnu::noinline]] std::string flat_ensemble(const ensemble_layout& layout, std::size_t width,
                                                       const ViewOfPack& view) {
  for (std::size_t ensemble = 0; ensemble < layout.ensembles; ++ensemble) {
    walker_span<> span;
    std::string label;
    for (std::size_t i = 0; i < layout.dimension; ++i) {
      std::vector<double> values(layout.walkers);
      for (std::size_t k = 0, slot = ensemble; k < values.size(); ++k, slot += layout.ensembles)
        values[k] = view(slot / width).position()[i].lane(slot % width);
      if (!span.add(std::move(values)) && label.empty()) label = view(0).label(i);
    }
    if (label.empty()) continue;
    return message("a lower-dimensional subspace, which no move can leave: those of ensemble ", ensemble + 1,
                   span.rank() == 0 ? " are all at one point"
                                    : message(" span ", span.rank(), " of ", layout.dimension,
                                              " dimensions, and have no spread of their own in ", label));
  }
  return {};
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
