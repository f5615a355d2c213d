#include "models/machine/tile_chip.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/cost/compute_cost.hpp"
#include "models/machine/kernel.hpp"
#include "models/memory/clock.hpp"

namespace tilesim {
namespace {

void count_issued_work(const Section& section, const Schedule& schedule, const TileConfig& tiles,
                       SectionCounters& counters) {
  for (const Instruction& instruction : section.instructions) {
    const auto* matrix = std::get_if<Matrix>(&instruction.operation);
    if (matrix == nullptr) continue;
    const int64_t macs = checked_multiply(matrix->issued_macs(), std::ssize(instruction.tiles));
    counters.issued_macs = checked_add(counters.issued_macs, macs);
    const double chip_macs_per_cycle =
        tiles.macs_per_cycle(*mode_of(tiles, *matrix)) * static_cast<double>(tiles.count);
    counters.cycles_at_peak += static_cast<double>(macs) / chip_macs_per_cycle;
  }
  std::vector<bool> computes(tiles.count);
  for (size_t index = 0; index < section.instructions.size(); ++index) {
    if (schedule.decoded()[index].activity != Activity::compute) continue;
    for (const TileId tile : section.instructions[index].tiles) computes[tile] = true;
  }
  counters.computing_tiles = std::count(computes.begin(), computes.end(), true);
}

}  // namespace

TileChip::TileChip(const Architecture& arch, Dram& dram, bool timing_only, const TileRtl& rtl)
    : arch_(arch),
      datapath_(arch.tiles, timing_only, rtl),
      interconnect_{network_of(arch)},
      launcher_(running_, arch.tiles),
      barrier_(running_, arch, datapath_),
      exchange_(running_, interconnect_, datapath_),
      dma_("dma", running_, arch, interconnect_, datapath_),
      code_(arch.tiles.count) {
  dma_.dram.socket.bind(dram.socket);
}

SectionCounters TileChip::run(const Section& section, uint64_t random_key) {
  running_ = {&section, current_cycle(), running_.timeline};
  schedule_.start(section, arch_.tiles, engines_);
  datapath_.begin(section, random_key);
  run_systemc_kernel();
  datapath_.drain();
  datapath_.rethrow_fault();
  check_for_deadlock(section);

  TransferCounters all = exchange_.take_counters();
  all += dma_.take_counters();
  SectionCounters counters{.cycles = current_cycle() - running_.start_cycle,
                           .busy = all.busy,
                           .wrapped_scale = datapath_.wrapped_scale(),
                           .dram = all.dram,
                           .exchanged_bytes = all.delivered_bytes,
                           .off_chip_bytes = all.off_chip_bytes};
  const auto earlier = [](const Engine* a, const Engine* b) { return a->path().total() < b->path().total(); };
  const std::span<ComputeEngine* const> used = schedule_.compute_engines();
  counters.breakdown = (*std::max_element(used.begin(), used.end(), earlier))->path();
  counters.busy.compute = counters.breakdown[Activity::compute] + counters.breakdown[Activity::rearrange];
  count_issued_work(section, schedule_, arch_.tiles, counters);
  return counters;
}

void TileChip::unload() {
  data_bytes_ = 0;
  code_ = CodeStore(arch_.tiles.count);
}

/// The code of every operator stays in SRAM, above the data.
void TileChip::load(const Section& section, int64_t data_bytes, const std::vector<int64_t>& code_bytes) {
  data_bytes_ = std::max(data_bytes_, data_bytes);
  if (section.is_operator()) code_.add(section.instructions, code_bytes);
  if (peak_tile_bytes() <= arch_.tiles.sram_bytes()) return;
  throw DoesNotFit(fmt::format(
      "the program does not fit: with {} a tile needs {} bytes and has {} (data {}, code {}, runtime {})",
      describe_section(section), peak_tile_bytes(), arch_.tiles.sram_bytes(), data_bytes_, code_.most_bytes(),
      arch_.tiles.runtime_bytes));
}

/// The SystemC kernel returns in the same way whether all work is done or the engines are deadlocked.
void TileChip::check_for_deadlock(const Section& section) const {
  if (const auto& stall = barrier_.stall()) {
    raise_fault(
        section, stall->instruction, stall->absent_tile,
        "deadlock: the exchange waits for this tile, which is not among the tiles of the sync before it");
  }
  for (const ComputeEngine* engine : schedule_.compute_engines()) {
    if (const auto index = engine->unfinished_instruction()) {
      raise_fault(section, *index, engine->tiles().front(),
                  "deadlock: the tile waits at a barrier that is never released");
    }
  }
}

}  // namespace tilesim
