#include "workloads/drivers/array/epilogue.hpp"

#include "workloads/drivers/common/expressions.hpp"

namespace tilesim {

bool needs_wide_sums(const Operator& op) {
  return op.inputs.size() > 2 || op.quantization || !op.channel_scales.empty();
}

bool has_epilogue(const Operator& op) { return needs_wide_sums(op) || op.activation.clamps(); }

void emit_epilogue(HostEmitter& emitter, const View& sums, const View& result, size_t channel_axis) {
  const Operator& op = emitter.op();
  const Format& format = *sums.format;
  ExpressionBuilder f;
  const auto for_each_channel = [&](const View& row) {
    Typed operand{row.format, {row.at.address, Shape(sums.shape.size())}};
    operand.at.strides[channel_axis] = row.shape.back() > 1 ? row.at.strides.back() : 0;
    return f.read(operand);
  };
  ScalarOperand value = f.read(sums.typed());
  if (!op.channel_scales.empty()) {
    value = f.apply(Function::scale, format, {value, for_each_channel(emitter.operand(op.inputs.size()))});
  }
  if (op.inputs.size() > 2) {
    value = f.apply(Function::add, format, {value, for_each_channel(emitter.operand(2))});
  }
  if (op.quantization) {
    const View multipliers = emitter.operand(op.inputs.size());
    int64_t row = 0;
    for (const Function function : {Function::shift, Function::multiply_high, Function::rounding_shift}) {
      value = f.apply(function, format, {value, for_each_channel(multipliers.sliced(0, row++, 1))});
    }
    requantize_code(f, value, op);
  } else {
    clamp_to_activation(f, value, op, format);
  }
  emitter.map(f, result);
}

}  // namespace tilesim
