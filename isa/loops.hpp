// A section is the body of one nest of loops, and each instruction says in which iterations it runs.
#pragma once

#include <cstddef>
#include <vector>

#include "isa/instructions.hpp"

namespace tilesim {

/// Returns the instruction's addresses and its tag, in the order of the text form.
std::vector<Address*> addresses_in(Operation& operation);
std::vector<const Address*> addresses_in(const Operation& operation);

/// An execution is one run of an instruction.
struct Execution {
  size_t index;
  Shape iteration;  ///< The trailing loops that the instruction does not name are left out.
};

bool has_loops(const std::vector<Instruction>& code);

int64_t run_count(const std::vector<Instruction>& code);

/// Lists the runs iteration by iteration, and within an iteration in the order of the code.
std::vector<Execution> execution_order(const std::vector<Instruction>& code);

/// Returns ranges that cover only this iteration.
std::vector<LoopRange> only_in(const Shape& iteration);

/// Returns an instruction for each run, with that run's addresses and only its iteration.
std::vector<Instruction> unrolled(const std::vector<Instruction>& code);

}  // namespace tilesim
