// Provides the helpers with which operators are defined.
#pragma once

#include <cmath>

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

  const Format& format() const { return arithmetic_format(*graph.type_of(op.result()).format); }

  /// The operands are numbered first, and then the parameters.
  ScalarOperand operator[](size_t index) {
    if (index >= op.operands.size()) return op.parameters[index - op.operands.size()];
    const size_t source = std::find(sources.begin(), sources.end(), index) - sources.begin();
    return source < sources.size() ? ScalarOperand(ScalarOperand::Kind::source, source) : read(index);
  }

  ScalarOperand operator()(Function function, std::vector<ScalarOperand> arguments) {
    return apply(function, format(), std::move(arguments));
  }

  ScalarOperand wide(Function function, std::vector<ScalarOperand> arguments) {
    return apply(function, wide_format(format()), std::move(arguments));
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

// The float64 definitions share the next two functions.

/// Returns the maximum. Unlike std::max, it propagates a NaN.
inline double larger(double a, double b) { return std::isnan(a) || std::isnan(b) ? a + b : std::max(a, b); }

/// Computes in a wider type, so that the last bit does not depend on the host's FMA unit.
inline double exponential(double x) { return static_cast<double>(std::exp(static_cast<long double>(x))); }

}  // namespace tilesim
