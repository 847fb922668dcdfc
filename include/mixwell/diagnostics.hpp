// The diagnostic policies, and the estimators over stored draws.
#pragma once

#include <mixwell/diagnostics/autocorrelation.hpp>
#include <mixwell/diagnostics/batch_means.hpp>
#include <mixwell/diagnostics/covariance.hpp>
#include <mixwell/diagnostics/draw_range.hpp>
#include <mixwell/diagnostics/each_chain.hpp>
#include <mixwell/diagnostics/ess.hpp>
#include <mixwell/diagnostics/expectation.hpp>
#include <mixwell/diagnostics/histogram.hpp>
#include <mixwell/diagnostics/history.hpp>
#include <mixwell/diagnostics/jackknife.hpp>
#include <mixwell/diagnostics/moments.hpp>
#include <mixwell/diagnostics/quantiles.hpp>
#include <mixwell/diagnostics/stored/estimators.hpp>
#include <mixwell/diagnostics/trace.hpp>
