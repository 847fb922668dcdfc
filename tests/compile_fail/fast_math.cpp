// expect: compile without -ffast-math
#define __FAST_MATH__ 1  // as the flag does
#include <mixwell/core/error.hpp>
