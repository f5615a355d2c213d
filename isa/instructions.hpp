// The instruction set. docs/instruction-set.md describes its meaning and its text form.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "isa/movement.hpp"
#include "isa/numerics/rounding.hpp"
#include "isa/strided.hpp"

namespace tilesim {

/// Ascending, without repeats.
using TileSet = std::vector<TileId>;

TileSet all_tiles(int64_t count);

/// A run-time operand: an immediate, or int32 values in SRAM.
struct Log2Scale {
  int64_t immediate = 0;
  std::optional<Strided> in_memory;
  bool checked = true;  ///< Out of range faults; unchecked, the low six bits count.
};

/// Waits for the instruction's other tiles, then opens an exchange for the movements that follow directly.
struct Sync {};

struct Transfer {
  enum class Route { between_tiles, from_dram, to_dram };

  Route route = Route::between_tiles;
  Movement movement;
  bool live = false;  ///< Carries scalars that steer the run, and so is performed in a timing-only run too.

  bool is_in_dram(Side side) const {
    return route == (side == Side::source ? Route::from_dram : Route::to_dram);
  }
};

/// Writes zeros.
struct Fill {
  int64_t element_bytes = 1;
  Shape shape;
  Strided destination;
};

struct Copy {
  int64_t element_bytes = 1;
  Shape shape;
  Strided source;
  Strided destination;
};

/// Converts `count` contiguous elements.
struct Cast {
  const Format* from = nullptr;
  const Format* to = nullptr;
  int64_t count = 0;
  int64_t source = 0;
  int64_t destination = 0;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;
  Log2Scale scale;
};

/// Adds `depth` terms in order and then the bias, in float32, and rounds the sum once.
struct Reduce {
  const Format* from = nullptr;
  const Format* to = nullptr;
  int64_t depth = 1;
  Shape shape;
  Strided source;  ///< Its first stride is from term to term.
  Strided destination;
  const Format* bias_format = nullptr;  ///< Null without a bias.
  Strided bias;
};

/// The loop counts of a matrix instruction.
struct MatrixShape {
  int64_t groups = 1;
  int64_t batch = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t kernel_rows = 1;
  int64_t kernel_columns = 1;
  int64_t in_blocks = 1;
  int64_t out_blocks = 1;

  int64_t positions() const { return batch * rows * columns; }
  int64_t taps() const { return kernel_rows * kernel_columns; }
};

/// Streams every position through every weight block: input blocks outermost, then kernel rows, then columns.
/// The strides are listed with each operand's shape below; channels are contiguous.
struct Matrix {
  const Format* input_format = nullptr;
  const Format* weight_format = nullptr;
  const Format* partials_format = nullptr;
  int64_t block_inputs = 1;
  int64_t block_outputs = 1;
  MatrixShape shape;
  Strided input;            ///< group, batch, row, column, kernel row, kernel column
  Strided weights;          ///< group, output channel, kernel row, kernel column
  Strided partials;         ///< group, batch, row, column
  Log2Scale scale;          ///< group, output channel, input block
  bool accumulate = false;  ///< Otherwise the partials start from zero.

  int64_t in_channels() const { return shape.in_blocks * block_inputs; }
  int64_t out_channels() const { return shape.out_blocks * block_outputs; }
  int64_t issued_macs() const {
    return shape.groups * shape.positions() * shape.taps() * in_channels() * out_channels();
  }
};

using Operation = std::variant<Sync, Transfer, Fill, Copy, Cast, Reduce, Matrix>;

struct Instruction {
  Operation operation;
  TileSet tiles;  ///< They all run it, at the same addresses. A transfer names its tiles itself.
  int line = 0;   ///< In the program's file, if it has one.
};

}  // namespace tilesim
