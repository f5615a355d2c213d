#pragma once

#include <cstddef>
#include <vector>

#include "isa/instructions.hpp"

namespace tilesim {

// These three compute in doubles, which hold any value but an int64 beyond 2^53.
void execute_map(const Map& map, std::byte* memory);
void execute_reduce(const Reduce& reduce, std::byte* memory);
void execute_lookup(const Lookup& lookup, std::byte* memory);

/// Replaces each code with the value of the ops, whose only source it is.
void apply_ops(const std::vector<ScalarOp>& ops, const Format& format, std::span<std::byte> codes);

void execute_transform(const Transform& transform, std::byte* memory);

/// Returns the operand's codes, packed in row-major order.
std::vector<std::byte> read_codes(const Typed& operand, const Shape& shape, const std::byte* memory);
void write_codes(const std::vector<std::byte>& codes, const Typed& operand, const Shape& shape,
                 std::byte* memory);

}  // namespace tilesim
