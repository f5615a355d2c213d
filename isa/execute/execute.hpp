// This file executes verified instructions on a tile's SRAM, or for the host on DRAM.
#pragma once

#include <cstddef>
#include <optional>

#include "isa/instructions.hpp"
#include "isa/numerics/units.hpp"

namespace tilesim {

/// Holds what an instruction depends on besides its operands.
struct Processor {
  const MacUnit* mac = nullptr;      ///< Only a matrix instruction needs the MAC unit.
  uint64_t random_key = 0;           ///< Stochastic rounding uses the key. Each execution needs its own.
  ArithmeticUnits* units = nullptr;  ///< If not null, these units do the casts and the dot products.
};

/// Syncs, transfers and the array's jobs do nothing here: they are not the work of one processor.
void execute(const Operation& operation, std::byte* sram, const Processor& processor);

void execute_block_cast(const BlockCast& cast, std::byte* memory, const Processor& processor);
/// Does the same as convert(), with the processor's units and its random key.
void cast_codes(const Processor& processor, const Format& from, const std::byte* source, const Format& to,
                std::byte* destination, int64_t count, CastMode mode);

/// Returns the immediate, or the value `offset` bytes into the scale operand, without cutting it to six bits.
int64_t read_scale(const Log2Scale& scale, const std::byte* sram, int64_t offset = 0);

/// Returns false if the instruction alone shows that its scales are in range.
bool needs_scale_check(const Operation& operation);

struct ScaleOutOfRange {
  int64_t value;
  bool checked;
};

std::string to_string(const ScaleOutOfRange& scale);

/// Returns the first of the instruction's scales that does not fit in six bits.
std::optional<ScaleOutOfRange> scale_out_of_range(const Operation& operation, const std::byte* sram);

}  // namespace tilesim
