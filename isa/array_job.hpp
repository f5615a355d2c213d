// This file defines the array's job: a convolution in blocks, and what the output stage does to its sums.
#pragma once

#include <optional>
#include <vector>

#include "isa/convolve.hpp"
#include "isa/numerics/expression.hpp"
#include "isa/numerics/rounding.hpp"

namespace tilesim {

/// Casts each result on its way to the destination.
struct FinalCast {
  const Format* to = nullptr;  ///< A null format means that there is no cast.
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;
  Log2Scale scale;

  bool operator==(const FinalCast&) const = default;
};

/// Gives the size of the block that the array computes in one step. K is always the innermost loop, so that
/// partial sums never leave the array's buffer.
struct Blocking {
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  bool n_outermost = false;
  int64_t groups = 1;  ///< So many groups lie side by side in the array's columns.

  bool operator==(const Blocking&) const = default;
};

inline constexpr size_t most_stage_operands = 8;
inline constexpr size_t most_stage_ops = 64;

/// The output stage does what a map and a cast would do to each sum, before it is stored.
struct OutputStage {
  /// A sum is scaled and rounded to this format, and is then the first source. Without one the array rests,
  /// and the operands are the only sources.
  const Format* sums = nullptr;
  std::vector<Typed> operands;     ///< They have the axes of the result.
  std::vector<ScalarOp> ops;       ///< Without any, the value is that of the first source.
  const Format* format = nullptr;  ///< The value is rounded to this, which is the result's unless it is cast.
  FinalCast cast;

  bool operator==(const OutputStage&) const = default;
};

/// A job's tensors have these numbers. The stage's operands follow the last.
enum class ArrayOperand : size_t { input, filter, result };
inline constexpr std::array array_operands{ArrayOperand::input, ArrayOperand::filter, ArrayOperand::result};
inline ArrayOperand stage_operand(size_t index) { return ArrayOperand{array_operands.size() + index}; }

/// The host writes a job to the array's registers, starts the array, and waits for it.
struct ArrayJob {
  Convolve work;
  Blocking blocking;
  std::optional<OutputStage> stage;
  int64_t buffered = 0;  ///< Bit n says that tensor n lies in the activation buffer, and not in DRAM.

  bool multiplies() const { return !stage || stage->sums != nullptr; }
  size_t stage_operand_count() const { return stage ? stage->operands.size() : 0; }
  bool is_buffered(ArrayOperand operand) const { return (buffered >> static_cast<size_t>(operand) & 1) != 0; }
  /// Returns the format in which the sums leave the array.
  const Format& rounded_sums_format() const {
    return *(stage && multiplies() ? stage->sums : work.result.format);
  }
  /// Returns the numbers of the tensors that the job reads or writes, in the order in which the DMA takes
  /// them.
  std::vector<ArrayOperand> tensors() const;
  const Typed& tensor(ArrayOperand operand) const;
  Typed& tensor(ArrayOperand operand) { return const_cast<Typed&>(std::as_const(*this).tensor(operand)); }

  bool operator==(const ArrayJob&) const = default;
};

}  // namespace tilesim
