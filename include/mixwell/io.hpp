// Runs on disk. This part of mixwell needs nlohmann-json: link mixwell::io.
#pragma once

#include <mixwell/io/csv.hpp>
#include <mixwell/io/report.hpp>
#include <mixwell/io/store.hpp>
