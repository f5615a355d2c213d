#include "models/vanilla/dma.hpp"

#include <algorithm>
#include <list>

#include "models/memory/clock.hpp"

namespace tilesim {

Dma::Dma(const sc_core::sc_module_name& name, const Architecture& arch, DoubleBuffers& buffers,
         ArrayCounters& counters, bool timing_only)
    : sc_module(name),
      arch_(arch),
      buffers_(buffers),
      counters_(counters),
      timing_only_(timing_only),
      latency_cycles_(arch.dram_latency_cycles()) {}

int64_t Dma::send(const Convolve& work, const Block& block, ArrayOperand operand) {
  const Burst burst = burst_of(arch_.array, work, block, operand);
  if (burst.beats == 0) return 0;
  const bool writes = operand == ArrayOperand::result;
  std::vector<std::byte> codes;
  if (!timing_only_ && writes) codes = rounded_sums(work, block, buffers_.for_dma(operand));
  const Memories local{writes ? codes.data() : buffers_.for_dma(operand)};
  std::list<TransferDescriptor> descriptors;
  std::vector<DramAccess> accesses;
  for_each_patch(work, block, operand, [&](const Patch& patch) {
    DramAccess& access = accesses.emplace_back(
        DramAccess{writes, patch.address, burst_of(arch_.array, patch).beats * arch_.array.bus_bytes});
    if (timing_only_) return;
    access.descriptor = &descriptors.emplace_back(descriptor_of(patch, !writes));
    access.local = local;
  });
  const int64_t now = current_cycle();
  const int64_t served = now + cycles_of(dram.send_burst(accesses, time_of(free_cycle_ - now)));
  // A slower DRAM holds the bus back.
  const int64_t last_beat = std::max(free_cycle_ + burst.beats, served - latency_cycles_);
  counters_.bytes.at(static_cast<size_t>(operand)) += burst.bytes;
  counters_.dma_cycles += last_beat - free_cycle_;
  free_cycle_ = last_beat;
  return last_beat + latency_cycles_;
}

void Dma::start(const Convolve& work, const std::optional<Block>& to_load,
                const std::optional<Block>& to_store) {
  const int64_t now = current_cycle();
  free_cycle_ = now;
  int64_t arrival = now;
  if (to_load && to_load->loads_input) arrival = std::max(arrival, send(work, *to_load, ArrayOperand::input));
  if (to_load && to_load->loads_filter) {
    arrival = std::max(arrival, send(work, *to_load, ArrayOperand::filter));
  }
  counters_.latency_cycles += arrival > now ? latency_cycles_ : 0;
  if (to_store) {
    free_cycle_ = std::max(free_cycle_, now + drain_cycles(arch_.array));
    stored_cycle_ = send(work, *to_store, ArrayOperand::result);
  }
  done_.notify(time_of(std::max(arrival, free_cycle_) - now));
}

sc_core::sc_time Dma::time_until_stored() const {
  return time_of(std::max<int64_t>(stored_cycle_ - current_cycle(), 0));
}

}  // namespace tilesim
