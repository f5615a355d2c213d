// Defines Winograd's algorithm for a convolution, independently of the hardware.
#pragma once

#include "workloads/graph/graph.hpp"
#include "workloads/ops/winograd/cook_toom.hpp"

namespace tilesim {

/// Throws if the convolution asks for Winograd's algorithm but cannot use it, or has inapplicable settings.
void check_winograd(const Graph& graph, const Operator& conv);
/// Returns whether the operator asks for or allows Winograd's algorithm, and meets its requirements.
bool may_use_winograd(const Graph& graph, const Operator& op);

WinogradMatrices winograd_matrices(const WinogradAttributes& winograd);
/// Returns the workload's log2 scales, or else the largest with which no transform can overflow.
WinogradScales winograd_scales(const Graph& graph, const Operator& conv);
/// Returns the number of patches along the batch, the rows and the columns.
PatchSteps patch_counts(const Graph& graph, const Operator& conv);
/// Returns the number of useful MACs, as mac_count() does for the direct algorithm.
int64_t winograd_mac_count(const Graph& graph, const Operator& conv);

/// The type has the kernel's format and the shape [groups, positions, input channels, output channels].
TensorType transformed_filter_type(const Graph& graph, const Operator& conv);
/// Returns whether the value is a constant, or a cast of a constant whose scale is not a tensor.
bool is_known_before_the_run(const Graph& graph, ValueId id);
/// Computes the transformed filter in float64, and rounds it once.
Tensor transform_filter(const Graph& graph, const Operator& conv, const Tensor& kernel);

}  // namespace tilesim
