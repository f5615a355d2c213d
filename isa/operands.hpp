#pragma once

#include <optional>

#include "isa/strided.hpp"

namespace tilesim {

/// Pairs a strided operand with its number format.
struct Typed {
  const Format* format = nullptr;
  Strided at;
};

/// A log2 scale is a run-time operand: either an immediate, or int32 values in memory.
struct Log2Scale {
  /// A kernel may leave the immediate open. Binding it fills in the operator's scale or the final cast's.
  enum class Argument { none, of_operator, of_cast };
  int64_t immediate = 0;
  std::optional<Strided> in_memory;
  bool checked = true;  ///< If true, a scale out of range faults. Otherwise its low six bits are used.
  Argument argument = Argument::none;
};

}  // namespace tilesim
