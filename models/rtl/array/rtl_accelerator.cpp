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
      counts_(counts),
      bench_(arch, options_.sources) {}

void RtlAccelerator::advance() {
  if (!is_running_) bench_.begin_job(memory());
  try {
    is_running_ = bench_.run_cycle(
        [this](bool writes, int64_t address, int64_t before) {
          // The checker moves the data, and reports a beat at an address that DRAM refuses.
          const sc_core::sc_time now = sc_core::SC_ZERO_TIME;
          return cycles_of(
              dram_.transport({writes, address, arch_.array.bus_bytes}, now, before).value_or(now));
        },
        counters());
  } catch (const RtlFailure& failure) {
    counts_.compared += bench_.compared();
    report_array_failure(arch_, options_, bench_, memory(), failure);
  }
  if (is_running_) return next_trigger(time_of(1));
  counts_.compared += bench_.compared();
  raise_interrupt();
}

}  // namespace tilesim
