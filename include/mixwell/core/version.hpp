// The release that these headers belong to.
#pragma once

#include <string_view>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// CMake and Conan read the version from this line.
inline constexpr std::string_view version = "0.1.0";

}  // namespace mixwell::inline MIXWELL_ABI
