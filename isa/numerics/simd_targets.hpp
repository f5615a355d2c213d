// Included before any Highway header.
#pragma once

// The kernels keep vectors in arrays and classes, which vectors of run-time length do not allow.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
