// Exact analysis of Markov chains with finitely many states.
#pragma once

#include <mixwell/finite/chain.hpp>
#include <mixwell/finite/metropolis_hastings.hpp>
