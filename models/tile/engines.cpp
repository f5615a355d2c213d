#include "models/tile/engines.hpp"

#include <algorithm>

#include "models/memory/clock.hpp"

namespace tilesim {
namespace {

std::optional<TileId> absent_tile(const Transfer& transfer, const TileSet& present) {
  for (const Side side : {Side::source, Side::destination}) {
    if (transfer.is_in_dram(side)) continue;
    for (const TileId tile : tiles_of(transfer.descriptor, side)) {
      if (!std::binary_search(present.begin(), present.end(), tile)) return tile;
    }
  }
  return std::nullopt;
}

}  // namespace

bool ComputeEngine::run(uint32_t instruction) {
  datapath_.issue(tile_, instruction, path().total());
  const DecodedInstruction& decoded = decoded_[instruction];
  spend(decoded.activity, decoded.cycles, decoded.mnemonic);
  return true;
}

bool Barrier::run(uint32_t sync) {
  if (!datapath_.drain()) return false;
  const std::vector<const Transfer*> transfers = transfers_after(section().instructions, sync);
  const TileSet& present = section().instructions[sync].tiles;
  for (size_t index = 0; index < transfers.size() && std::ssize(present) < arch_.tiles.count; ++index) {
    if (const auto tile = absent_tile(*transfers[index], present)) {
      stall_ = Stall{sync + 1 + index, *tile};
      return false;
    }
  }
  spend(Activity::sync, arch_.exchange.sync_cycles, name_of(Activity::sync));
  return true;
}

bool ExchangeEngine::run(uint32_t sync) {
  const std::vector<const Transfer*> transfers = transfers_after(section().instructions, sync);
  for (const Transfer* transfer : transfers) {
    if (transfer->route == Transfer::Route::between_tiles && datapath_.moves_data(*transfer)) {
      deliver(transfer->descriptor, datapath_.sram(), datapath_.sram());
    }
  }
  spend(Activity::exchange, network_->cost(transfers).cycles, name_of(Activity::exchange));
  return true;
}

bool DmaEngine::run(uint32_t sync) {
  DramTraffic traffic;
  std::vector<DramAccess> accesses;
  for (const Transfer* transfer : transfers_after(section().instructions, sync)) {
    if (transfer->route == Transfer::Route::between_tiles) continue;
    const bool writes = transfer->route == Transfer::Route::to_dram;
    const DramTraffic own = dram_traffic({&transfer, 1});
    traffic += own;
    DramAccess& access = accesses.emplace_back(DramAccess{
        writes, reach_of(transfer->descriptor, writes ? Side::destination : Side::source).lowest.offset,
        own.read_bytes + own.written_bytes});
    if (!datapath_.moves_data(*transfer)) continue;
    access.descriptor = &transfer->descriptor;
    access.local = datapath_.sram();
  }
  if (accesses.empty()) return true;
  total_ += traffic;
  const int64_t start = link_start_cycles(arch_, traffic);
  const int64_t on_link =
      streaming_cycles(arch_, arch_.host_link, std::max(traffic.read_bytes, traffic.written_bytes));
  occupy(std::max(start + on_link, cycles_of(dram.send_burst(accesses, time_of(start)))));
  return true;
}

}  // namespace tilesim
