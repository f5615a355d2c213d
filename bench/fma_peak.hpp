#pragma once

#include <cstdint>

namespace tilesim {

/// Runs independent fused multiply-adds on registers, at the same vector width as the host kernels. Returns
/// the number of scalar multiply-adds.
int64_t run_fma_chains(int64_t rounds, float factor, float* sink);

}  // namespace tilesim
