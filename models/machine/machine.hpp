#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"
#include "models/arch/breakdown.hpp"

namespace tilesim {

struct SectionCounters {
  int64_t cycles = 0;
  Breakdown breakdown;  ///< Along the critical path, so it sums to `cycles`.
  int64_t issued_macs = 0;
  double cycles_at_peak = 0;  ///< What the issued MACs would take with every tile at its peak rate.
  int64_t computing_tiles = 0;
  std::optional<int64_t> wrapped_scale;  ///< An unchecked log2 scale that was out of range.
  int64_t confined = 0;                  ///< Values that `confine` steps moved.
};

/// Tiles, barrier, exchange, host link and DRAM, as SystemC modules. A process can build only one.
class Machine {
 public:
  Machine(const Architecture& arch, int64_t dram_bytes, bool timing_only);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  std::span<std::byte> dram();

  /// Verifies the section and runs it to its end. After a DeviceFault or DoesNotFit the machine is of no more
  /// use.
  SectionCounters run(const Section& section);

  /// Reads a result of the section that ran last, as a debugger would: in no time.
  void read_result(const Section& section, size_t index, std::span<std::byte> result);

  /// The SRAM that the sections so far need on the fullest tile: data, code and the runtime's share.
  int64_t peak_tile_bytes() const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tilesim
