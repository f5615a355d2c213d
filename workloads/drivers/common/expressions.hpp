// Parts that the formulas of several operators share.
#pragma once

#include "workloads/graph/quantization.hpp"
#include "workloads/kernels/builder.hpp"

namespace tilesim {

/// Scales an int32 as TFLite does: a shift up, a rounded high product, and a rounded shift down.
ScalarOperand rescaled(ExpressionBuilder& f, const ScalarOperand& value, const FixedPoint& factor);

/// Takes the zero point off a code.
ScalarOperand centred(ExpressionBuilder& f, const Typed& codes, const Quantization& quantization);

/// The vector unit has no arithmetic in narrow formats.
inline const Format& arithmetic_format(const Format& format) {
  if (!format.is_narrow()) return format;
  return holds_exactly(formats::float16, format) ? formats::float16 : formats::float32;
}
inline const Format& sum_format(const Format& format) { return format.bits > 32 ? format : formats::float32; }

/// Ends a formula with the operator's activation. For a quantized result the value is a code.
void clamp_to_activation(ExpressionBuilder& f, const ScalarOperand& value, const Operator& op,
                         const Format& format);
/// As that, after adding the result's zero point.
void requantize_code(ExpressionBuilder& f, const ScalarOperand& centred_value, const Operator& op);

}  // namespace tilesim
