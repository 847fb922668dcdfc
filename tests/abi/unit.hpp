// One program from two compilations of unit.cpp: with no -march flag, and with this machine's.
#pragma once

#include <cstddef>

struct unit_outcome {
  std::size_t register_width;
  double mean, standard_error, sd;
};

/// Each samples normal(3, 2).
unit_outcome narrow_unit();
unit_outcome wide_unit();
