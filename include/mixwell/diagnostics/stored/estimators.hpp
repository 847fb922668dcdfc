// Every estimator over stored draws.
#pragma once

#include <mixwell/diagnostics/stored/batches.hpp>
#include <mixwell/diagnostics/stored/correlogram.hpp>
#include <mixwell/diagnostics/stored/ess.hpp>
#include <mixwell/diagnostics/stored/highest_density.hpp>
#include <mixwell/diagnostics/stored/initial_sequence.hpp>
#include <mixwell/diagnostics/stored/mcse.hpp>
#include <mixwell/diagnostics/stored/multivariate_ess.hpp>
#include <mixwell/diagnostics/stored/quantile.hpp>
#include <mixwell/diagnostics/stored/rhat.hpp>
#include <mixwell/diagnostics/stored/statistics.hpp>
