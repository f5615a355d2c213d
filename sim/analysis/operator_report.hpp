#pragma once

#include "models/machine/machine.hpp"
#include "sim/report/report.hpp"

namespace tilesim {

/// What the section's instructions and counters tell. They say which algorithm ran, for a stored program too.
OperatorReport report_operator(const Graph& graph, const Operator& op, const Section& section,
                               const SectionCounters& counters);

}  // namespace tilesim
