#pragma once

#include "workloads/passes/scales.hpp"

namespace tilesim {

/// Returns the format of the activations between matrix operators whose operands have this format.
inline const Format& activation_format(const Format& operands) {
  return operands.is_narrow() ? formats::float16 : operands;
}

/// Gives every operator this precision. Either of its formats may be null.
void ask_for_formats(Graph& graph, const Precision& precision);

/// Rejects a graph whose operators cannot be converted to their `precision`.
void check_convertible(const Graph& graph);

/// Converts each operator to its `precision`. Inputs and constants are converted as they are loaded, and
/// other values by casts. Without observations, scales that were not given stay unknown and act as zero.
void convert_formats(Graph& graph, const Observations& observations, uint64_t seed);

}  // namespace tilesim
