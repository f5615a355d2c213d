// What the instructions do to a tile's SRAM. They must have passed the verifier.
#pragma once

#include <cstddef>
#include <optional>

#include "isa/instructions.hpp"
#include "isa/numerics/mac.hpp"

namespace tilesim {

/// Syncs and transfers do nothing here: they are not the work of one tile.
void execute(const Operation& operation, std::byte* sram, const MacUnit& mac);

/// The scalar definition, which execute() is tested equal to.
void execute_by_definition(const Matrix& matrix, std::byte* sram, const MacUnit& mac);

/// Null for an instruction without one.
const Log2Scale* scale_of(const Operation& operation);

/// The first value of the instruction's scale that does not fit six bits.
std::optional<int64_t> scale_out_of_range(const Operation& operation, const std::byte* sram);

/// What the hardware makes of any number: its low six bits, signed.
constexpr int low_six_bits(int64_t value) { return static_cast<int>(((value & 63) ^ 32) - 32); }

}  // namespace tilesim
