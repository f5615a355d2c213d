// This file reads and writes a program as text, with one instruction on each line.
#pragma once

#include <string>
#include <string_view>

#include "isa/program.hpp"

namespace tilesim {

/// A program's text is this header, followed by the text of each section.
std::string header_text(const std::vector<DramTensor>& tensors);
std::string to_text(const Section& section);
std::string code_text(const std::vector<Instruction>& instructions);

/// Throws an InputError that names `file` and the line if the text is not valid.
Program parse_program(std::string_view text, const std::string& file);

}  // namespace tilesim
