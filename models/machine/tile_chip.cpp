#include "models/machine/tile_chip.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/cost/compute_cost.hpp"
#include "models/cost/section_cost.hpp"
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

TileChip::TileChip(const Architecture& arch, Dram& dram, bool timing_only, ArithmeticUnits& rtl)
    : arch_(arch),
      datapath_(arch.tiles, timing_only, rtl),
      barrier_("barrier", running_, arch, datapath_),
      exchange_("exchange", running_, arch, datapath_),
      dma_("dma", running_, arch, datapath_),
      code_bytes_(arch.tiles.count) {
  dma_.dram.socket.bind(dram.socket);
  for (TileId id = 0; id < arch.tiles.count; ++id) {
    engines_.tiles.push_back(
        new ComputeEngine(fmt::format("tile{}", id).c_str(), running_, id, schedule_.decoded(), datapath_));
  }
}

SectionCounters TileChip::run(const Section& section, int64_t data_bytes, uint64_t random_key) {
  data_bytes_ = std::max(data_bytes_, data_bytes);
  running_ = {&section, current_cycle(), running_.timeline};
  schedule_.start(section, arch_.tiles, engines_);
  load_code(section);
  datapath_.begin(section, random_key);
  run_systemc_kernel();
  datapath_.drain();
  datapath_.rethrow_fault();
  check_for_deadlock(section);

  SectionCounters counters{.cycles = current_cycle() - running_.start_cycle,
                           .wrapped_scale = datapath_.wrapped_scale(),
                           .dram = dma_.take_traffic()};
  const auto earlier = [](const Engine* a, const Engine* b) { return a->path().total() < b->path().total(); };
  counters.breakdown = (*std::max_element(engines_.tiles.begin(), engines_.tiles.end(), earlier))->path();
  count_issued_work(section, schedule_, arch_.tiles, counters);
  return counters;
}

void TileChip::unload() {
  data_bytes_ = 0;
  std::fill(code_bytes_.begin(), code_bytes_.end(), 0);
}

int64_t TileChip::most_code_bytes() const {
  return *std::max_element(code_bytes_.begin(), code_bytes_.end());
}

/// The code of every section stays in SRAM, above the data.
void TileChip::load_code(const Section& section) {
  const std::vector<int64_t> added = section_cost(arch_, section.instructions).code_bytes;
  std::transform(added.begin(), added.end(), code_bytes_.begin(), code_bytes_.begin(), std::plus());
  if (peak_tile_bytes() <= arch_.tiles.sram_bytes()) return;
  throw DoesNotFit(fmt::format(
      "the program does not fit: with {} a tile needs {} bytes and has {} (data {}, code {}, runtime {})",
      describe_section(section), peak_tile_bytes(), arch_.tiles.sram_bytes(), data_bytes_, most_code_bytes(),
      arch_.tiles.runtime_bytes));
}

/// The SystemC kernel returns in the same way whether all work is done or the engines are deadlocked.
void TileChip::check_for_deadlock(const Section& section) const {
  if (const auto& stall = barrier_.stall()) {
    raise_fault(
        section, stall->instruction, stall->absent_tile,
        "deadlock: the exchange waits for this tile, which is not among the tiles of the sync before it");
  }
  for (size_t id = 0; id < engines_.tiles.size(); ++id) {
    if (const auto index = engines_.tiles[id]->unfinished_instruction()) {
      raise_fault(section, *index, static_cast<int64_t>(id),
                  "deadlock: the tile waits at a barrier that is never released");
    }
  }
}

}  // namespace tilesim
