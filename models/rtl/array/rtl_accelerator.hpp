#pragma once

#include <map>

#include "models/rtl/array/array_bench.hpp"
#include "models/rtl/cosim.hpp"
#include "models/vanilla/array_module.hpp"

namespace tilesim {

/// Puts the Verilated accelerator behind the model's sockets. The module's SystemC process drives the RTL's
/// clock, and runs only during a job. The RTL for integers or for floats is Verilated when a job first needs
/// it.
class RtlAccelerator : public ArrayModule {
 public:
  RtlAccelerator(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only,
                 CosimOptions options, CosimCounts& counts);

  DramPort& dram() override { return dram_; }

 private:
  void advance() override;
  void begin_job();
  std::byte* memory() { return timing_only_ ? nullptr : dram_.memory(); }

  const Architecture& arch_;
  bool timing_only_;
  CosimOptions options_;
  CosimCounts& counts_;
  DramPort dram_;
  std::map<bool, ArrayBench> benches_;  ///< The key says whether the operands are floats.
  ArrayBench* running_ = nullptr;
};

}  // namespace tilesim
