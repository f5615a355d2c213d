// These functions write and read the parts of a case file that holds one instruction and its operands.
#pragma once

#include <cstddef>
#include <string>

#include "isa/program.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// Returns the instruction as a quoted line of a program.
std::string instruction_text(Section::Kind kind, const Operation& operation);
/// Reads such a line, and verifies it. The message for another number of instructions says `expected`.
Operation read_instruction(Section::Kind kind, const Yaml& line, std::string_view expected);

/// Returns the bytes as quoted hexadecimal digits.
std::string bytes_text(const ByteRange& range, const std::byte* memory);
void read_bytes(const Yaml& hex, const ByteRange& range, std::byte* memory);

/// Returns the size of a memory that has all the operands.
int64_t bytes_touched(const Operation& operation);

}  // namespace tilesim
