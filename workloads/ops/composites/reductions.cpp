// Defines the operators that reduce each row to one element, and the running sum.

#include <bit>
#include <functional>
#include <numeric>

#include "workloads/ops/quantization.hpp"
#include "workloads/ops/table.hpp"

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

/// An extreme is exact in any format. Floats are summed and multiplied in at least float32.
template <Function function, bool running = false>
Body folding_body(const Graph& graph, const Operator& op) {
  const Format& own = *graph.type_of(op.result()).format;
  const Format& format =
      function == maximum || function == minimum || !own.is_float() ? own : wide_format(own);
  Body body{1};
  Expression e;
  const ScalarOperand folded = e.read(body.reduce(function, 0, format, running));
  body.map(e, folded, format);
  return body;
}

Body magnitude_body(const Graph& graph, const Operator& op) {
  const Format& own = *graph.type_of(op.operands[0]).format;
  const Format& format = own.is_float() ? arithmetic_format(own) : formats::float32;
  Body body{1};
  Expression magnitude;
  const size_t magnitudes = body.map(magnitude, magnitude.apply(abs, format, {magnitude.read(0)}), format);
  Expression e;
  const ScalarOperand largest = e.read(body.reduce(maximum, magnitudes, format));
  body.map(e, largest, format);
  return body;
}

Body length_body(const Graph& graph, const Operator& op) {
  const Format& wide = wide_format(*graph.type_of(op.result()).format);
  Body body{1};
  Expression square;
  const size_t squares =
      body.map(square, square.apply(multiply, wide, {square.read(0), square.read(0)}), wide);
  Expression e;
  body.map(e, e.apply(square_root, wide, {e.read(body.reduce(add, squares, wide))}), wide);
  return body;
}

/// The second operand numbers the elements of a row. A NaN counts as the extreme.
template <Function extreme>
Body position_body(const Graph& graph, const Operator& op) {
  const Format& format = arithmetic_format(*graph.type_of(op.operands[0]).format);
  const bool takes_last = op.parameter("select_last_index") != 0;
  Body body{2};
  Expression match;
  const ScalarOperand x = match.read(0);
  const ScalarOperand is_extreme =
      match.apply(equal, format, {x, match.read(body.reduce(extreme, 0, format))});
  const ScalarOperand counts =
      match.apply(select, format, {match.apply(equal, format, {x, x}), is_extreme, 1});
  const size_t positions = body.map(
      match, match.apply(select, int32, {counts, match.read(1), takes_last ? -1 : row_length(graph, op)}),
      int32);
  Expression e;
  const ScalarOperand chosen = e.read(body.reduce(takes_last ? maximum : minimum, positions, int32));
  body.map(e, chosen, int32);
  return body;
}

template <class Better>
std::vector<double> position_in_row(const Operator& op, const ArrayViews& rows) {
  const auto beats = [](double a, double b) { return Better()(a, b) || (std::isnan(a) && !std::isnan(b)); };
  const bool takes_last = op.parameter("select_last_index") != 0;
  size_t best = 0;
  for (size_t index = 1; index < rows[0].size(); ++index) {
    if (takes_last ? !beats(rows[0][best], rows[0][index]) : beats(rows[0][index], rows[0][best])) {
      best = index;
    }
  }
  return {static_cast<double>(best)};
}

double sum_of(std::span<const double> row) { return std::accumulate(row.begin(), row.end(), 0.0); }
double mean_of(std::span<const double> row) { return sum_of(row) / real(std::ssize(row)); }
double product_of_row(std::span<const double> row) {
  return std::accumulate(row.begin(), row.end(), 1.0, std::multiplies());
}
double length_of(std::span<const double> row) {
  return std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
}
double largest_of(std::span<const double> row) {
  return std::accumulate(row.begin(), row.end(), -std::numeric_limits<double>::infinity(), larger);
}
double smallest_of(std::span<const double> row) {
  return std::accumulate(row.begin(), row.end(), std::numeric_limits<double>::infinity(), smaller);
}

double largest_magnitude_of(std::span<const double> row) {
  return row.empty() ? 0 : larger(largest_of(row), -smallest_of(row));
}

template <double (*of_row)(std::span<const double>)>
OpDefinition to_one(std::string_view name, Body (*body)(const Graph&, const Operator&), Integers integers) {
  return {.name = name,
          .kind = ReductionAttributes{one_per_row},
          .operands = {"x"},
          .body = body,
          .on_row = [](const Operator&, const ArrayViews& rows) { return std::vector{of_row(rows[0])}; },
          .integers = integers,
          .of_empty_row = of_row({})};
}

template <Function extreme, class Better>
OpDefinition to_position(std::string_view name) {
  return {.name = name,
          .kind = ReductionAttributes{one_per_row},
          .operands = {"x", "positions"},
          .parameters = {{"select_last_index"}},
          .body = position_body<extreme>,
          .on_row = position_in_row<Better>,
          .typing = Typing::position,
          .integers = Integers::kept};
}

std::vector<double> running_sums(const Operator& /*op*/, const ArrayViews& rows) {
  std::vector<double> sums(rows[0].size());
  std::partial_sum(rows[0].begin(), rows[0].end(), sums.begin());
  return sums;
}

}  // namespace

const OpDefinition& largest_magnitude_definition() {
  static const OpDefinition& definition =
      *new OpDefinition(to_one<largest_magnitude_of>("largest_magnitude", magnitude_body, Integers::kept));
  return definition;
}

std::vector<OpDefinition> reduction_definitions() {
  return {to_one<mean_of>("mean", mean_body, Integers::refused),
          to_one<sum_of>("reduce_sum", folding_body<add>, Integers::computed),
          to_one<product_of_row>("reduce_prod", folding_body<multiply>, Integers::computed),
          to_one<largest_of>("reduce_max", folding_body<maximum>, Integers::kept),
          to_one<smallest_of>("reduce_min", folding_body<minimum>, Integers::kept),
          to_one<length_of>("reduce_l2", length_body, Integers::refused),
          to_position<maximum, std::greater<>>("arg_max"),
          to_position<minimum, std::less<>>("arg_min"),
          {.name = "cum_sum",
           .kind = ReductionAttributes(),
           .operands = {"x"},
           .body = folding_body<add, true>,
           .on_row = running_sums,
           .integers = Integers::computed}};
}

}  // namespace tilesim
