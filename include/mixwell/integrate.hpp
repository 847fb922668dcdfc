// Direct Monte Carlo, from independent draws; annealing from the prior; leave-one-out cross-validation.
#pragma once

#include <mixwell/integrate/annealing.hpp>
#include <mixwell/integrate/importance.hpp>
#include <mixwell/integrate/leave_one_out.hpp>
#include <mixwell/integrate/monte_carlo.hpp>
#include <mixwell/integrate/rejection.hpp>
