#include "workloads/drivers/host/vector_operators.hpp"

#include <algorithm>
#include <cmath>
#include "support/arithmetic.hpp"
#include "workloads/drivers/host/formulas.hpp"
#include "workloads/drivers/host/reductions.hpp"
#include "workloads/drivers/host/softmax.hpp"

namespace tilesim {
namespace {

using enum Function;
using formats::float32;
using formats::int32;

constexpr auto number = Formula::number;

void write(HostWriter& writer, const CastAttributes& cast) {
  const View x = writer.operand(0);
  writer.code().run(Cast{x.format, cast.to, element_count(x.shape), x.at.address, writer.result().at.address,
                         cast.rounding, cast.overflow, writer.scale()});
}

/// Both are first brought to one scale, with 20 bits to spare.
Term quantized_sum(Formula& f, const HostWriter& writer, const std::array<Term, 2>& values) {
  constexpr int spare_bits = 20;
  const double common = 2.0 * std::max(writer.quantization_of(0).scale(), writer.quantization_of(1).scale());
  std::vector<Term> terms;
  for (const size_t input : {0, 1}) {
    terms.push_back(rescaled(f, f.apply(shift, int32, {values.at(input), number(spare_bits)}),
                             to_fixed_point(writer.quantization_of(input).scale() / common)));
  }
  return rescaled(f, f.apply(add, int32, terms),
                  to_fixed_point(std::ldexp(common, -spare_bits) / writer.op().quantization.value().scale()));
}

void write(HostWriter& writer, const ArithmeticAttributes& arithmetic) {
  const Operator& op = writer.op();
  const View y = writer.result();
  const std::array operands{writer.operand(0).broadcast(y.shape).typed(),
                            writer.operand(1).broadcast(y.shape).typed()};
  Formula f;
  if (!op.quantization) {
    clamp_to_activation(f,
                        f.apply(arithmetic.multiplies ? multiply : add, *y.format,
                                {f.read(operands[0]), f.read(operands[1])}),
                        op, *y.format);
    return writer.map(f, y);
  }
  const std::array values{centred(f, operands[0], writer.quantization_of(0)),
                          centred(f, operands[1], writer.quantization_of(1))};
  if (arithmetic.multiplies) {
    const float factor =
        writer.quantization_of(0).scale() * writer.quantization_of(1).scale() / op.quantization->scale();
    finish_code(f, rescaled(f, f.apply(multiply, int32, {values[0], values[1]}), to_fixed_point(factor)), op);
  } else {
    finish_code(f, quantized_sum(f, writer, values), op);
  }
  writer.map(f, y);
}

void write(HostWriter& writer, const RecodeAttributes& /*recode*/) {
  const Operator& op = writer.op();
  const Typed x = writer.operand(0).typed();
  const std::optional<Quantization>& from = writer.graph().values[op.inputs.front()].quantization;
  Formula f;
  if (from && op.quantization) {
    // TFLite's activations divide the scales in float32, and its QUANTIZE in float64.
    const double factor = op.activation.clamps() ? from->scale() / op.quantization->scale()
                                                 : double{from->scale()} / op.quantization->scale();
    finish_code(f, rescaled(f, centred(f, x, *from), to_fixed_point(factor)), op);
  } else if (op.quantization) {
    finish_code(
        f, f.apply(round, float32, {f.apply(divide, float32, {f.read(x), number(op.quantization->scale())})}),
        op);
  } else {
    const Term value =
        from ? f.apply(multiply, float32, {centred(f, x, *from), number(from->scale())}) : f.read(x);
    clamp_to_activation(f, value, op, *writer.result().format);
  }
  writer.map(f, writer.result());
}

void write(HostWriter& writer, const PadAttributes& pad) {
  const std::optional<Quantization>& codes = writer.op().quantization;
  writer.pad(writer.operand(0), pad.before, writer.result(),
             codes ? std::round(pad.value / codes->scale()) + real(codes->zero_point) : pad.value);
}

void write(HostWriter& writer, const ConcatAttributes& concat) {
  int64_t begin = 0;
  for (size_t input = 0; input < writer.op().inputs.size(); ++input) {
    const View part = writer.operand(input);
    writer.copy(part, writer.result().sliced(concat.axis, begin, part.shape[concat.axis]));
    begin += part.shape[concat.axis];
  }
}

void write(HostWriter& writer, const ReshapeAttributes& /*reshape*/) {
  const View x = writer.operand(0);
  writer.copy(x, dense_view(writer.result().at.address, *x.format, x.shape));
}

void write(HostWriter& writer, const PoolAttributes& pool) { write_pool(writer, pool); }
void write(HostWriter& writer, const MeanAttributes& mean) { write_mean(writer, mean); }
void write(HostWriter& writer, const SoftmaxAttributes& softmax) { write_softmax(writer, softmax); }
void write(HostWriter& /*writer*/, const auto& /*attributes*/) {
  ensure(false, "the operator is a vector operator");
}

}  // namespace

void write_vector_operator(HostWriter& writer) {
  std::visit([&](const auto& attributes) { write(writer, attributes); }, writer.op().attributes);
}

}  // namespace tilesim
