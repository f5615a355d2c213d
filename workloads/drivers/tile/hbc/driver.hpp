#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Plans histogram binning calibration. Every operand must already have a layout.
Outcome plan_hbc(const PlanRequest& request);

/// The host runs the same program as a single tile would, on DRAM.
void emit_hbc_on_host(const Graph& graph, const Operator& op, KernelBuilder& kernel);

}  // namespace tilesim
