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
    if (transfer->route != Transfer::Route::between_tiles) continue;
    counters_ += {.delivered_bytes = delivered_bytes(transfer->descriptor)};
    if (datapath_.moves_data(*transfer)) deliver(transfer->descriptor, datapath_.sram(), datapath_.sram());
  }
  const int64_t cycles = network_->cost(transfers).cycles;
  counters_.busy.exchange += cycles;
  spend(Activity::exchange, cycles, name_of(Activity::exchange));
  return true;
}

bool DmaEngine::run(uint32_t instruction) {
  const Operation& operation = section().instructions[instruction].operation;
  if (const Transfer* transfer = as_dma(operation)) {
    if (!datapath_.drain()) return false;
    start_transfer(*transfer);
  } else if (const auto* wait = std::get_if<Wait>(&operation)) {
    wait_for(wait->tag.offset);
  } else {
    run_exchange(instruction);
  }
  return true;
}

void DmaEngine::run_exchange(uint32_t sync) {
  std::vector<const Transfer*> transfers = transfers_after(section().instructions, sync);
  std::erase_if(transfers,
                [](const Transfer* each) { return each->route == Transfer::Route::between_tiles; });
  if (transfers.empty()) return;
  const LinkTime link = tiles_link_time(arch_, dram_traffic(arch_, transfers));
  const int64_t arrival = access_dram(transfers, current_cycle() + link.start_cycles, counters_);
  spend(Activity::memory, std::max(link.total(), arrival - current_cycle()), name_of(Activity::memory));
}

void DmaEngine::start_transfer(const Transfer& transfer) {
  const std::array transfers{&transfer};
  InFlight& flight = in_flight_by_tag_[transfer.tag.value().offset] = {};
  flight.completion = reservations_.start(
      current_cycle(), dram_traffic(arch_, transfers), network_->cost(transfers).cycles,
      [&](int64_t request_cycle) { return access_dram(transfers, request_cycle, flight.counters); });
}

void DmaEngine::wait_for(int64_t tag) {
  const auto& [completion, counters] = in_flight_by_tag_.at(tag);
  counters_ += counters;
  spend(completion.bound, std::max<int64_t>(completion.cycle - current_cycle(), 0),
        name_of(completion.bound));
}

int64_t DmaEngine::access_dram(std::span<const Transfer* const> transfers, int64_t request_cycle,
                               TransferCounters& counters) {
  TransferCounters own;
  std::vector<DramAccess> accesses;
  for (const Transfer* transfer : transfers) {
    const bool writes = transfer->route == Transfer::Route::to_dram;
    const DramTraffic traffic = dram_traffic(arch_, {&transfer, 1});
    own += {.dram = traffic, .delivered_bytes = delivered_bytes(transfer->descriptor)};
    accesses.push_back(
        {writes, reach_of(transfer->descriptor, writes ? Side::destination : Side::source).lowest.offset,
         traffic.bus_bytes(), datapath_.moves_data(*transfer) ? &transfer->descriptor : nullptr,
         datapath_.sram()});
  }
  const int64_t arrival =
      current_cycle() + cycles_of(dram.send_burst(accesses, time_of(request_cycle - current_cycle())));
  own.busy.dram = streaming_cycles(arch_, own.dram.bus_bytes());
  own.busy.host_link = tiles_link_time(arch_, own.dram).total();
  record({Timeline::dram_track, own.dram.read_bytes > 0 ? "read" : "write",
          arrival - arch_.dram_latency_cycles() - own.busy.dram, own.busy.dram,
          own.dram.read_bytes + own.dram.written_bytes});
  counters += own;
  return arrival;
}

}  // namespace tilesim
