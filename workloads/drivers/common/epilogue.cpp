#include "workloads/drivers/common/epilogue.hpp"

#include "workloads/ops/body.hpp"

namespace tilesim {

bool needs_wide_sums(const Operator& op) {
  return op.has(operand_name::bias) || op.has(operand_name::multipliers) ||
         op.has(operand_name::channel_scales);
}

Expression epilogue_expression(const Operator& op, const Format& sums, const Format& result) {
  using enum Function;
  Expression e;
  ScalarOperand value = e.read(0);
  size_t tensors = 1;
  const auto apply = [&](Function function) { value = e.apply(function, sums, {value, e.read(tensors++)}); };
  if (op.has(operand_name::channel_scales)) apply(scale);
  if (op.has(operand_name::bias)) apply(add);
  if (op.has(operand_name::multipliers)) {
    for (const Function function : {shift, multiply_high, rounding_shift}) apply(function);
  }
  apply_epilogue(e, value, op.epilogue, sums);
  if (op.epilogue.chain) {
    const ScalarOperand clamped(ScalarOperand::Kind::op, e.ops.size() - 1);
    std::vector sources{e.apply(convert, result, {clamped})};
    if (op.has(operand_name::residual)) {
      sources.insert(op.epilogue.chain->starts_with_residual ? sources.begin() : sources.end(),
                     e.read(tensors));
    }
    e.call(op.epilogue.chain->expression, sources);
  }
  return e;
}

void emit_epilogue(HostEmitter& emitter, const View& sums, const View& result, size_t channel_axis) {
  const Operator& op = emitter.op();
  std::vector<View> tensors{sums};
  for (const std::string_view name :
       {operand_name::channel_scales, operand_name::bias, operand_name::multipliers}) {
    if (!op.has(name)) continue;
    const View all = emitter.operand(op.position_of(name).value());
    for (int64_t row = 0; row < (name == operand_name::multipliers ? multiplier_rows : 1); ++row) {
      View& view = tensors.emplace_back(
          View{all.format, sums.shape, {all.sliced(0, row, 1).at.address, Shape(sums.shape.size())}});
      view.at.strides[channel_axis] = all.shape.back() > 1 ? all.at.strides.back() : 0;
    }
  }
  if (const std::optional<size_t> position = op.position_of(operand_name::residual)) {
    const View dense = emitter.operand(*position);
    View& view =
        tensors.emplace_back(View{dense.format, result.shape, {dense.at.address, result.at.strides}});
    for (int64_t& stride : view.at.strides) stride = stride / result.format->bytes() * dense.format->bytes();
  }
  emitter.map(epilogue_expression(op, *sums.format, *result.format), tensors, result);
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
