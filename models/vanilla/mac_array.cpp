#include "models/vanilla/mac_array.hpp"

namespace tilesim {

void MacArray::start(const ArrayJob& job, const std::optional<Block>& block, int64_t cycle) {
  Folds folds;
  if (block && job.multiplies()) {
    const Convolve& work = job.work;
    folds = folds_of(config_, job, block->m.count, block->n.count, block->k.count);
    const MacRecord* mac = config_.mac.find_record(*work.input.format, *work.filter.format);
    accumulate_block(work, *block, buffers_.for_array(), mac, config_.rows);
  }
  counters_.fold_cycles += folds.cycles;
  counters_.issued_macs = checked_add(counters_.issued_macs, folds.issued_macs);
  done_cycle_ = add_cycles(cycle, folds.cycles);
  done_.notify(clock_.until(done_cycle_));
}

}  // namespace tilesim
