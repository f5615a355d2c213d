#pragma once

#include <map>

#include "isa/program.hpp"
#include "sim/run/run.hpp"

namespace tilesim {

struct Expectation {
  std::string file;
  Tensor values;
};

using Expectations = std::map<ValueId, Expectation>;

/// Compiles the graph, or takes its stored program, and runs it. The options that name the workload, the
/// architecture and their changes have had their effect already. A process can do this once.
Report simulate(Graph graph, const Architecture& arch, const RunOptions& options,
                const Expectations& expectations = {}, std::optional<Program> stored = std::nullopt);

}  // namespace tilesim
