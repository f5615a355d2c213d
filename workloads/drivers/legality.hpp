// Decides which operator patterns, number formats and algorithms each unit supports.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/arch/architecture.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

bool has_unit(const Architecture& arch, Unit unit);

/// Tells whether the unit runs the operator in some format. The host runs an attention in its parts.
bool may_run(Unit unit, const OpDefinition& definition);

/// Returns why the unit cannot run the operator, or nothing if it can.
std::optional<std::string> why_unsupported(const Architecture& arch, Unit unit, const Graph& graph,
                                           const Operator& op);

/// Returns a copy of the operator for each algorithm it can use, with the operands that algorithm reads.
std::vector<Operator> variants_of(const Graph& graph, const Operator& op, Unit unit);

}  // namespace tilesim
