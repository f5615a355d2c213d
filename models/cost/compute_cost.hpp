// These functions give the cycles of one tile's instructions. The tiles charge them, and the planner
// estimates with them.
#pragma once

#include <cstdint>

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"
#include "models/cost/vector_cost.hpp"

namespace tilesim {

/// The pointwise kernel handles one tap over one evenly strided run of positions. The windowed kernel handles
/// every other case.
enum class MatrixKernel { pointwise, windowed };

/// The unit loads so many bits for each input and each weight, with their share of the scales.
struct OperandBits {
  double input;
  double weight;
};

/// Without `bits`, the operands are as wide as the mode's first format.
int64_t matrix_cycles(const TileConfig& tiles, const MatrixMode& mode, MatrixKernel kernel,
                      const MatrixShape& shape, bool accumulate, std::optional<OperandBits> bits = {});
// The next two take an instruction's formats and encodings, as if it had this shape.
OperandBits operand_bits(const Matrix& matrix, const MatrixShape& shape);
/// Returns the vector unit's cycles for widening operands, and for scales that the mode has no hardware for.
int64_t encoding_cycles(const TileConfig& tiles, const MatrixMode& mode, const Matrix& matrix,
                        const MatrixShape& shape);
/// `column_step` is the distance, in inputs of a row, between the first taps of two consecutive positions.
int64_t lane_cycles(const TileConfig& tiles, const MatrixMode& mode, const MatrixShape& shape,
                    const Lanes& lanes, int64_t column_step);

/// Returns the cycles in which the matrix unit loads weights or streams positions. The instruction must not
/// be one of the lane kernel.
int64_t matrix_hardware_cycles(const TileConfig& tiles, const Matrix& matrix);

/// These are the other cycles of a matrix instruction: before its first pass, and for all its passes.
struct SoftwareCycles {
  int64_t launch;
  int64_t passes;
};

SoftwareCycles matrix_software_cycles(const TileConfig& tiles, const Matrix& matrix);

/// Returns null if the matrix unit supports no mode with the instruction's formats and block shape.
const MatrixMode* mode_of(const TileConfig& tiles, const Matrix& matrix);

/// Returns zero for a sync, a transfer or a wait, because other engines charge for those.
int64_t instruction_cycles(const TileConfig& tiles, const Operation& operation);

}  // namespace tilesim
