// Opens a store for reading.
#pragma once

#include <filesystem>
#include <memory>

#include <mixwell/io/store/policy.hpp>
#include <mixwell/run/fit.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The fit of the last whole save, also while a run writes the store. It needs no model, and changes nothing.
[[nodiscard]] inline fit<store> load(const std::filesystem::path& path) {
  const auto reader = std::make_shared<const detail::store_reader>(std::filesystem::absolute(path),
                                                                   detail::read_manifest(path));
  return {reader->run().told(), {store::result(reader)}};
}

}  // namespace mixwell::inline MIXWELL_ABI
