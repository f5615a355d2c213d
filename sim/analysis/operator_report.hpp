#pragma once

#include "models/machine/machine.hpp"
#include "sim/report/report.hpp"

namespace tilesim {

/// Reports an operator from its section's instructions and counters. The instructions show which algorithm
/// ran, even in a stored program.
OperatorReport report_operator(const Graph& graph, const Operator& op, const Section& section,
                               const SectionCounters& counters);

/// `products` counts the MACs of the algorithm that ran.
Performance performance_of(const SectionCounters& counters, int64_t macs, int64_t products);

}  // namespace tilesim
