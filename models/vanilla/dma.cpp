#include "models/vanilla/dma.hpp"

#include <algorithm>
#include <utility>

namespace tilesim {

Dma::Dma(const sc_core::sc_module_name& name, const Architecture& arch, const Clock& clock, MemoryBus& bus,
         DoubleBuffers& buffers, ArrayCounters& counters, bool timing_only)
    : sc_module(name),
      config_(arch.array),
      clock_(clock),
      bus_(bus),
      buffers_(buffers),
      counters_(counters),
      timing_only_(timing_only),
      latency_cycles_(arch.dram_latency_cycles()) {
  if (!bus.may_wait()) return;
  SC_THREAD(send_pending_phases);
  // The platform's interconnect and memories run on this stack too.
  set_stack_size(1 << 20);
}

void Dma::start(const Convolve& work, const std::optional<Block>& to_load,
                const std::optional<Block>& to_store, int64_t cycle) {
  Phase phase{cycle};
  if (to_load && to_load->loads_input) add_request(work, *to_load, ArrayOperand::input, phase);
  if (to_load && to_load->loads_filter) add_request(work, *to_load, ArrayOperand::filter, phase);
  if (to_store) add_request(work, *to_store, ArrayOperand::result, phase);
  if (!bus_.may_wait()) return send(phase);
  pending_ = std::move(phase);
  requested_.notify();
}

void Dma::cancel() {
  is_cancelled_ = true;
  pending_.reset();
  stored_cycle_ = 0;
  done_.cancel();
  bus_.cancel();
}

void Dma::add_request(const Convolve& work, const Block& block, ArrayOperand operand, Phase& phase) const {
  const Burst burst = burst_of(config_, work, block, operand);
  if (burst.beats == 0) return;
  Request& request = phase.requests.emplace_back(Request{operand, burst});
  const bool writes = operand == ArrayOperand::result;
  if (!timing_only_ && writes) request.codes = rounded_sums(work, block, buffers_.for_dma(operand));
  const Memories local{writes ? request.codes.data() : buffers_.for_dma(operand)};
  for_each_patch(work, block, operand, [&](const Patch& patch) {
    DramAccess& access = request.accesses.emplace_back(
        DramAccess{writes, patch.address, burst_of(config_, patch).beats * config_.bus_bytes});
    if (timing_only_) return;
    access.descriptor = &request.descriptors.emplace_back(descriptor_of(patch, !writes));
    access.local = local;
  });
}

void Dma::send(const Phase& phase) {
  is_cancelled_ = had_bus_error_ = false;
  int64_t free_cycle = phase.cycle;
  int64_t arrival = phase.cycle;
  for (const Request& request : phase.requests) {
    const bool writes = request.operand == ArrayOperand::result;
    if (writes) free_cycle = std::max(free_cycle, phase.cycle + drain_cycles(config_));
    const MemoryBus::Answer answer = bus_.send(request.accesses, free_cycle);
    if (is_cancelled_) return;
    // A slower memory holds the bus back.
    const int64_t last_beat = std::max(free_cycle + request.burst.beats, answer.held_until_cycle);
    counters_.bytes.at(static_cast<size_t>(request.operand)) += request.burst.bytes;
    counters_.dma_cycles += last_beat - free_cycle;
    free_cycle = last_beat;
    (writes ? stored_cycle_ : arrival) = last_beat + latency_cycles_;
    had_bus_error_ = !answer.is_complete;
    if (had_bus_error_) break;
  }
  counters_.latency_cycles += arrival > phase.cycle ? latency_cycles_ : 0;
  done_cycle_ = std::max({arrival, free_cycle, clock_.next_cycle()});
  done_.notify(clock_.until(done_cycle_));
}

void Dma::send_pending_phases() {
  while (true) {
    while (!pending_) wait(requested_);
    send(*std::exchange(pending_, std::nullopt));
  }
}

}  // namespace tilesim
