#pragma once

#include <cstdint>

#include "isa/program.hpp"

namespace tilesim {

/// A stride of zero lets an operand be far larger than the memory that holds it.
inline constexpr int64_t most_operand_bytes = int64_t{1} << 44;

struct MemoryLimits {
  int64_t tiles = 0;
  int64_t sram_bytes = 0;
  int64_t dram_bytes = 0;
};

/// Checks tile numbers, bounds, alignment and overlap, and throws a DeviceFault that names tile and
/// instruction. Every address is static, so a section that passes can be executed without further checks.
/// Its loops must be unrolled. Returns the SRAM that the section needs for data: one past the highest address
/// it touches.
int64_t verify(const Section& section, const MemoryLimits& limits);

/// Checks that one of the section's `results` stays within the tiles and within an array of this size.
void verify_result(const Section& section, size_t index, const MemoryLimits& limits, int64_t result_bytes);

}  // namespace tilesim
