// mixwell: Markov chain Monte Carlo with a chain in every SIMD lane.
#pragma once

#include <mixwell/diagnostics.hpp>
#include <mixwell/distribution.hpp>
#include <mixwell/finite.hpp>
#include <mixwell/formula.hpp>
#include <mixwell/integrate.hpp>
#include <mixwell/kernel.hpp>
#include <mixwell/run/sample.hpp>
#include <mixwell/run/sampler.hpp>
#include <mixwell/simd.hpp>
#include <mixwell/target.hpp>
