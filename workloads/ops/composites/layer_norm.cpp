// Defines layer normalization as ONNX does. The statistics and the result are computed in at least float32.

#include <numeric>

#include "workloads/ops/element.hpp"

namespace tilesim {
namespace {

using enum Function;

/// The variance is summed from centred values, because E[x^2] - E[x]^2 cancels badly when the mean is large.
Body layer_norm_body(const Graph& graph, const Operator& op) {
  enum : size_t { x, gamma, beta };
  const Format& wide = wide_format(*graph.type_of(op.result()).format);
  const int64_t count = row_length(graph, op);
  Body body{op.operands.size()};

  Expression row;
  const size_t mean =
      body.map(row, row.apply(divide, wide, {row.read(body.reduce(add, x, wide)), count}), wide);

  Expression square;
  const ScalarOperand distance = square.apply(subtract, wide, {square.read(x), square.read(mean)});
  const size_t squares = body.map(square, square.apply(multiply, wide, {distance, distance}), wide);

  Expression root;
  const ScalarOperand variance =
      root.apply(divide, wide, {root.read(body.reduce(add, squares, wide)), count});
  const size_t deviation = body.map(
      root, root.apply(square_root, wide, {root.apply(add, wide, {variance, op.parameter("epsilon")})}),
      wide);

  Expression e;
  ScalarOperand y = e.apply(subtract, wide, {e.read(x), e.read(mean)});
  y = e.apply(multiply, wide, {e.apply(divide, wide, {y, e.read(deviation)}), e.read(gamma)});
  if (op.has(operand_name::bias)) y = e.apply(add, wide, {y, e.read(beta)});
  body.map(e, y, wide);
  return body;
}

std::vector<double> layer_norm_of_row(const Operator& op, const ArrayViews& rows) {
  const double count = real(std::ssize(rows[0]));
  const double mean = std::accumulate(rows[0].begin(), rows[0].end(), 0.0) / count;
  double squares = 0;
  for (const double x : rows[0]) squares += (x - mean) * (x - mean);
  const double deviation = std::sqrt(squares / count + op.parameter("epsilon"));
  std::vector<double> y(rows[0].size());
  for (size_t index = 0; index < y.size(); ++index) {
    y[index] = (rows[0][index] - mean) / deviation * rows[1][index] + (rows.size() > 2 ? rows[2][index] : 0);
  }
  return y;
}

}  // namespace

OpDefinition layer_norm_definition() {
  return {.name = "layer_norm",
          .kind = ReductionAttributes(),
          .operands = {"x", "scale", operand_name::bias},
          .parameters = {{"epsilon", 1e-5F}},
          .body = layer_norm_body,
          .on_row = layer_norm_of_row,
          .optional_operands = 1,
          .has_weights = true};
}

}  // namespace tilesim
