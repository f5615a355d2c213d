// What histogram binning calibration demands of its inputs.
#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Checks the types of the inputs, settles the number of bins and the form of the segments, and returns the
/// type of the prediction.
TensorType infer_hbc(const Graph& graph, Operator& op);

/// Refuses boundaries that do not ascend, and segments that are negative or reach past their values.
void check_hbc_values(const Graph& graph, const Operator& op, uint64_t seed);

}  // namespace tilesim
