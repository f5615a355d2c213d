#include "models/cost/job_cost.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "isa/block_loops.hpp"
#include "models/cost/array_cost.hpp"

namespace tilesim {
namespace {

/// A finished block needs the DMA for the stage's operands, and then for its results.
struct StoreCost {
  int64_t operand_cycles = 0;
  int64_t result_cycles = 0;  ///< The bus or the output stage sets these.

  auto operator<=>(const StoreCost&) const = default;
};

/// Holds what the blocks that have been loaded leave for the next two phases.
struct Backlog {
  int64_t fold_cycles = 0;
  std::optional<StoreCost> after_the_folds;
  std::optional<StoreCost> store;

  auto operator<=>(const Backlog&) const = default;
};

/// Goes through a job's phases, as the nest of loops that block_at() defines.
class JobWalk {
 public:
  JobWalk(const Architecture& arch, const ArrayJob& job)
      : arch_(arch), job_(job), tensors_(job.tensors()), loops_(block_loops(job)) {}

  ArrayCounters run() {
    Stretch all = run_loop(0, 0, {});
    for (int phase = 0; phase < 2; ++phase) {
      all.append(run_phase(0, {.store = all.backlog.after_the_folds}, all.backlog));
    }
    all.counters.jobs = 1;
    all.counters.refill_cycles = all.counters.fold_cycles - uncut_fold_cycles(arch_.array, job_);
    all.counters.cycles += job_.is_buffered(ArrayOperand::result) ? 0 : arch_.dram_latency_cycles();
    return all.counters;
  }

 private:
  struct Stretch {
    ArrayCounters counters;
    Backlog backlog;

    void append(const Stretch& next) {
      counters += next.counters;
      backlog = next.backlog;
    }
  };

  Stretch run_loop(size_t level, int64_t first_step, const Backlog& before) {
    if (level == loops_.size()) return load(block_at(job_, first_step), before);
    Stretch all{{}, before};
    int64_t step = first_step;
    for (const auto& [kind, count] : loops_.at(level).runs) {
      for (int64_t index = 0; index < count; ++index, step += loops_.at(level).steps_each) {
        kinds_.at(level) = kind;
        std::fill(kinds_.begin() + level + 1, kinds_.end(), -1);
        const std::pair key(kinds_, all.backlog);
        auto known = stretches_.find(key);
        if (known == stretches_.end()) {
          known = stretches_.emplace(key, run_loop(level + 1, step, all.backlog)).first;
        }
        all.append(known->second);
      }
    }
    return all;
  }

  /// Returns the phase that loads the block, with all that the block adds to the other counters.
  Stretch load(const Block& block, const Backlog& before) const {
    const ArrayConfig& array = arch_.array;
    const bool finishes = finishes_sums(job_.work, block);
    const Folds folds = folds_of(array, job_, block.m.count, block.n.count, block.k.count);
    ArrayCounters own{.steps = 1, .fold_cycles = folds.cycles, .issued_macs = folds.issued_macs};
    int64_t load_cycles = 0;
    StoreCost store;
    for (const ArrayOperand operand : tensors_) {
      const bool is_load = operand == ArrayOperand::input || operand == ArrayOperand::filter;
      if (is_load ? !block.loads(operand) : !finishes) continue;
      const Burst burst = burst_of(array, job_, block, operand);
      const int64_t cycles = burst_cycles(arch_, burst);
      (is_load ? load_cycles
               : (operand == ArrayOperand::result ? store.result_cycles : store.operand_cycles)) += cycles;
      own.add_bytes(job_, operand, burst.bytes);
      own.dma_cycles += cycles;
    }
    own.stage_cycles = finishes ? stage_cycles(array, job_, block.results()) : 0;
    store.result_cycles = std::max(store.result_cycles, own.stage_cycles);
    Stretch phase = run_phase(
        load_cycles, {folds.cycles, finishes ? std::optional(store) : std::nullopt, before.after_the_folds},
        before);
    phase.counters += own;
    return phase;
  }

  Stretch run_phase(int64_t load_cycles, const Backlog& after, const Backlog& before) const {
    const int64_t latency = arch_.dram_latency_cycles();
    const auto arrival = [&](int64_t bus_cycles) { return bus_cycles > 0 ? bus_cycles + latency : 0; };
    const StoreCost store = before.store.value_or(StoreCost());
    const int64_t reading = store.operand_cycles + load_cycles;
    const int64_t storing =
        before.store ? std::max({reading, drain_cycles(arch_.array, job_), arrival(store.operand_cycles)}) +
                           store.result_cycles
                     : 0;
    return {{.cycles = arch_.array.step_cycles + std::max({arrival(reading), storing, before.fold_cycles}),
             .latency_cycles = reading > 0 ? latency : 0},
            after};
  }

  const Architecture& arch_;
  const ArrayJob& job_;
  std::vector<ArrayOperand> tensors_;
  std::array<BlockLoop, 4> loops_;
  std::array<int64_t, 4> kinds_{};  ///< These are of the loops' current iterations, and -1 further in.
  std::map<std::pair<std::array<int64_t, 4>, Backlog>, Stretch> stretches_;
};

}  // namespace

ArrayCounters job_counters(const Architecture& arch, const ArrayJob& job) {
  const int64_t steps = step_count(job);
  if (steps > most_job_steps) {
    throw InputError(
        fmt::format("a job of the array has {} blocks, and the limit is {}; give it larger buffers",
                    with_separators(steps), with_separators(most_job_steps)));
  }
  return JobWalk(arch, job).run();
}

}  // namespace tilesim
