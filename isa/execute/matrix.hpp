#pragma once

#include "isa/execute/execute.hpp"
#include "isa/numerics/units.hpp"

namespace tilesim {

/// Decodes the operands once, and runs the MAC unit's SIMD kernel over them.
void execute_matrix(const Matrix& matrix, std::byte* sram, const MacUnit& mac);

/// The definition, which that is tested equal to: each output is a dot product for the units.
void execute_by_definition(const Matrix& matrix, std::byte* sram, const MacUnit& mac, ArithmeticUnits& units);

/// Where the scale changes from one block of input channels to the next, each is a dot product of its own.
inline int64_t in_blocks_at_one_scale(const Matrix& matrix) {
  return matrix.scale.in_memory && matrix.scale.in_memory->strides[2] != 0 ? 1 : matrix.shape.in_blocks;
}

}  // namespace tilesim
