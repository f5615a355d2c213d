#pragma once

#include <functional>

namespace tilesim {

/// Calls `build` to create the modules. A process elaborates only once, so this throws if the SystemC kernel
/// already has modules, whether the caller's own or those of an earlier call.
void elaborate(const std::function<void()>& build);

/// Runs until no event is pending. Throws CountOverflow before the kernel's time could wrap.
void run_systemc_kernel();

}  // namespace tilesim
