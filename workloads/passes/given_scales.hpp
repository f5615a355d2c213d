#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Makes each contraction multiply the codes of the operands that a model has dequantized for it, with the
/// model's scales and zero points as further operands.
void adopt_given_scales(Graph& graph);

}  // namespace tilesim
