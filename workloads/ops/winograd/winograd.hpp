// What Winograd's algorithm means for a convolution, on any hardware.
#pragma once

#include "workloads/graph/graph.hpp"
#include "workloads/ops/winograd/cook_toom.hpp"

namespace tilesim {

/// Refuses a convolution that asks for Winograd's algorithm and cannot have it, and settings that it cannot
/// use.
void check_winograd(const Graph& graph, const Operator& conv);
/// Whether the operator asks for Winograd's algorithm, or allows it and is fit for it.
bool may_use_winograd(const Graph& graph, const Operator& op);

WinogradMatrices winograd_matrices(const WinogradAttributes& winograd);
/// Those of the workload, or else the largest with which no transform of any values can overflow.
WinogradScales winograd_scales(const Graph& graph, const Operator& conv);
/// Along the batch, the rows and the columns.
PatchSteps patch_counts(const Graph& graph, const Operator& conv);
/// The useful products, as mac_count() gives them for the direct algorithm.
int64_t winograd_mac_count(const Graph& graph, const Operator& conv);

/// [groups, positions, input channels, output channels], in the kernel's format.
TensorType transformed_filter_type(const Graph& graph, const Operator& conv);
/// A constant, or a cast of one with no scale that is a tensor.
bool is_known_before_the_run(const Graph& graph, ValueId id);
/// Computed in float64, and rounded once.
Tensor transform_filter(const Graph& graph, const Operator& conv, const Tensor& kernel);

}  // namespace tilesim
