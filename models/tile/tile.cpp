#include "models/tile/tile.hpp"

#include "models/memory/clock.hpp"

namespace tilesim {

Tile::Tile(const sc_core::sc_module_name& name, TileId id, const Schedule& schedule, Datapath& datapath,
           Barrier& barrier)
    : sc_module(name), id_(id), schedule_(schedule), datapath_(datapath), barrier_(barrier) {
  SC_METHOD(advance);
  sensitive << wake_;
  dont_initialize();
}

void Tile::start() {
  position_ = 0;
  path_ = {};
  if (!schedule_.streams[id_].empty()) wake_.notify(sc_core::SC_ZERO_TIME);
}

void Tile::release(const Breakdown& path) {
  path_ = path;
  if (++position_ < schedule_.streams[id_].size()) wake_.notify();
}

std::optional<size_t> Tile::unfinished_instruction() const {
  const std::vector<uint32_t>& stream = schedule_.streams[id_];
  return position_ < stream.size() ? std::optional(stream[position_]) : std::nullopt;
}

void Tile::advance() {
  const std::vector<uint32_t>& stream = schedule_.streams[id_];
  int64_t busy_cycles = 0;
  for (; position_ < stream.size(); ++position_) {
    const Schedule::Step& step = schedule_.steps[stream[position_]];
    if (step.activity == Activity::sync) break;
    datapath_.issue(id_, stream[position_], current_cycle() - schedule_.start_cycle + busy_cycles);
    if (schedule_.timeline != nullptr) {
      schedule_.timeline->add({id_, step.mnemonic, current_cycle() + busy_cycles, step.cycles});
    }
    path_[step.activity] += step.cycles;
    busy_cycles += step.cycles;
  }
  if (busy_cycles > 0) {
    wake_.notify(time_of(busy_cycles));
  } else if (position_ < stream.size()) {
    barrier_.arrive(stream[position_], *this, path_);
  }
}

}  // namespace tilesim
