#pragma once

namespace tilesim {

/// Call before the first module exists. Keeps SystemC's reports off stdout, and turns its
/// warnings into errors. Throws on a second call: a process elaborates only once.
void claim_systemc_kernel();

/// Until nothing is left to happen. Throws CountOverflow before the kernel's time could wrap.
void run_systemc_kernel();

}  // namespace tilesim
