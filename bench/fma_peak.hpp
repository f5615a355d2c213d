#pragma once

#include <cstdint>

namespace tilesim {

/// Runs independent fused multiply-adds on registers, as wide as the kernels' own. Returns how many there
/// were.
int64_t run_fma_chains(int64_t rounds, float factor, float* sink);

}  // namespace tilesim
