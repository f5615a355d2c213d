#pragma once

#include <map>

#include "sim/run/reporter.hpp"
#include "sim/run/run.hpp"
#include "sim/session/session.hpp"

namespace tilesim {

using Expectations = std::map<ValueId, Expectation>;

/// Reads the files of --expect, and adds any warnings to the graph.
Expectations read_expectations(Graph& graph, const Names& arguments);

SessionOptions session_options_of(const RunOptions& options);

/// Loads the session into the machine, runs it once, and gathers the report.
Report simulate(Session& session, Machine& machine, const Architecture& arch, const RunOptions& options,
                const Expectations& expectations = {});

}  // namespace tilesim
