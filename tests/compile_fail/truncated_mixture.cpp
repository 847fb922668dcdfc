// expect: for a mixture, truncate its components
#include <mixwell/distribution.hpp>

namespace mw = mixwell;

const auto cut = mw::truncated(mw::mixture(1, mw::normal(0, 1), 1, mw::cauchy(0, 1)), 0, 1);
