#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// For each value, its largest finite magnitude.
using Magnitudes = std::vector<double>;

/// What lies between matrix operators whose operands have this format.
inline const Format& activation_format(const Format& operands) {
  return operands.bits < 16 ? formats::float16 : operands;
}

/// Whether a conversion will have to choose a scale. Each operator's `precision` must be complete.
bool needs_calibration(const Graph& graph);

/// Gives every operator these formats. Either may be null.
void ask_for_formats(Graph& graph, const Format* format, const Format* weight_format);

/// Converts each operator to its `precision`. Inputs and constants are converted as they are loaded, and all
/// else by casts. Without magnitudes, the scales that are not given stay unknown, and act as zero.
void convert_formats(Graph& graph, const Magnitudes& magnitudes);

}  // namespace tilesim
