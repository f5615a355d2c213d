#pragma once

#include "isa/array_steps.hpp"

namespace tilesim {

/// Returns a finished block's results, laid out as their patches are. `operands` has the block's part of each
/// of the stage's operands, likewise. The job's scales must be immediates.
std::vector<std::byte> block_results(const ArrayJob& job, const Block& block, const std::byte* result_bank,
                                     const std::vector<std::vector<std::byte>>& operands);

}  // namespace tilesim
