// The kernels, and what it takes to write one.
#pragma once

#include <mixwell/kernel/at_random.hpp>
#include <mixwell/kernel/elliptical_slice.hpp>
#include <mixwell/kernel/ensemble.hpp>
#include <mixwell/kernel/gibbs.hpp>
#include <mixwell/kernel/hmc.hpp>
#include <mixwell/kernel/in_turn.hpp>
#include <mixwell/kernel/independence.hpp>
#include <mixwell/kernel/mala.hpp>
#include <mixwell/kernel/metropolis.hpp>
#include <mixwell/kernel/metropolis_hastings.hpp>
#include <mixwell/kernel/mover.hpp>
#include <mixwell/kernel/moves.hpp>
#include <mixwell/kernel/nuts.hpp>
#include <mixwell/kernel/random_walk.hpp>
#include <mixwell/kernel/slice.hpp>
#include <mixwell/kernel/tempering.hpp>
