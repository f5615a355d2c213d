// The instruction set. docs/instruction-set.md describes its meaning and its text form.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <variant>
#include <vector>

#include "isa/convolve.hpp"
#include "isa/numerics/expression.hpp"
#include "isa/numerics/rounding.hpp"
#include "isa/strided.hpp"
#include "isa/transfer.hpp"
#include "support/arithmetic.hpp"
#include "support/dispatch.hpp"

namespace tilesim {

/// Ascending, without repeats.
using TileSet = std::vector<TileId>;

TileSet all_tiles(int64_t count);

/// Waits for the instruction's other tiles, then opens an exchange for the movements that follow directly.
struct Sync {};

struct Transfer {
  enum class Route { between_tiles, from_dram, to_dram };

  Route route = Route::between_tiles;
  TransferDescriptor descriptor;
  bool is_control =
      false;  ///< Carries scalars that steer the run, and so is performed in a timing-only run too.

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
  Address source;
  Address destination;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;
  Log2Scale scale;
  BlockLayout blocks;  ///< Only to an MX format.
};

/// A cast of each result on its way to the destination.
struct FinalCast {
  const Format* to = nullptr;  ///< Null if there is none.
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;
  Log2Scale scale;
};

/// Adds `depth` terms in order and then the bias, in float32, clamps the sum, and rounds it once.
struct MatrixEpilogue {
  const Format* from = nullptr;
  const Format* to = nullptr;
  int64_t depth = 1;
  Shape shape;
  Strided source;  ///< Its first stride is from term to term.
  Strided destination;
  const Format* bias_format = nullptr;  ///< Null without a bias.
  Strided bias;
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  FinalCast cast;

  const Format& stored_format() const { return cast.to != nullptr ? *cast.to : *to; }
};

/// Evaluates the steps at each point of `shape`, and stores the last.
struct Map {
  Shape shape;
  std::vector<Typed> sources;
  std::vector<ScalarOp> ops;
  Typed destination;

  /// Null for a number, which is of whatever format its step has.
  const Format* format_of(const ScalarOperand& term) const {
    if (term.kind == ScalarOperand::Kind::number) return nullptr;
    return term.kind == ScalarOperand::Kind::source ? sources[term.index].format : ops[term.index].format;
  }
};

/// Returns the map that evaluates the expression on these tensors.
inline Map map_of(const Expression& expression, const std::vector<Typed>& tensors, const Typed& destination,
                  const Shape& shape) {
  Map map{shape, {}, expression.ops, destination};
  for (const size_t tensor : expression.sources) map.sources.push_back(tensors[tensor]);
  return map;
}

/// Joins the terms at each point of `shape` in row-major order, with a function of two arguments, in the
/// destination's format.
struct Reduce {
  Function function = Function::add;
  bool running = false;  ///< Stores the result after every term, not only after the last.
  Shape shape;
  Shape terms;
  Typed source;  ///< Strided over `shape`, then over `terms`, as a running fold's destination is.
  Typed destination;

  Shape source_shape() const { return concatenated(shape, terms); }
  Shape destination_shape() const { return running ? source_shape() : shape; }
};

/// Reads a table at places that depend on data. No key reaches outside the table.
struct Lookup {
  /// Counts the entries of an ascending table that are below the key, as int32. Otherwise the key is an
  /// index, and its entry is copied.
  bool search = false;
  int64_t entries = 1;
  Shape shape;
  Typed keys;
  Typed table;  ///< Its first stride is from entry to entry.
  Strided destination;

  const Format& result_format() const { return search ? formats::int32 : *table.format; }
};

/// Turns a square patch X at each point of `shape` into M X M^T, as Winograd's algorithm needs: first down
/// the columns, then along the rows. Each product and each sum is rounded to `arithmetic`; terms whose
/// coefficient is zero are left out.
struct Transform {
  const Format* arithmetic = nullptr;
  int64_t outputs = 1;  ///< The rows of M.
  int64_t inputs = 1;
  std::vector<double> coefficients;  ///< M, row by row.
  Shape shape;
  Typed source;  ///< Strided over the patch's rows and columns and then over `shape`, as the destination is.
  Typed destination;
  Shape source_scales;       ///< A log2 scale for each entry of X, or none.
  Shape destination_scales;  ///< Likewise for the result.
  bool checked = true;
  int64_t headroom = 0;  ///< The arithmetic works on values that are smaller by this power of two.
  Typed bias;            ///< Without a format there is none.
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

  int64_t m() const { return batch * rows * columns; }
  int64_t taps() const { return kernel_rows * kernel_columns; }
};

/// A weight block for groups of few channels: it holds several groups side by side, and several taps of a
/// kernel row.
struct Lanes {
  int64_t groups = 0;  ///< Zero for an ordinary block.
  int64_t taps = 1;

  bool are_used() const { return groups > 0; }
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
  Lanes lanes;

  int64_t in_channels() const { return shape.in_blocks * block_inputs; }
  int64_t out_channels() const { return shape.out_blocks * block_outputs; }
  int64_t issued_macs() const {
    return checked_product(std::array{round_up(shape.groups, std::max<int64_t>(lanes.groups, 1)), shape.m(),
                                      shape.kernel_rows, round_up(shape.kernel_columns, lanes.taps),
                                      in_channels(), out_channels()});
  }
};

using Operation = std::variant<Sync, Transfer, Fill, Copy, Cast, MatrixEpilogue, Map, Reduce, Lookup,
                               Transform, Matrix, Convolve, ArrayJob>;

/// The instructions that both the tiles and the host have.
template <class T>
concept VectorInstruction = OneOf<T, Fill, Copy, Cast, MatrixEpilogue, Map, Reduce, Lookup, Transform>;

enum class Runner { tiles, host, either };

inline Runner runner_of(const Operation& operation) {
  return dispatch(
      operation, [](const OneOf<Sync, Transfer, Matrix> auto&) { return Runner::tiles; },
      [](const OneOf<Convolve, ArrayJob> auto&) { return Runner::host; },
      [](const VectorInstruction auto&) { return Runner::either; });
}

/// Null for any other instruction than the two that only the host has.
inline const Convolve* convolution_in(const Operation& operation) {
  const auto* job = std::get_if<ArrayJob>(&operation);
  return job != nullptr ? &job->work : std::get_if<Convolve>(&operation);
}

/// Returns null for an instruction without a log2 scale.
inline const Log2Scale* scale_of(const Operation& operation) {
  using Scale = const Log2Scale*;
  return dispatch(
      operation, [](const OneOf<Cast, Matrix, Convolve> auto& scaled) { return &scaled.scale; },
      [](const MatrixEpilogue& epilogue) { return &epilogue.cast.scale; },
      [](const ArrayJob& job) { return &job.work.scale; },
      [](const OneOf<Sync, Transfer, Fill, Copy, Map, Reduce, Lookup, Transform> auto&) { return Scale(); });
}

struct Instruction {
  Operation operation;
  TileSet tiles;  ///< They all run it, at the same addresses. A transfer names its tiles itself, and the
                  ///< host's instructions have none.
  int line = 0;   ///< In the program's file, if it has one.
};

}  // namespace tilesim
