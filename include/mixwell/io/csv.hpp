// Tables and draws as text. See docs/files-and-plots.md.
#pragma once

#include <mixwell/io/csv/export.hpp>
#include <mixwell/io/csv/read_draws.hpp>
#include <mixwell/io/table.hpp>
