// Drivers emit maps and casts for the host. These functions move them into the array's output stage.
#pragma once

#include <span>

#include "isa/instructions.hpp"

namespace tilesim {

/// Returns a job without products that does what the instruction does, if the stage can.
std::optional<ArrayJob> stage_job(const Operation& operation);

/// Returns the job with the first instruction of `rest` in its stage. Returns nothing unless the stage can do
/// it, and it reads each of the job's results once, which nothing else needs.
std::optional<ArrayJob> with_next(const ArrayJob& job, std::span<const Instruction> rest);

}  // namespace tilesim
