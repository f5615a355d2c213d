// The host CPU's cycles follow from a count of operations on elements, with no pipeline and no cache misses.
#pragma once

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"
#include "models/cost/dram_cost.hpp"

namespace tilesim {

/// Converts cycles of the host's clock to cycles of the accelerators' clock.
int64_t from_host_cycles(const Architecture& arch, double host_cycles);

/// The host computes while the bytes stream, so the slower of the two sets the time.
struct HostWork {
  /// Each entry is a source's lowest address and its bytes.
  std::vector<std::pair<int64_t, int64_t>> sources;
  int64_t result_address = 0;
  int64_t launch_cycles = 0;
  int64_t busy_cycles = 0;
  DramTraffic traffic;  ///< Each byte counts once, as if a cache held it for as long as it is needed.
};

/// Accepts any host instruction except an ArrayJob.
HostWork host_work(const Architecture& arch, const Operation& operation);

/// Returns the instruction's cycles without contention for DRAM.
int64_t host_cycles(const Architecture& arch, const Operation& operation);
/// Returns the host's cycles to write a job to the array's registers, start it, and handle its interrupt.
int64_t job_handling_cycles(const Architecture& arch, const ArrayJob& job);

}  // namespace tilesim
