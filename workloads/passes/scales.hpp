// The log2 scales that bring a conversion's narrow factors into range.
#pragma once

#include <vector>

#include "workloads/graph/graph.hpp"
#include "workloads/reference/whole_graph.hpp"

namespace tilesim {

inline bool is_converted(const Operator& op) {
  return op.hints.precision.format != nullptr || op.hints.precision.weight_format != nullptr;
}

/// What a factor of a matrix operator is rounded to.
const Format& operand_format(const Graph& graph, const Operator& op, size_t side);

/// MX formats bring their own.
inline bool needs_scale(const Format& format) { return format.is_narrow() && !format.is_microscaled(); }

/// Whether a conversion will have to choose a scale. Each operator's `precision` must be complete.
bool needs_calibration(const Graph& graph);

/// Readers share a converted tensor if their scales are equal. Whether it takes a calibration to know that
/// they are.
bool scales_decide_sharing(const Graph& graph);

/// Refuses the given scales that the operator has no use for.
void check_given_scales(const Graph& graph, const Operator& op);

/// Fills in the scales that the converted matrix operator's `precision` lacks. Without observations they stay
/// unknown. Warns of a factor that no scale within the limits suits.
void choose_scales(Graph& graph, const Observations& observations, uint64_t seed, Operator& op);

}  // namespace tilesim
