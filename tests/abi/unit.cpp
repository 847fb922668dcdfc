// Defines the function MIXWELL_UNIT. Both compilations name the same sampler type, as two files of a user's
// would.
#include "abi/unit.hpp"

#include <mixwell/kernel/random_walk.hpp>
#include <mixwell/run/sampler.hpp>
#include <mixwell/target/density.hpp>

struct bell {
  auto operator()(auto x) const { return -(x - 3) * (x - 3) / 8; }
};

unit_outcome MIXWELL_UNIT() {  // NOLINT(readability-identifier-naming)
  const mixwell::sampler sampler{mixwell::density(bell{}, mixwell::real("x")), mixwell::random_walk{}};
  const auto row = sampler.run({.draws = 2000, .seed = 1}).row(0);
  return {sampler.run({.draws = 1}).record().vector_width, row.mean, row.mcse_mean, row.sd};
}
