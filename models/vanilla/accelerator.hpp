#pragma once

#include <systemc>

#include "models/vanilla/array_module.hpp"
#include "models/vanilla/sequencer.hpp"

namespace tilesim {

/// Puts the sequencer into tilesim's own machine: behind the host's registers, and in front of DRAM.
class Accelerator : public ArrayModule, private MemoryBus {
 public:
  Accelerator(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only);

  DramPort& dram() override { return dram_; }

 private:
  void advance() override;

  bool may_wait() const override { return false; }
  Answer send(std::span<const DramAccess> accesses, int64_t cycle) override;
  void access_buffer(std::span<const DramAccess> accesses) override;

  const Architecture& arch_;
  bool timing_only_;
  DramPort dram_;
  Sequencer sequencer_;
  bool has_started_ = false;  ///< If true, a job is under way.
};

}  // namespace tilesim
