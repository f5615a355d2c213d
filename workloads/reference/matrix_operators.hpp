#pragma once

#include "workloads/reference/vector_operators.hpp"

namespace tilesim {

/// As evaluate(), before the scale, the bias and the activation.
std::vector<double> evaluate_matrix_operator(const Graph& graph, const Operator& op, const Inputs& inputs);

}  // namespace tilesim
