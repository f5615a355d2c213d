// int8 tensors with a scale and a zero point, as TFLite's reference kernels of TensorFlow 2.19 compute with
// them.
#pragma once

#include "workloads/ops/element.hpp"

namespace tilesim {

/// It stands for multiplier * 2^(exponent - 31). The multiplier is in [2^30, 2^31), or zero.
struct FixedPoint {
  int64_t multiplier = 0;
  int exponent = 0;
};

FixedPoint to_fixed_point(double factor);

/// Scales an int32 as TFLite does: a shift up, a rounded high product, and a rounded shift down.
ScalarOperand rescaled(Expression& e, const ScalarOperand& value, const FixedPoint& factor);

inline const Quantization& quantization_of(const Graph& graph, const Operator& op, size_t operand) {
  return graph.values[op.operands[operand]].quantization.value();
}

// These give a quantized result without its zero point, which the epilogue adds.
ScalarOperand quantized_sum(Element& e);
ScalarOperand quantized_product(Element& e);
/// Keeps the real value. The operand and the result may each be quantized or not.
ScalarOperand requantized(Element& e);

/// Refuses operands whose quantization TFLite's kernels do not take.
void check_quantization(const Graph& graph, const Operator& op);

/// Returns the operand `multipliers` of a quantized contraction.
Tensor multipliers_of(const Graph& graph, const Operator& op);

}  // namespace tilesim
