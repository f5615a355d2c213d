// Chooses the log2 scales that bring operands into the range of the narrow format they are converted to.
#pragma once

#include "workloads/graph/graph.hpp"
#include "workloads/reference/whole_graph.hpp"

namespace tilesim {

inline bool is_converted(const Operator& op) {
  return op.hints.precision.format != nullptr || op.hints.precision.weight_format != nullptr ||
         (op.is<FusedAttributes>() &&
          (op.hints.precision.attention_format != nullptr || op.hints.precision.kv_format != nullptr));
}

/// Returns the operand that `weight_format` is for, which is a constant.
std::optional<size_t> weights_side(const Graph& graph, const Operator& op);

/// Returns the format that a matrix operator's input (side 0) or weights (side 1) are rounded to.
const Format& operand_format(const Graph& graph, const Operator& op, size_t side);

/// A scaled format needs no log2 scale, because each block has a scale of its own.
inline bool needs_scale(const Format& format) { return format.is_narrow() && !format.is_scaled(); }

/// Returns whether a conversion will have to choose a scale. Each operator's `precision` must be complete.
bool needs_calibration(const Graph& graph);

/// Readers share a converted tensor if their scales are equal. Returns whether a calibration is needed to
/// find out which readers' scales are equal.
bool scales_decide_sharing(const Graph& graph);

/// Rejects scales that the user gave and the operator cannot use.
void check_given_scales(const Graph& graph, const Operator& op);

/// Fills in the scales that a converted matrix operator's `precision` lacks. Without observations they stay
/// unknown. Warns if no scale within the limits brings an operand into range.
void choose_scales(Graph& graph, const Observations& observations, uint64_t seed, Operator& op);

}  // namespace tilesim
