#pragma once

#include <optional>

#include "isa/strided.hpp"

namespace tilesim {

/// An operand with its format.
struct Typed {
  const Format* format = nullptr;
  Strided at;
};

/// A run-time operand: an immediate, or int32 values in memory.
struct Log2Scale {
  /// In a kernel, the immediate may be left for the operator that the kernel is bound to.
  enum class Argument { none, of_operator, of_cast };
  int64_t immediate = 0;
  std::optional<Strided> in_memory;
  bool checked = true;  ///< Out of range faults; unchecked, the low six bits count.
  Argument argument = Argument::none;
};

}  // namespace tilesim
