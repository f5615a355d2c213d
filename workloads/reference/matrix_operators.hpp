#pragma once

#include "workloads/reference/vector_operators.hpp"

namespace tilesim {

/// As evaluate(), before the scale, the bias and the activation.
std::vector<double> evaluate_contraction(const Graph& graph, const Operator& op, const ArrayViews& inputs);

}  // namespace tilesim
