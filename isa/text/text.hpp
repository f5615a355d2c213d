// A program as text, an instruction a line.
#pragma once

#include <string>
#include <string_view>

#include "isa/program.hpp"

namespace tilesim {

/// A program's text is this, followed by the text of each section.
std::string header_text(const std::vector<DramTensor>& tensors);
std::string to_text(const Section& section);
std::string code_text(const std::vector<Instruction>& instructions);

/// Throws an InputError with `file` and the line.
Program parse_program(std::string_view text, const std::string& file);

}  // namespace tilesim
