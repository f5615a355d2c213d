#pragma once

#include <span>
#include <vector>

#include "workloads/graph/graph.hpp"

namespace tilesim {

using Inputs = std::vector<std::span<const double>>;

/// As evaluate(), before the activation, for the operators that go element by element, reduce, or only move
/// elements.
std::vector<double> evaluate_vector_operator(const Graph& graph, const Operator& op, const Inputs& inputs);

std::vector<double> permuted_values(std::span<const double> values, const Shape& shape,
                                    const std::vector<size_t>& order);

}  // namespace tilesim
