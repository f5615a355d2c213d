#pragma once

#include <systemc>

#include "isa/array_registers.hpp"
#include "models/vanilla/array_module.hpp"
#include "models/vanilla/dma.hpp"
#include "models/vanilla/mac_array.hpp"

namespace tilesim {

/// Models the registers and the sequencer that control the DMA and the array. While the array computes one
/// block, the DMA loads the next and stores the previous one. The banks swap when both have ended this phase.
class Accelerator : public ArrayModule {
 public:
  Accelerator(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only);

  DramPort& dram() override { return dma_.dram; }

 private:
  enum class State { idle, starting, stepping, working, flushing };

  int64_t read_register(size_t index) override;
  void write_register(size_t index, int64_t value) override;
  void advance() override;
  void begin_job();
  void begin_stage();
  void end_stage();
  void end_job();

  const ArrayConfig& config_;

  DoubleBuffers buffers_;
  Dma dma_;
  MacArray array_;
  JobRegisters job_registers_ = cleared_registers();
  ArrayJob job_;
  State state_ = State::idle;
  int64_t steps_ = 0;
  int64_t stage_ = 0;
  int64_t start_cycle_ = 0;
  int64_t fold_cycles_before_ = 0;
  std::optional<Block> loading_;
  std::optional<Block> computing_;
  std::optional<Block> storing_;
};

}  // namespace tilesim
