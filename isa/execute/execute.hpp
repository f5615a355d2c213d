// What the instructions do to a tile's SRAM, or on the host to DRAM. They must have passed the verifier.
#pragma once

#include <cstddef>
#include <optional>

#include "isa/instructions.hpp"
#include "isa/numerics/units.hpp"

namespace tilesim {

/// What an instruction depends on beside its operands.
struct Processor {
  const MacUnit* mac = nullptr;      ///< Only a matrix instruction needs it.
  uint64_t random_key = 0;           ///< For stochastic rounding. Each execution should have its own.
  ArithmeticUnits* units = nullptr;  ///< If given, they do its casts and its dot products.
};

/// Syncs, transfers and the array's jobs do nothing here: they are not the work of one processor.
void execute(const Operation& operation, std::byte* sram, const Processor& processor);

/// The scale `offset` bytes into the operand, as it is stored.
int64_t read_scale(const Log2Scale& scale, const std::byte* sram, int64_t offset = 0);

/// False if the instruction alone shows that its scales are in range.
bool needs_scale_check(const Operation& operation);

struct ScaleOutOfRange {
  int64_t value;
  bool checked;
};

std::string to_string(const ScaleOutOfRange& scale);

/// The first of the instruction's scales that does not fit six bits.
std::optional<ScaleOutOfRange> scale_out_of_range(const Operation& operation, const std::byte* sram);

}  // namespace tilesim
