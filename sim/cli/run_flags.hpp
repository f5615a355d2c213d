// The flags of every command that simulates a workload.
#pragma once

#include "sim/cli/arguments.hpp"
#include "sim/run.hpp"

namespace tilesim {

std::vector<Flag> with_run_flags(std::vector<Flag> before, const std::vector<Flag>& after);
/// With the workload, which is the first operand, and the first --arch.
RunOptions read_run_flags(const Arguments& arguments);
/// Zero for all cores.
int read_threads(const Arguments& arguments);

}  // namespace tilesim
