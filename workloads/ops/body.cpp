#include "workloads/ops/body.hpp"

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

Body body_of(const Graph& graph, const Operator& op) {
  if (const std::optional<Chain>& chain = op.epilogue.chain) {
    Body body{op.operands.size()};
    body.map(chain->expression, 0, *graph.type_of(op.result()).format);
    return body;
  }
  Body body = op.definition->body(graph, op);
  auto& last = std::get<Body::MapStage>(body.stages.back());
  apply_epilogue(last.expression, last.value, op.epilogue, *last.format);
  return body;
}

}  // namespace tilesim
