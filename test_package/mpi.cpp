// Samples over however many ranks it is started on. Without a launcher that is one.
#include <mixwell/mpi.hpp>

#include "normal.hpp"

int main() {
  const mixwell::sampler sampler{normal_target(), mixwell::random_walk{}};
  return judge(sampler.run({.seed = 1}, mixwell::mpi{}));
}
