// This file defines the exception flags of IEEE 754, for checking hardware that reports them.
#pragma once

#include <cstdint>

#include "isa/numerics/rounding.hpp"

namespace tilesim {

/// IEEE 754 lets a design judge a result to be tiny before it is rounded, as Arm does, or after, as RISC-V
/// and x86 do.
enum class Tininess { after_rounding, before_rounding };

/// Collects the flags that operations raise. The bits are those of RISC-V's `fflags`.
struct ExceptionFlags {
  static constexpr uint32_t inexact = 1;
  static constexpr uint32_t underflow = 2;
  static constexpr uint32_t overflow = 4;
  static constexpr uint32_t divide_by_zero = 8;
  static constexpr uint32_t invalid = 16;

  Tininess tininess = Tininess::after_rounding;
  uint32_t raised = 0;

  /// Raises `invalid` if the code is a signalling NaN, which only formats with IEEE 754's specials have.
  void note_operand(const Format& format, uint64_t code);
  /// Raises the flags of encode(format, value, mode). A value that an integer format cannot hold is invalid,
  /// and so is an infinity that does not stay one.
  void note_rounding(const Format& format, double value, const CastMode& mode);
};

}  // namespace tilesim
