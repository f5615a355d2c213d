#include "models/cost/array_cost.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "models/cost/dram_cost.hpp"

namespace tilesim {
namespace {

int64_t run_bytes_of(const Patch& patch) {
  int64_t run = patch.element_bytes;
  std::array<bool, 2> merged{};
  for (const size_t axis : {0, 1, 0}) {
    if (merged.at(axis) || patch.strides.at(axis) != run) continue;
    run *= patch.counts.at(axis);
    merged.at(axis) = true;
  }
  return run;
}

}  // namespace

Blocking fold_size(const ArrayConfig& array) {
  if (array.dataflow() == Dataflow::output_stationary) return {array.rows, array.cols, 1};
  return array.dataflow() == Dataflow::weight_stationary ? Blocking{1, array.cols, array.rows}
                                                         : Blocking{array.cols, 1, array.rows};
}

Folds folds_of(const ArrayConfig& array, int64_t m, int64_t n, int64_t k) {
  const bool outputs_stay = array.dataflow() == Dataflow::output_stationary;
  const bool inputs_stay = array.dataflow() == Dataflow::input_stationary;
  const int64_t along_rows = outputs_stay ? m : k;
  const int64_t along_columns = inputs_stay ? m : n;
  const int64_t streamed = outputs_stay ? k : (inputs_stay ? n : m);
  const int64_t folds =
      checked_multiply(ceil_div(along_rows, array.rows), ceil_div(along_columns, array.cols));
  // A stationary operand is shifted in first, one row per cycle.
  const int64_t fill_and_drain = (outputs_stay ? 0 : array.rows) + array.rows + array.cols - 2;
  return {checked_multiply(folds, streamed + fill_and_drain),
          checked_product(std::array{folds, streamed, array.rows, array.cols})};
}

int64_t uncut_fold_cycles(const ArrayConfig& array, const Convolve& work) {
  return checked_multiply(work.groups, folds_of(array, work.m(), work.n, work.k()).cycles);
}

int64_t drain_cycles(const ArrayConfig& array) {
  return array.dataflow() == Dataflow::output_stationary ? array.rows : 0;
}

int64_t bank_bytes(const ArrayConfig& array, ArrayOperand operand) {
  return array.buffer_kib.at(static_cast<size_t>(operand)) * 1024 / 2;
}

Burst burst_of(const ArrayConfig& array, const Patch& patch) {
  const int64_t bytes = patch.counts[0] * patch.counts[1] * patch.element_bytes;
  const int64_t run = run_bytes_of(patch);
  return {bytes, bytes / run * ceil_div(run, array.bus_bytes)};
}

Burst burst_of(const ArrayConfig& array, const Convolve& work, const Block& block, ArrayOperand operand) {
  Burst burst;
  for_each_patch(work, block, operand, [&](const Patch& patch) {
    const Burst part = burst_of(array, patch);
    burst = {burst.bytes + part.bytes, burst.beats + part.beats};
  });
  return burst;
}

int64_t burst_cycles(const Architecture& arch, const Burst& burst) {
  return std::max(burst.beats, streaming_cycles(arch, burst.beats * arch.array.bus_bytes));
}

int64_t job_cycles(const Architecture& arch, const ArrayJob& job) {
  const int64_t steps = step_count(job);
  if (steps > most_job_steps) {
    throw InputError(
        fmt::format("a job of the array has {} blocks, and the limit is {}; give it larger buffers",
                    with_separators(steps), with_separators(most_job_steps)));
  }
  const ArrayConfig& array = arch.array;
  const int64_t latency = arch.dram_latency_cycles();
  const auto moving = [&](const Block& block, ArrayOperand operand) {
    return burst_cycles(arch, burst_of(array, job.work, block, operand));
  };
  std::optional<Block> computed;
  std::optional<Block> finished;
  int64_t cycles = latency;
  for (int64_t phase = 0; phase < steps + 2; ++phase) {
    const std::optional<Block> loaded = phase < steps ? std::optional(block_at(job, phase)) : std::nullopt;
    int64_t loading = loaded && loaded->loads_input ? moving(*loaded, ArrayOperand::input) : 0;
    loading += loaded && loaded->loads_filter ? moving(*loaded, ArrayOperand::filter) : 0;
    const int64_t storing =
        finished ? std::max(loading, drain_cycles(array)) + moving(*finished, ArrayOperand::result) : 0;
    const int64_t computing =
        computed ? folds_of(array, computed->m.count, computed->n.count, computed->k.count).cycles : 0;
    cycles = add_cycles(
        cycles, array.step_cycles + std::max({loading > 0 ? loading + latency : 0, storing, computing}));
    finished = computed && finishes_sums(job.work, *computed) ? computed : std::nullopt;
    computed = loaded;
  }
  return cycles;
}

}  // namespace tilesim
