#pragma once

#include "models/rtl/array/array_bench.hpp"
#include "models/rtl/cosim.hpp"
#include "models/vanilla/array_module.hpp"

namespace tilesim {

/// Puts the Verilated accelerator behind the model's sockets. The module's SystemC process drives the RTL's
/// clock, and runs only during a job.
class RtlAccelerator : public ArrayModule {
 public:
  RtlAccelerator(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only,
                 CosimOptions options, CosimCounts& counts);

  DramPort& dram() override { return dram_; }

 private:
  int64_t read_register(size_t index) override { return bench_.read_register(index); }
  void write_register(size_t index, int64_t value) override { bench_.write_register(index, value); }
  void advance() override;
  std::byte* memory() { return timing_only_ ? nullptr : dram_.memory(); }

  const Architecture& arch_;
  bool timing_only_;
  CosimOptions options_;
  CosimCounts& counts_;
  DramPort dram_;
  ArrayBench bench_;
  bool is_running_ = false;
};

}  // namespace tilesim
