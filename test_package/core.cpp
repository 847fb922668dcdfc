// Needs only Eigen and xsimd.
#include "normal.hpp"

int main() {
  const mixwell::sampler sampler{normal_target(), mixwell::random_walk{}};
  return judge(sampler.run({.seed = 1}));
}
