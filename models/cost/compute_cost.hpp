// The cycles of one tile's instructions. The tiles charge these functions, and the planner estimates with
// them.
#pragma once

#include <cstdint>

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"
#include "models/cost/vector_cost.hpp"

namespace tilesim {

/// The pointwise kernel takes one tap over one evenly strided run of positions; the windowed kernel takes the
/// rest.
enum class MatrixKernel { pointwise, windowed };

int64_t matrix_cycles(const TileConfig& tiles, const MatrixMode& mode, MatrixKernel kernel,
                      const MatrixShape& shape, bool accumulate);
/// `column_step` is how many inputs of a row lie between one position's first tap and the next one's.
int64_t lane_cycles(const TileConfig& tiles, const MatrixMode& mode, const MatrixShape& shape,
                    const Lanes& lanes, int64_t column_step);

/// Null if the matrix unit offers no mode with the instruction's formats and block shape.
const MatrixMode* mode_of(const TileConfig& tiles, const Matrix& matrix);

/// Zero for a sync or a transfer, which the barrier and the exchange time.
int64_t instruction_cycles(const TileConfig& tiles, const Operation& operation);

}  // namespace tilesim
