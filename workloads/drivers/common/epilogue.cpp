#include "workloads/drivers/common/epilogue.hpp"

#include "workloads/ops/body.hpp"

namespace tilesim {

bool needs_wide_sums(const Operator& op) {
  return op.has(operand_name::bias) || op.has(operand_name::multipliers) ||
         op.has(operand_name::channel_scales);
}

void emit_epilogue(HostEmitter& emitter, const View& sums, const View& result, size_t channel_axis) {
  using enum Function;
  const Operator& op = emitter.op();
  Expression e;
  std::vector<View> tensors{sums};
  ScalarOperand value = e.read(0);
  const auto apply_by_channel = [&](Function function, const View& row) {
    View& view =
        tensors.emplace_back(View{row.format, sums.shape, {row.at.address, Shape(sums.shape.size())}});
    view.at.strides[channel_axis] = row.shape.back() > 1 ? row.at.strides.back() : 0;
    value = e.apply(function, *sums.format, {value, e.read(tensors.size() - 1)});
  };
  if (const auto scales = op.position_of(operand_name::channel_scales)) {
    apply_by_channel(scale, emitter.operand(*scales));
  }
  if (const auto bias = op.position_of(operand_name::bias)) apply_by_channel(add, emitter.operand(*bias));
  if (const auto multipliers = op.position_of(operand_name::multipliers)) {
    for (int64_t row = 0; const Function function : {shift, multiply_high, rounding_shift}) {
      apply_by_channel(function, emitter.operand(*multipliers).sliced(0, row++, 1));
    }
  }
  apply_epilogue(e, value, op.epilogue, *sums.format);
  if (op.epilogue.chain) {
    const ScalarOperand clamped(ScalarOperand::Kind::op, e.ops.size() - 1);
    e.call(op.epilogue.chain->expression, {e.apply(convert, *result.format, {clamped})});
  }
  emitter.map(e, tensors, result);
}

MatrixEpilogue epilogue_instruction(const Graph& graph, const Operator& op, const Format& partials) {
  MatrixEpilogue instruction{.from = &partials,
                             .to = graph.type_of(op.result()).format,
                             .lowest = op.epilogue.clamp.lowest,
                             .highest = op.epilogue.clamp.highest};
  if (op.has(operand_name::bias)) {
    instruction.bias_format = graph.type_of(op.operand(operand_name::bias)).format;
  }
  if (op.epilogue.chain) instruction.ops = op.epilogue.chain->expression.ops;
  if (const std::optional<FusedCast>& cast = op.epilogue.cast) {
    instruction.to = cast->from;
    instruction.cast = {cast->attributes.to, cast->attributes.rounding, cast->attributes.overflow};
  }
  return instruction;
}

}  // namespace tilesim
