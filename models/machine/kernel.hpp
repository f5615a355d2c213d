#pragma once

#include <functional>

namespace tilesim {

/// Builds the modules. Refuses if the kernel has others already, the caller's or those of an earlier call: a
/// process elaborates only once.
void elaborate(const std::function<void()>& build);

/// Until nothing is left to happen. Throws CountOverflow before the kernel's time could wrap.
void run_systemc_kernel();

}  // namespace tilesim
