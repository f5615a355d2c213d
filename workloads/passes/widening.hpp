#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Keeps the operators in float32 that a conversion to 16 bits or fewer would ruin: those that make and apply
/// a mask with a huge negative constant, those that turn positions into angles, and the parts of a norm.
void keep_in_float32(Graph& graph);

}  // namespace tilesim
