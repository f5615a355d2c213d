// This file defines expressions over the vector unit's scalar functions.
#pragma once

#include <algorithm>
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
    const size_t source = std::find(sources.begin(), sources.end(), tensor) - sources.begin();
    if (source == sources.size()) sources.push_back(tensor);
    return {ScalarOperand::Kind::source, source};
  }

  ScalarOperand apply(Function function, const Format& format, std::vector<ScalarOperand> arguments) {
    ops.push_back({function, &format, std::move(arguments)});
    return {ScalarOperand::Kind::op, ops.size() - 1};
  }

  /// Appends the ops of another expression, whose tensor i is arguments[i]. Returns its value.
  ScalarOperand call(const Expression& callee, const std::vector<ScalarOperand>& arguments) {
    const size_t first = ops.size();
    for (const ScalarOp& op : callee.ops) {
      for (ScalarOperand& operand : ops.emplace_back(op).arguments) {
        if (operand.kind == ScalarOperand::Kind::op) {
          operand.index += first;
        } else if (operand.kind == ScalarOperand::Kind::source) {
          operand = arguments[callee.sources[operand.index]];
        }
      }
    }
    return {ScalarOperand::Kind::op, ops.size() - 1};
  }

  bool operator==(const Expression&) const = default;
};

}  // namespace tilesim
