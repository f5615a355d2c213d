#pragma once

#include "workloads/reference/vector_operators.hpp"

namespace tilesim {

/// Evaluates a contraction as evaluate() does, but without its bias and its epilogue.
std::vector<double> evaluate_contraction(const Graph& graph, const Operator& op, const ArrayViews& inputs);

}  // namespace tilesim
