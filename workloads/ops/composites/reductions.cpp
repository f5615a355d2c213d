// Defines the operators that take the mean and the maximum of each row.

#include <bit>
#include <numeric>

#include "workloads/ops/quantization.hpp"

namespace tilesim {
namespace {

using enum Function;
using formats::int32;

constexpr auto one_per_row = ReductionAttributes::Result::keeps_axes;

/// Folds the division by `count` into the multiplier, as TFLite does.
FixedPoint over_count(FixedPoint factor, int64_t count) {
  const int bits = std::min(
      {static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) - 1, 32, 31 + factor.exponent});
  return {(factor.multiplier << bits) / count, factor.exponent - bits};
}

Body mean_body(const Graph& graph, const Operator& op) {
  const std::optional<Quantization>& to = op.epilogue.quantization;
  const Format& format = to ? int32 : wide_format(*graph.type_of(op.result()).format);
  const int64_t count = row_length(graph, op);
  Body body{1};
  Expression e;
  ScalarOperand value = e.read(body.reduce(add, 0, format));
  if (to) {
    const Quantization& from = quantization_of(graph, op, 0);
    value = rescaled(e, e.apply(subtract, int32, {value, from.zero_point * count}),
                     over_count(to_fixed_point(double{from.scale()} / to->scale()), count));
  } else {
    value = e.apply(divide, format, {value, count});
  }
  body.map(e, value, format);
  return body;
}

Body maximum_body(const Graph& graph, const Operator& op) {
  const Format& format = *graph.type_of(op.result()).format;
  Body body{1};
  Expression e;
  const ScalarOperand largest = e.read(body.reduce(maximum, 0, format));
  body.map(e, largest, format);
  return body;
}

}  // namespace

OpDefinition mean_definition() {
  return {.name = "mean",
          .kind = ReductionAttributes{one_per_row},
          .operands = {"x"},
          .body = mean_body,
          .on_row =
              [](const Operator&, const ArrayViews& rows) {
                return std::vector{std::accumulate(rows[0].begin(), rows[0].end(), 0.0) /
                                   real(std::ssize(rows[0]))};
              },
          .of_empty_row = std::numeric_limits<double>::quiet_NaN()};
}

OpDefinition reduce_max_definition() {
  constexpr double lowest = -std::numeric_limits<double>::infinity();
  return {.name = "reduce_max",
          .kind = ReductionAttributes{one_per_row},
          .operands = {"x"},
          .body = maximum_body,
          .on_row =
              [](const Operator&, const ArrayViews& rows) {
                return std::vector{std::accumulate(rows[0].begin(), rows[0].end(), lowest, larger)};
              },
          .of_empty_row = lowest};
}

}  // namespace tilesim
