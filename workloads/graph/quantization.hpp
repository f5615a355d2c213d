// int8 tensors with a scale and a zero point, as TFLite's reference kernels of TensorFlow 2.19 compute with
// them.
#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// What the tensor stands for, if it holds this value.
std::vector<double> real_values(const Value& value, const Tensor& tensor);
/// To the nearest codes, with ties away from zero. The value must have one scale.
Tensor from_real_values(const Value& value, std::span<const double> values);

/// multiplier * 2^(exponent - 31), with the multiplier in [2^30, 2^31) or zero.
struct FixedPoint {
  int64_t multiplier = 0;
  int exponent = 0;
};

FixedPoint to_fixed_point(double factor);

/// Refuses operands whose quantization TFLite's kernels do not take.
void check_quantization(const Graph& graph, const Operator& op);

/// Gives each matrix operator that is quantized, or has a scale for each channel, its `multipliers`.
void add_multipliers(Graph& graph);

}  // namespace tilesim
