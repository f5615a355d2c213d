// The cycles of the host CPU: a count of operations on elements, with no pipeline and no cache misses.
#pragma once

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"
#include "models/cost/dram_cost.hpp"

namespace tilesim {

/// In cycles of the accelerators' clock.
int64_t from_host_cycles(const Architecture& arch, double host_cycles);

/// The host does the work while the bytes stream, so the slower of the two counts.
struct HostWork {
  /// The operands are the result and then the sources. Each has its lowest address and its bytes.
  std::vector<std::pair<int64_t, int64_t>> operands;
  int64_t launch_cycles = 0;
  int64_t busy_cycles = 0;
  DramTraffic traffic;  ///< Each byte once, as if a cache held it for as long as it is needed.
};

/// For any of the host's instructions but an array's job.
HostWork host_work(const Architecture& arch, const Operation& operation);

/// With DRAM to itself.
int64_t host_cycles(const Architecture& arch, const Operation& operation);
/// To write a job to the array's registers, start it, and answer its interrupt.
int64_t job_handling_cycles(const Architecture& arch);

}  // namespace tilesim
