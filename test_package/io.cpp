// Samples into a store, and judges what it reads back.
#include <filesystem>

#include <mixwell/io.hpp>

#include "normal.hpp"

int main() {
  const std::filesystem::path path = "normal.zarr";
  std::filesystem::remove_all(path);
  const mixwell::sampler sampler{normal_target(), mixwell::random_walk{}, mixwell::store{path}};
  static_cast<void>(sampler.run({.draws = 2000, .seed = 1}));
  return judge(mixwell::load(path));
}
