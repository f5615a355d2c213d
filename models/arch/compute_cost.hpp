// The cycles of one tile's instructions. The tiles charge these functions, and the planner estimates with
// them.
#pragma once

#include <cstdint>

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

/// The pointwise kernel takes one tap over one evenly strided run of positions; the windowed kernel takes the
/// rest.
enum class MatrixKernel { pointwise, windowed };

int64_t matrix_cycles(const TileConfig& tiles, const MatrixMode& mode, MatrixKernel kernel,
                      const MatrixShape& shape, bool accumulate);
int64_t fill_cycles(const TileConfig& tiles, int64_t runs, int64_t run_bytes);
int64_t copy_cycles(const TileConfig& tiles, int64_t runs, int64_t run_bytes);
int64_t cast_cycles(const TileConfig& tiles, const Format& from, const Format& to, int64_t count);

/// `terms` counts a bias too.
int64_t reduce_cycles(const TileConfig& tiles, const Format& from, int64_t outputs, int64_t terms);

/// Null if the matrix unit offers no mode with the instruction's formats and block shape.
const MatrixMode* mode_of(const TileConfig& tiles, const Matrix& matrix);

/// Zero for a sync or a transfer, which the barrier and the exchange time.
int64_t instruction_cycles(const TileConfig& tiles, const Operation& operation);

}  // namespace tilesim
