#include "models/machine/machine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "isa/verifier.hpp"
#include "models/arch/compute_cost.hpp"
#include "models/arch/section_cost.hpp"
#include "models/machine/kernel.hpp"
#include "models/memory/clock.hpp"
#include "models/memory/dram.hpp"
#include "models/tile/tile.hpp"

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
  const auto computes = [&](uint32_t index) { return schedule.steps[index].activity == Activity::compute; };
  for (const std::vector<uint32_t>& stream : schedule.streams) {
    counters.computing_tiles += std::any_of(stream.begin(), stream.end(), computes) ? 1 : 0;
  }
}

}  // namespace

class Machine::Parts {
 public:
  Parts(Architecture arch, int64_t dram_bytes, bool timing_only)
      : arch_(std::move(arch)),
        datapath_(arch_.tiles, timing_only),
        dram_("dram", arch_, dram_bytes),
        link_("host_link", arch_),
        exchange_("exchange", arch_, datapath_, link_),
        barrier_("barrier", arch_.exchange, schedule_, exchange_),
        code_bytes_(arch_.tiles.count) {
    link_.dram_socket.bind(dram_.socket);
    for (TileId id = 0; id < arch_.tiles.count; ++id) {
      tiles_.push_back(new Tile(fmt::format("tile{}", id).c_str(), id, schedule_, datapath_, barrier_));
    }
  }

  std::span<std::byte> dram() const { return {dram_.contents(), static_cast<size_t>(dram_.size())}; }

  SectionCounters run(const Section& section) {
    data_bytes_ = std::max(data_bytes_, verify(section, limits()));
    decode(section, arch_.tiles, schedule_);
    load_code(section);
    schedule_.start_cycle = current_cycle();
    datapath_.begin(section);
    for (Tile* tile : tiles_) tile->start();
    // With nothing to do, the kernel would warn.
    if (!section.instructions.empty()) sc_core::sc_start();
    datapath_.drain();
    datapath_.rethrow_fault();
    check_for_deadlock(section);

    SectionCounters counters{.cycles = current_cycle() - schedule_.start_cycle,
                             .wrapped_scale = datapath_.wrapped_scale(),
                             .confined = datapath_.confined()};
    const auto earlier = [](const Tile* a, const Tile* b) { return a->path().total() < b->path().total(); };
    counters.breakdown = (*std::max_element(tiles_.begin(), tiles_.end(), earlier))->path();
    ensure(counters.breakdown.total() == counters.cycles,
           "the critical path is as long as the kernel's time");
    count_issued_work(section, schedule_, arch_.tiles, counters);
    return counters;
  }

  void read_result(const Section& section, size_t index, std::span<std::byte> result) const {
    verify_result(section, index, limits(), std::ssize(result));
    const Movement& movement = section.results.at(index);
    deliver(movement, datapath_.sram(), {result.data()}, 0, message_count(movement));
  }

  int64_t peak_tile_bytes() const { return data_bytes_ + most_code_bytes() + arch_.tiles.runtime_bytes; }

 private:
  MemoryLimits limits() const { return {arch_.tiles.count, arch_.tiles.sram_bytes(), dram_.size()}; }
  int64_t most_code_bytes() const { return *std::max_element(code_bytes_.begin(), code_bytes_.end()); }

  /// The code of every section stays in SRAM, above the data.
  void load_code(const Section& section) {
    const std::vector<int64_t> added = section_cost(arch_, section.instructions).code_bytes;
    std::transform(added.begin(), added.end(), code_bytes_.begin(), code_bytes_.begin(), std::plus());
    if (peak_tile_bytes() <= arch_.tiles.sram_bytes()) return;
    throw DoesNotFit(fmt::format(
        "the program does not fit: with {} a tile needs {} bytes and has {} (data {}, code {}, runtime {})",
        describe_section(section), peak_tile_bytes(), arch_.tiles.sram_bytes(), data_bytes_,
        most_code_bytes(), arch_.tiles.runtime_bytes));
  }

  /// The kernel returns alike when all is done and when nothing can go on.
  void check_for_deadlock(const Section& section) const {
    if (const auto& stall = exchange_.stall()) {
      raise_fault(
          section, stall->instruction, stall->absent_tile,
          "deadlock: the exchange waits for this tile, which is not among the tiles of the sync before it");
    }
    for (size_t id = 0; id < tiles_.size(); ++id) {
      if (const auto index = tiles_[id]->unfinished_instruction()) {
        raise_fault(section, *index, static_cast<int64_t>(id),
                    "deadlock: the tile waits at a barrier that is never released");
      }
    }
  }

  Architecture arch_;
  Schedule schedule_;
  Datapath datapath_;
  Dram dram_;
  HostLink link_;
  Exchange exchange_;
  Barrier barrier_;
  /// Left to the kernel, which never runs again. It searches a list of all modules for each one that is
  /// destroyed.
  std::vector<Tile*> tiles_;
  int64_t data_bytes_ = 0;
  std::vector<int64_t> code_bytes_;
};

Machine::Machine(const Architecture& arch, int64_t dram_bytes, bool timing_only) {
  claim_systemc_kernel();
  parts_ = std::make_unique<Parts>(arch, dram_bytes, timing_only);
}

Machine::~Machine() = default;

std::span<std::byte> Machine::dram() { return parts_->dram(); }

SectionCounters Machine::run(const Section& section) { return parts_->run(section); }

void Machine::read_result(const Section& section, size_t index, std::span<std::byte> result) {
  parts_->read_result(section, index, result);
}

int64_t Machine::peak_tile_bytes() const { return parts_->peak_tile_bytes(); }

}  // namespace tilesim
