#include "models/vanilla/dma.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "isa/execute/output_stage.hpp"
#include "support/float_environment.hpp"

namespace tilesim {

Dma::Dma(const sc_core::sc_module_name& name, const Architecture& arch, const Clock& clock, MemoryBus& bus,
         DoubleBuffers& buffers, ArrayCounters& counters)
    : sc_module(name),
      config_(arch.array),
      clock_(clock),
      bus_(bus),
      buffers_(buffers),
      counters_(counters),
      latency_cycles_(arch.dram_latency_cycles()) {
  if (!bus.may_wait()) return;
  SC_THREAD(send_pending_phases);
  // The platform's interconnect and memories run on this stack too.
  set_stack_size(1 << 20);
}

void Dma::start(const ArrayJob& job, const std::optional<Block>& to_load,
                const std::optional<Block>& to_store, int64_t cycle) {
  const Phase phase{&job, to_load, to_store, cycle};
  if (!bus_.may_wait()) return send(phase);
  pending_ = phase;
  requested_.notify();
}

void Dma::cancel() {
  is_cancelled_ = true;
  pending_.reset();
  stored_cycle_ = 0;
  done_.cancel();
  bus_.cancel();
}

bool Dma::move(const ArrayJob& job, const Block& block, ArrayOperand operand, std::byte* local) {
  const bool writes = operand == ArrayOperand::result;
  const Burst burst = burst_of(config_, job, block, operand);
  if (burst.bytes == 0) return false;
  std::list<TransferDescriptor> descriptors;
  std::vector<DramAccess> accesses;
  for_each_patch(job, block, operand, [&](const Patch& patch) {
    accesses.push_back({writes,
                        patch.address,
                        burst_of(config_, patch).beats * config_.bus_bytes,
                        &descriptors.emplace_back(descriptor_of(patch, !writes)),
                        {local}});
  });
  if (job.is_buffered(operand)) {
    bus_.access_buffer(accesses);
  } else {
    const MemoryBus::Answer answer = bus_.send(accesses, free_cycle_);
    if (is_cancelled_) return false;
    // A slower memory holds the bus back.
    const int64_t last_beat = std::max(free_cycle_ + burst.beats, answer.held_until_cycle);
    counters_.dma_cycles += last_beat - std::exchange(free_cycle_, last_beat);
    had_bus_error_ = !answer.is_complete;
  }
  counters_.add_bytes(job, operand, burst.bytes);
  return burst.beats > 0;
}

void Dma::load(const Phase& phase, ArrayOperand operand) {
  const ArrayJob& job = *phase.job;
  const bool is_for_stage = operand > ArrayOperand::result;
  const std::optional<Block>& block = is_for_stage ? phase.to_store : phase.to_load;
  if (!block || (!is_for_stage && !block->loads(operand))) return;
  std::byte* local =
      is_for_stage
          ? stage_operands_.emplace_back(block->groups.count * bank_parts(job, *block, operand).group_bytes)
                .data()
          : buffers_.for_dma(operand);
  if (!move(job, *block, operand, local)) return;
  arrival_cycle_ = free_cycle_ + latency_cycles_;
  if (is_for_stage) operands_cycle_ = arrival_cycle_;
}

/// The bus may run a platform's own code, so the float environment is set for the arithmetic alone.
std::vector<std::byte> Dma::results_of(const ArrayJob& job, const Block& block) {
  const DefaultFloatEnvironment environment;
  return block_results(job, block, buffers_.for_dma(ArrayOperand::result), stage_operands_);
}

void Dma::store(const Phase& phase) {
  if (!phase.to_store) return;
  const ArrayJob& job = *phase.job;
  const Block& block = *phase.to_store;
  std::vector<std::byte> codes = results_of(job, block);
  const int64_t first_cycle = free_cycle_ =
      std::max({free_cycle_, phase.cycle + drain_cycles(config_, job), operands_cycle_});
  const int64_t in_stage = stage_cycles(config_, job, block.results());
  const bool took_the_bus = move(job, block, ArrayOperand::result, codes.data());
  if (is_cancelled_) return;
  counters_.stage_cycles += in_stage;
  free_cycle_ = std::max(free_cycle_, first_cycle + in_stage);
  stored_cycle_ = free_cycle_ + (took_the_bus ? latency_cycles_ : 0);
}

void Dma::send(const Phase& phase) {
  is_cancelled_ = had_bus_error_ = false;
  free_cycle_ = arrival_cycle_ = operands_cycle_ = phase.cycle;
  stage_operands_.clear();
  for (const ArrayOperand operand : phase.job->tensors()) {
    operand == ArrayOperand::result ? store(phase) : load(phase, operand);
    if (is_cancelled_) return;
    if (had_bus_error_) break;
  }
  counters_.latency_cycles += arrival_cycle_ > phase.cycle ? latency_cycles_ : 0;
  done_cycle_ = std::max({arrival_cycle_, free_cycle_, clock_.next_cycle()});
  done_.notify(clock_.until(done_cycle_));
}

void Dma::send_pending_phases() {
  while (true) {
    while (!pending_) wait(requested_);
    send(*std::exchange(pending_, std::nullopt));
  }
}

}  // namespace tilesim
