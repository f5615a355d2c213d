#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"
#include "models/cost/timeline.hpp"
#include "models/machine/counters.hpp"
#include "models/rtl/cosim.hpp"

namespace tilesim {

/// DRAM, the host, and the accelerators that the architecture has, as SystemC modules. A process can build
/// only one.
class Machine {
 public:
  Machine(const Architecture& arch, bool timing_only, const CosimOptions& cosim = {});
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  bool is_timing_only() const { return timing_only_; }

  /// Zeroed. What it held is lost.
  void resize_dram(int64_t bytes);
  std::span<std::byte> dram();

  /// The sections from here on are a new run of a program, whose stochastic rounding draws by this key. The
  /// memories keep their contents.
  void restart(uint64_t random_key);

  /// Verifies the section and runs it to its end. After an Error the machine is of no more use.
  SectionCounters run(const Section& section);

  /// Reads a result of the section that ran last, as a debugger would: in no time.
  void read_result(const Section& section, size_t index, std::span<std::byte> result);

  /// The SRAM that the sections so far need on the fullest tile: data, code and the runtime's share.
  int64_t peak_tile_bytes() const;

  /// For the sections from here on. It must outlive them.
  void record_to(Timeline* timeline);

  /// The SRAM that code has taken so far, on each tile.
  std::vector<int64_t> code_bytes() const;

  /// So far. None unless a part of the machine is RTL.
  std::optional<CosimCounts> cosim_counts() const;

 private:
  class Parts;
  bool timing_only_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tilesim
