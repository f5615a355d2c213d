#include "workloads/drivers/common/epilogue.hpp"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

using enum Function;

double code_of(double bound, const Quantization& quantization) {
  return std::clamp<double>(
      std::round(static_cast<float>(bound) / quantization.scale()) + real(quantization.zero_point), -128,
      127);
}

}  // namespace

void apply_clamp(Expression& e, const ScalarOperand& value, const Epilogue& epilogue, const Format& format) {
  // Storing an int8 saturates, so a quantized value needs no bounds other than the clamp's.
  ScalarOperand clamped = value;
  for (const auto& [function, bound] :
       {std::pair(maximum, epilogue.clamp.lowest), {minimum, epilogue.clamp.highest}}) {
    if (!std::isfinite(bound)) continue;
    clamped = e.apply(function, format,
                      {clamped, epilogue.quantization ? code_of(bound, *epilogue.quantization) : bound});
  }
  if (clamped.kind != ScalarOperand::Kind::op) e.apply(convert, format, {clamped});
}

void apply_epilogue(Expression& e, const ScalarOperand& value, const Epilogue& epilogue,
                    const Format& format) {
  if (!epilogue.quantization) return apply_clamp(e, value, epilogue, format);
  apply_clamp(e, e.apply(add, formats::int32, {value, epilogue.quantization->zero_point}), epilogue,
              formats::int32);
}

bool needs_wide_sums(const Operator& op) {
  return op.has(operand_name::bias) || op.has(operand_name::multipliers) ||
         op.has(operand_name::channel_scales);
}

void emit_epilogue(HostEmitter& emitter, const View& sums, const View& result, size_t channel_axis) {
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
  if (const std::optional<FusedCast>& cast = op.epilogue.cast) {
    instruction.to = cast->from;
    instruction.cast = {cast->attributes.to, cast->attributes.rounding, cast->attributes.overflow};
  }
  return instruction;
}

}  // namespace tilesim
