#pragma once

#include "workloads/kernels/builder.hpp"

namespace tilesim {

/// Plans histogram binning calibration. Every operand must be placed.
Outcome plan_hbc(const PlanRequest& request);

/// The same program as for one tile, on DRAM.
CodeBuilder emit_hbc_for_host(const Graph& graph, const Operator& op, const Bindings& bindings);

}  // namespace tilesim
