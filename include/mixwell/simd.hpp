// Lanes, their math functions, and their place in Eigen.
#pragma once

#include <mixwell/simd/basic_math.hpp>
#include <mixwell/simd/cholesky.hpp>
#include <mixwell/simd/eigen.hpp>
#include <mixwell/simd/exp_log.hpp>
#include <mixwell/simd/lanes.hpp>
#include <mixwell/simd/replay.hpp>
#include <mixwell/simd/special_math.hpp>
