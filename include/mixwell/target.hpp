// Parameters, and the targets made from them or from a state of the user's own.
#pragma once

#include <mixwell/target/check_gradient.hpp>
#include <mixwell/target/cholesky_factor.hpp>
#include <mixwell/target/custom_state.hpp>
#include <mixwell/target/density.hpp>
#include <mixwell/target/derived_target.hpp>
#include <mixwell/target/dot.hpp>
#include <mixwell/target/integer.hpp>
#include <mixwell/target/noisy_density.hpp>
#include <mixwell/target/ordered.hpp>
#include <mixwell/target/parameter.hpp>
#include <mixwell/target/periodic.hpp>
#include <mixwell/target/simplex.hpp>
#include <mixwell/target/start.hpp>
#include <mixwell/target/unknowns.hpp>
