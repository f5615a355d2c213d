#pragma once

#include <map>

#include "isa/program.hpp"
#include "sim/run/run.hpp"
#include "sim/session/session.hpp"

namespace tilesim {

struct Expectation {
  std::string file;
  Tensor values;
};

using Expectations = std::map<ValueId, Expectation>;

/// Runs the session once on a new machine, and gathers the report. A process can do this once.
Report simulate(Session& session, const Architecture& arch, const RunOptions& options,
                const Expectations& expectations = {});

}  // namespace tilesim
