// Provides the helpers with which operators are defined.
#pragma once

#include <cmath>

#include "isa/numerics/elementary.hpp"
#include "support/arithmetic.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Returns the format that the vector unit computes in. It has no arithmetic in narrow formats.
inline const Format& arithmetic_format(const Format& format) {
  if (!format.is_narrow()) return format;
  return holds_exactly(formats::float16, format) ? formats::float16 : formats::float32;
}

/// Sums and transcendentals are computed in at least float32.
inline const Format& wide_format(const Format& format) {
  return format.bits > 32 ? format : formats::float32;
}

/// An Element builds the expression for one element of an elementwise operator's result.
struct Element : Expression {
  const Graph& graph;
  const Operator& op;

  const Format& own_format() const {
    return *graph.type_of(op.definition->typing == Typing::relation ? op.operands[0] : op.result()).format;
  }
  const Format& format() const { return arithmetic_format(own_format()); }

  /// The operands are numbered first, and then the parameters.
  ScalarOperand operator[](size_t index) {
    return index < op.operands.size() ? read(index) : op.parameters[index - op.operands.size()];
  }

  ScalarOperand operator()(Function function, std::vector<ScalarOperand> arguments) {
    return apply(function, format(), std::move(arguments));
  }

  ScalarOperand wide(Function function, std::vector<ScalarOperand> arguments) {
    return apply(function, wide_format(format()), std::move(arguments));
  }

  /// Applies an operator's only function, so that a narrow result is not first rounded to 16 bits.
  ScalarOperand once(Function function, std::vector<ScalarOperand> arguments) {
    return apply(function, own_format().is_narrow() ? formats::float32 : format(), std::move(arguments));
  }

  /// Returns a truth value, which is `is_true` if the condition holds.
  ScalarOperand truth(const ScalarOperand& condition, bool is_true = true) {
    return apply(Function::select, formats::int8, {condition, is_true, !is_true});
  }
};

/// Returns a function that builds a body with a single map of this expression.
inline auto one_map(ScalarOperand (*expression)(Element& e)) {
  return [expression](const Graph& graph, const Operator& op) {
    Element element{{}, graph, op};
    const ScalarOperand value = expression(element);
    Body body{op.operands.size()};
    body.map(element, value, element.format());
    return body;
  };
}

/// Returns how many elements each row of a reduction has.
inline int64_t row_length(const Graph& graph, const Operator& op) {
  return element_count(permuted(graph.type_of(op.operands.front()).shape, op.as<ReductionAttributes>().axes));
}

/// Returns the maximum for the float64 definitions. Unlike std::max, it propagates a NaN.
inline double larger(double a, double b) { return std::isnan(a) || std::isnan(b) ? a + b : std::max(a, b); }
inline double smaller(double a, double b) { return -larger(-a, -b); }

}  // namespace tilesim
