#include "models/rtl/array/rtl_accelerator.hpp"

#include <utility>

#include "models/memory/clock.hpp"
#include "models/rtl/array/array_case.hpp"

namespace tilesim {

RtlAccelerator::RtlAccelerator(const sc_core::sc_module_name& name, const Architecture& arch,
                               bool timing_only, CosimOptions options, CosimCounts& counts)
    : ArrayModule(name),
      arch_(arch),
      timing_only_(timing_only),
      options_(std::move(options)),
      counts_(counts) {
  check_rtl_implements(arch.array);
}

void RtlAccelerator::begin_job() {
  const ArrayJob job = next_job();
  const Format& operands = *job.work.input.format;
  running_ = &benches_.try_emplace(operands.is_float(), arch_, operands, options_.sources).first->second;
  running_->begin_job(job, memory());
}

void RtlAccelerator::advance() {
  if (running_ == nullptr) begin_job();
  try {
    const bool goes_on = running_->run_cycle(
        [this](bool writes, int64_t address, const BurstPart& part) {
          // The checker moves the data, and reports a beat at an address that DRAM refuses.
          const sc_core::sc_time now = sc_core::SC_ZERO_TIME;
          return cycles_of(
              dram_.transport({writes, address, arch_.array.bus_bytes}, now, part).value_or(now));
        },
        counters());
    if (goes_on) return next_trigger(time_of(1));
  } catch (const RtlFailure& failure) {
    counts_.compared += running_->compared();
    report_array_failure(arch_, options_, *running_, memory(), failure);
  }
  counts_.compared += running_->compared();
  counts_.cycles += std::exchange(running_, nullptr)->cycles();
  raise_interrupt();
}

}  // namespace tilesim
