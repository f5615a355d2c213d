#pragma once

#include <span>
#include <vector>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// The operator in float64 with nothing narrowed: a cast only scales, and quantized tensors are in real
/// units. `inputs` are row-major, one for each of the operator's inputs, and so is each of the results.
Arrays evaluate(const Graph& graph, const Operator& op, const ArrayViews& inputs, int log2_scale);

}  // namespace tilesim
