#pragma once

#include "workloads/graph/graph.hpp"
#include "workloads/reference/matrix_product.hpp"

namespace tilesim {

/// Evaluates the operator in float64 without narrowing: a cast only scales, and quantized tensors are in real
/// units. `inputs` has an array for each of the operator's inputs. Inputs and results are row-major.
Arrays evaluate(const Graph& graph, const Operator& op, const ArrayViews& inputs, int log2_scale,
                Sums sums = Sums::float64);

}  // namespace tilesim
