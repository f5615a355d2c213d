#pragma once

#include <vector>

#include "isa/numerics/histogram.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Evaluating the unconverted graph gathers these statistics for one operand of a matrix operator.
struct Observed {
  double largest = 0;
  MagnitudeHistogram histogram;  ///< The histogram is filled only if the rule needs more than `largest`.
  /// The result of an operator that asks for smoothing has the largest magnitude in each channel of its
  /// input.
  std::vector<double> of_input_channels;
};

/// Each value has an entry. The list is empty if nothing was evaluated.
using Observations = std::vector<Observed>;

/// Raises each entry of `largest` to the finite magnitudes at its index along the axis.
void raise_largest_along(size_t axis, const Shape& shape, std::span<const double> values,
                         std::vector<double>& largest);

/// Evaluates the graph in float64 without narrowing, and returns its first output.
std::vector<double> evaluate_graph(const Graph& graph, uint64_t seed);

/// Evaluates the graph in the same way, and adds the operands of its matrix operators to the observations.
void observe_operands(const Graph& graph, uint64_t seed, Observations& observations);

}  // namespace tilesim
