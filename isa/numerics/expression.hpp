// This file defines expressions over the vector unit's scalar functions.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "isa/numerics/functions.hpp"

namespace tilesim {

/// A scalar op takes an element of a source, the result of an earlier op, or a number.
struct ScalarOperand {
  enum class Kind { source, op, number };

  Kind kind = Kind::number;
  size_t index = 0;
  double number = 0;

  template <class Number>
  requires std::is_arithmetic_v<Number> ScalarOperand(Number value) : number(static_cast<double>(value)) {}
  ScalarOperand(Kind from, size_t position) : kind(from), index(position) {}
  bool operator==(const ScalarOperand&) const = default;
};

/// A scalar op converts its arguments to `format`, applies the function, and rounds to `format`.
struct ScalarOp {
  Function function = Function::convert;
  const Format* format = nullptr;
  std::vector<ScalarOperand> arguments;

  bool operator==(const ScalarOp&) const = default;
};

/// An expression computes one element. Its value is that of its last op.
struct Expression {
  /// Each source is an index into a list of tensors, which whoever evaluates the expression supplies.
  std::vector<size_t> sources;
  std::vector<ScalarOp> ops;

  ScalarOperand read(size_t tensor) {
    sources.push_back(tensor);
    return {ScalarOperand::Kind::source, sources.size() - 1};
  }

  ScalarOperand apply(Function function, const Format& format, std::vector<ScalarOperand> arguments) {
    ops.push_back({function, &format, std::move(arguments)});
    return {ScalarOperand::Kind::op, ops.size() - 1};
  }
};

}  // namespace tilesim
