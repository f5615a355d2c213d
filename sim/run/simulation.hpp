#pragma once

#include <map>

#include "sim/run/run.hpp"
#include "sim/session/session.hpp"

namespace tilesim {

struct Expectation {
  std::string file;
  Tensor values;
};

using Expectations = std::map<ValueId, Expectation>;

/// Loads the session into the machine, runs it once, and gathers the report.
Report simulate(Session& session, Machine& machine, const Architecture& arch, const RunOptions& options,
                const Expectations& expectations = {});

}  // namespace tilesim
