// Decides which operator patterns and number formats each unit supports.
#pragma once

#include <optional>
#include <string>

#include "models/arch/architecture.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

bool has_unit(const Architecture& arch, Unit unit);

/// Returns why the unit cannot run the operator, or nothing if it can.
std::optional<std::string> why_unsupported(const Architecture& arch, Unit unit, const Graph& graph,
                                           const Operator& op);

}  // namespace tilesim
