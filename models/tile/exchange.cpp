#include "models/tile/exchange.hpp"

#include <algorithm>
#include <utility>

#include "models/cost/exchange_cost.hpp"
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

Exchange::Exchange(const sc_core::sc_module_name& name, const Architecture& arch, Datapath& datapath,
                   HostLink& link)
    : sc_module(name), arch_(arch), datapath_(datapath), link_(link) {
  SC_METHOD(step);
  sensitive << opened_;
  dont_initialize();
}

void Exchange::open(const Section& section, size_t sync_index) {
  section_ = &section;
  sync_index_ = sync_index;
  opened_.notify();
}

void Exchange::step() {
  if (std::exchange(transferring_, false)) {
    closed_.notify(sc_core::SC_ZERO_TIME);
  } else if (datapath_.drain()) {
    start_transfers();
  }
}

void Exchange::start_transfers() {
  const std::vector<const Transfer*> transfers = transfers_after(section_->instructions, sync_index_);
  const TileSet& present = section_->instructions[sync_index_].tiles;
  for (size_t index = 0; index < transfers.size() && std::ssize(present) < arch_.tiles.count; ++index) {
    if (const auto tile = absent_tile(*transfers[index], present)) {
      stall_ = Stall{sync_index_ + 1 + index, *tile};
      return;
    }
  }
  const ExchangeCost cost = exchange_cost(arch_, transfers);
  const bool uses_link = cost.dram.runs > 0;
  for (const Transfer* transfer : transfers) {
    datapath_.perform(*transfer, Memories{uses_link ? link_.dram.memory() : nullptr});
  }
  transferring_ = true;
  port_cycles_ = cost.cycles;
  ports_idle_.notify(time_of(cost.cycles));
  if (uses_link) {
    link_.start(cost.dram);
    next_trigger(ports_idle_ & link_.finished());
  } else {
    next_trigger(ports_idle_);
  }
}

}  // namespace tilesim
