#include "workloads/drivers/common/reductions.hpp"

#include <algorithm>
#include <bit>

#include "workloads/drivers/common/expressions.hpp"

namespace tilesim {
namespace {

using enum Function;

using formats::int32;

/// TFLite folds the division into the multiplier.
FixedPoint over_count(FixedPoint factor, int64_t count) {
  const int bits = std::min(
      {static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) - 1, 32, 31 + factor.exponent});
  return {(factor.multiplier << bits) / count, factor.exponent - bits};
}

}  // namespace

void emit_reduction(VectorEmitter& emitter, const Reducer& reduce, const View& x, const View& y) {
  const Operator& op = emitter.op();
  if (!std::get<ReductionAttributes>(op.attributes).averages) {
    ExpressionBuilder same;
    same.apply(convert, *y.format, {same.read(reduce(maximum, x, *y.format).typed())});
    return emitter.map(same, y);
  }
  const Format& format = op.quantization ? int32 : sum_format(*y.format);
  const int64_t count =
      emitter.graph().type_of(op.inputs.front()).elements() / emitter.graph().type_of(op.result).elements();
  ExpressionBuilder f;
  const ScalarOperand sum = f.read(reduce(add, x, format).typed());
  if (op.quantization) {
    const Quantization& input = emitter.quantization_of(0);
    const FixedPoint factor =
        over_count(to_fixed_point(double{input.scale()} / op.quantization->scale()), count);
    requantize_code(
        f, rescaled(f, f.apply(subtract, int32, {sum, number(real(input.zero_point * count))}), factor), op);
  } else {
    f.apply(divide, format, {sum, number(real(count))});
  }
  emitter.map(f, y);
}

}  // namespace tilesim
