#pragma once

#include "isa/execute.hpp"

namespace tilesim {

/// Decodes the operands once, and runs the MAC unit's SIMD kernel over them.
void execute_matrix(const Matrix& matrix, std::byte* sram, const MacUnit& mac);

/// The scale `offset` bytes into the operand, as it is stored.
int64_t read_scale(const Log2Scale& scale, const std::byte* sram, int64_t offset = 0);

}  // namespace tilesim
