// Defines the norms that take their statistics from each row. They compute in at least float32.
#include <numeric>

#include "support/arithmetic.hpp"
#include "workloads/ops/element.hpp"

namespace tilesim {
namespace {

using enum Function;

/// The variance is summed from centred values, because E[x^2] - E[x]^2 cancels badly when the mean is large.
template <bool centres>
Body norm_body(const Graph& graph, const Operator& op) {
  enum : size_t { x, gamma, beta };
  const Format& wide = wide_format(*graph.type_of(op.result()).format);
  Body body{op.operands.size()};
  const auto mean_of = [&](Expression& e, size_t tensor) {
    return e.apply(divide, wide, {e.read(body.reduce(add, tensor, wide)), row_length(graph, op)});
  };
  Expression row;
  const size_t mean = centres ? body.map(row, mean_of(row, x), wide) : 0;
  const auto centred = [&](Expression& e) {
    return centres ? e.apply(subtract, wide, {e.read(x), e.read(mean)}) : e.read(x);
  };

  Expression square;
  const ScalarOperand distance = centred(square);
  const size_t squares = body.map(square, square.apply(multiply, wide, {distance, distance}), wide);
  Expression root;
  const ScalarOperand variance = root.apply(add, wide, {mean_of(root, squares), op.parameter("epsilon")});
  const size_t inverse =
      body.map(root, root.apply(divide, wide, {1, root.apply(square_root, wide, {variance})}), wide);

  Expression e;
  ScalarOperand y = e.apply(multiply, wide, {centred(e), e.read(inverse)});
  if (op.operands.size() > gamma) y = e.apply(multiply, wide, {y, e.read(gamma)});
  if (op.operands.size() > beta) y = e.apply(add, wide, {y, e.read(beta)});
  body.map(e, y, wide);
  return body;
}

template <bool centres>
std::vector<double> norm_of_row(const Operator& op, const ArrayViews& rows) {
  const double count = real(std::ssize(rows[0]));
  const double mean = centres ? std::accumulate(rows[0].begin(), rows[0].end(), 0.0) / count : 0;
  double squares = 0;
  for (const double x : rows[0]) squares += (x - mean) * (x - mean);
  const double deviation = std::sqrt(squares / count + op.parameter("epsilon"));
  std::vector<double> y(rows[0].size());
  for (size_t index = 0; index < y.size(); ++index) {
    y[index] = (rows[0][index] - mean) / deviation * (rows.size() > 1 ? rows[1][index] : 1) +
               (rows.size() > 2 ? rows[2][index] : 0);
  }
  return y;
}

template <bool centres>
OpDefinition norm(std::string_view name) {
  OpDefinition definition{.name = name,
                          .kind = ReductionAttributes(),
                          .operands = {"x", "scale"},
                          .parameters = {{"epsilon", 1e-5F}},
                          .body = norm_body<centres>,
                          .on_row = norm_of_row<centres>,
                          .typing = Typing::mixed,
                          .optional_operands = centres ? 1 : 0,
                          .has_weights = true};
  if (centres) definition.operands.push_back(operand_name::bias);
  return definition;
}

}  // namespace

// The norms that centre differ only in the rows that their importers give them.
std::vector<OpDefinition> norm_definitions() {
  return {norm<true>("layer_norm"), norm<true>("instance_norm"), norm<true>("group_norm"),
          norm<false>("rms_norm")};
}

}  // namespace tilesim
