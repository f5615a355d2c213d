#include "models/cost/array_cost.hpp"

#include <algorithm>

#include "models/cost/dram_cost.hpp"

namespace tilesim {
namespace {

int64_t run_bytes_of(const Patch& patch) {
  int64_t run = patch.element_bytes;
  std::array<bool, 3> merged{};
  // The axes may continue each other in any order, and each of the six orders is within this list.
  for (const size_t axis : {0, 1, 2, 0, 1, 2, 0, 1}) {
    if (merged.at(axis) || patch.strides.at(axis) != run) continue;
    run *= patch.counts.at(axis);
    merged.at(axis) = true;
  }
  return run;
}

/// A unit that is faster than one product a cycle takes so many terms of a sum at once.
int64_t terms_at_once(double rate) { return whole_cycles(rate); }

}  // namespace

const ArrayJob* main_job(const Section& section) {
  const ArrayJob* found = nullptr;
  for (const Instruction& instruction : section.instructions) {
    const auto* job = std::get_if<ArrayJob>(&instruction.operation);
    if (job != nullptr && (found == nullptr || !found->multiplies())) found = job;
  }
  return found;
}

double rate_of(const ArrayConfig& array, const Convolve& work) {
  return std::min(array.rate_of(*work.input.format), array.rate_of(*work.filter.format));
}

Blocking fold_size(const ArrayConfig& array, const Convolve& work) {
  const int64_t terms = terms_at_once(rate_of(array, work));
  if (array.dataflow() == Dataflow::output_stationary) return {array.rows, array.cols, terms};
  return array.dataflow() == Dataflow::weight_stationary ? Blocking{1, array.cols, array.rows * terms}
                                                         : Blocking{array.cols, 1, array.rows * terms};
}

int64_t most_groups_in_fold(const ArrayConfig& array, const Convolve& work) {
  if (array.dataflow() == Dataflow::input_stationary) return 1;
  return std::clamp<int64_t>(array.cols / work.n, 1, std::min(array.groups_per_fold, work.groups));
}

Folds folds_of(const ArrayConfig& array, const ArrayJob& job, int64_t m, int64_t n, int64_t k) {
  if (!job.multiplies()) return {};
  const bool outputs_stay = array.dataflow() == Dataflow::output_stationary;
  const bool inputs_stay = array.dataflow() == Dataflow::input_stationary;
  const double rate = rate_of(array, job.work);
  const int64_t terms = terms_at_once(rate);
  const int64_t along_rows = outputs_stay ? m : ceil_div(k, terms);
  const int64_t along_columns = inputs_stay ? m : n;
  const int64_t streamed = outputs_stay ? ceil_div(k, terms) : (inputs_stay ? n : m);
  const int64_t folds =
      checked_multiply(ceil_div(along_rows, array.rows), ceil_div(along_columns, array.cols));
  const int64_t issued_macs = checked_product(std::array{folds, streamed, array.rows, array.cols, terms});
  const int64_t streaming = whole_cycles(real(streamed * terms) / rate);
  // A stationary operand is shifted in before its fold, and stationary sums are shifted out after theirs.
  const int64_t shift = ceil_div(array.rows, array.shifted_rows_per_cycle);
  const int64_t first_shift = outputs_stay ? 0 : shift;
  if (array.stationary_registers == 1) {
    return {checked_multiply(folds, first_shift + streaming + array.rows + array.cols - 2), issued_macs};
  }
  return {first_shift + checked_multiply(folds - 1, std::max(streaming, shift)) + streaming, issued_macs};
}

int64_t uncut_fold_cycles(const ArrayConfig& array, const ArrayJob& job) {
  const Convolve& work = job.work;
  return checked_multiply(ceil_div(work.groups, job.blocking.groups),
                          folds_of(array, job, work.m(), work.n, work.k()).cycles);
}

int64_t drain_cycles(const ArrayConfig& array, const ArrayJob& job) {
  if (!job.multiplies()) return 0;
  const bool outputs_stay = array.dataflow() == Dataflow::output_stationary;
  return (outputs_stay ? ceil_div(array.rows, array.shifted_rows_per_cycle) : 0) +
         (array.stationary_registers > 1 ? array.rows + array.cols - 2 : 0);
}

int64_t stage_cycles(const ArrayConfig& array, const ArrayJob& job, int64_t results) {
  if (!job.stage) return 0;
  const auto& [lanes, depth] = array.output_stage;
  int64_t steps = 0;
  for (const ScalarOp& op : job.stage->ops) {
    steps += record_of(op.function).effort == Effort::simple ? 1 : depth;
  }
  return std::max<int64_t>(ceil_div(steps, depth), 1) * ceil_div(results, lanes);
}

int64_t bank_bytes(const ArrayConfig& array, ArrayOperand operand) {
  return array.buffer_kib.at(static_cast<size_t>(operand)) * 1024 / 2;
}

Burst burst_of(const ArrayConfig& array, const Patch& patch) {
  const int64_t bytes = patch.counts[0] * patch.counts[1] * patch.counts[2] * patch.element_bytes;
  if (bytes == 0) return {};
  const int64_t run = run_bytes_of(patch);
  return {bytes, bytes / run * ceil_div(run, array.bus_bytes)};
}

Burst burst_of(const ArrayConfig& array, const ArrayJob& job, const Block& block, ArrayOperand operand) {
  Burst burst;
  for_each_patch(job, block, operand, [&](const Patch& patch) {
    const Burst part = burst_of(array, patch);
    burst = {burst.bytes + part.bytes, burst.beats + part.beats};
  });
  return job.is_buffered(operand) ? Burst{burst.bytes, 0} : burst;
}

int64_t burst_cycles(const Architecture& arch, const Burst& burst) {
  return std::max(burst.beats, streaming_cycles(arch, burst.beats * arch.array.bus_bytes));
}

}  // namespace tilesim
