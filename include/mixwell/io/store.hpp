// A run that outlives its process: `store`, `load` and `stop_on_signal`. See docs/long-runs.md.
#pragma once

#include <mixwell/io/store/load.hpp>
#include <mixwell/io/store/policy.hpp>
#include <mixwell/io/store/stop_on_signal.hpp>
