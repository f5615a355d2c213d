#include "models/tile/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "models/cost/compute_cost.hpp"

namespace tilesim {
namespace {

Activity activity_of(const Operation& operation) {
  return dispatch(
      operation, [](const Sync&) { return Activity::sync; },
      [](const Transfer&) { return Activity::exchange; }, [](const Wait&) { return Activity::memory; },
      [](const OneOf<Fill, Copy> auto&) { return Activity::rearrange; },
      [](const OneOf<Cast, BlockCast, MatrixEpilogue, Map, Reduce, Lookup, Transform, Matrix> auto&) {
        return Activity::compute;
      },
      [](const OneOf<Convolve, ArrayJob> auto&) -> Activity {
        unreachable("only the host runs a whole convolution");
      });
}

void check_instruction(const Section& section, size_t index, const TileConfig& tiles) {
  const Instruction& instruction = section.instructions[index];
  const Transfer* tagged = as_dma(instruction.operation);
  if (tagged != nullptr && tiles.dma_engines == 0) {
    raise_fault(section, index, 0,
                "illegal instruction: a transfer has a tag, and the tiles have no DMA engine");
  }
  if (tagged != nullptr && tagged->route == Transfer::Route::between_tiles && !tiles.dma_between_tiles) {
    raise_fault(
        section, index, 0,
        "illegal instruction: a transfer between tiles has a tag, and tiles.dma_between_tiles is off");
  }
  const auto* matrix = std::get_if<Matrix>(&instruction.operation);
  if (matrix == nullptr || mode_of(tiles, *matrix) != nullptr) return;
  raise_fault(section, index, instruction.tiles.front(),
              fmt::format("illegal instruction: the matrix unit has no mode for {} x {} with {} partials in "
                          "blocks of {} x {}",
                          matrix->input_format->name, matrix->weight_format->name,
                          matrix->partials_format->name, matrix->block_inputs, matrix->block_outputs));
}

void submit(Engine* engine, std::initializer_list<QueueEntry> entries) {
  for (const QueueEntry& entry : entries) engine->push(entry);
  engine->start();
}

/// Sorts the tiles into sets that have the same instructions.
std::vector<TileSet> tiles_in_step(const Section& section, int64_t tile_count) {
  std::vector<TileSet> sets{all_tiles(tile_count)};
  std::set<TileSet> seen{sets.front(), {}};
  for (const Instruction& instruction : section.instructions) {
    const TileSet& runners = instruction.tiles;
    if (!seen.insert(runners).second) continue;
    std::vector<bool> runs(tile_count);
    for (const TileId tile : runners) runs[tile] = true;
    for (size_t index = sets.size(); index-- > 0;) {
      TileSet& set = sets[index];
      const auto others =
          std::stable_partition(set.begin(), set.end(),
                                [&, first = runs[set.front()]](TileId tile) { return runs[tile] == first; });
      TileSet rest(others, set.end());
      set.erase(others, set.end());
      if (!rest.empty()) sets.push_back(std::move(rest));
    }
  }
  std::sort(sets.begin(), sets.end());
  return sets;
}

}  // namespace

void check_supported(const Section& section, const TileConfig& tiles) {
  for (size_t index = 0; index < section.instructions.size(); ++index) {
    check_instruction(section, index, tiles);
  }
}

void Schedule::start(const Section& section, const TileConfig& tiles, const Engines& engines) {
  decoded_.clear();
  events_.clear();
  assign_tiles(section, tiles.count);
  for (Engine* engine : {engines.launcher, engines.barrier, engines.exchange, engines.dma}) engine->clear();
  if (section.is_operator() && !section.shares_launch && tiles.operator_launch_cycles > 0) {
    add_launch(engines);
  }
  for (uint32_t index = 0; index < section.instructions.size(); ++index) {
    const Operation& operation = section.instructions[index].operation;
    const TileSet& runners = section.instructions[index].tiles;
    decoded_.push_back({activity_of(operation), instruction_cycles(tiles, operation), mnemonic(operation)});
    if (std::holds_alternative<Sync>(operation)) {
      add_sync(index, runners, engines);
    } else if (const bool waits = std::holds_alternative<Wait>(operation);
               waits || as_dma(operation) != nullptr) {
      add_dma_command(index, waits, engines);
    } else {
      for (Engine* engine : engines_of(runners)) engine->push({QueueEntry::Kind::run, index});
    }
  }
  for (Engine* engine : compute_) engine->start();
}

void Schedule::assign_tiles(const Section& section, int64_t tile_count) {
  compute_.clear();
  for (TileSet& tiles : tiles_in_step(section, tile_count)) {
    if (compute_.size() == all_compute_.size()) all_compute_.emplace_back(running_, decoded_, datapath_);
    ComputeEngine& engine = all_compute_[compute_.size()];
    engine.clear();
    engine.stand_for(std::move(tiles));
    compute_.push_back(&engine);
  }
}

std::vector<ComputeEngine*> Schedule::engines_of(const TileSet& tiles) const {
  std::vector<ComputeEngine*> found;
  std::copy_if(compute_.begin(), compute_.end(), std::back_inserter(found), [&](const ComputeEngine* engine) {
    return std::binary_search(tiles.begin(), tiles.end(), engine->tiles().front());
  });
  return found;
}

void Schedule::add_launch(const Engines& engines) {
  using enum QueueEntry::Kind;
  Event* launched = &events_.emplace_back();
  submit(engines.launcher, {{run, 0}, {signal, 0, launched}});
  for (Engine* engine : compute_) engine->push({wait, 0, launched});
}

/// As on an IPU, a sync is bulk-synchronous: the transfers wait for all the sync's tiles, and those tiles
/// wait for all the transfers. The slower of the exchange and the DMA is on the critical path.
void Schedule::add_sync(uint32_t sync, const TileSet& tiles, const Engines& engines) {
  using enum QueueEntry::Kind;
  const std::vector<ComputeEngine*> joining = engines_of(tiles);
  Event* arrived = &events_.emplace_back(Event{std::ssize(joining)});
  Event* opened = &events_.emplace_back();
  Event* closed = &events_.emplace_back(Event{2});
  for (Engine* engine : joining) {
    engine->push({signal, sync, arrived});
    engine->push({wait, sync, closed});
  }
  // Groups of tiles that sync on their own take turns in the order in which they arrive.
  arrived->on_happening = [=, &engines] {
    submit(engines.barrier,
           {{wait, sync, arrived}, {run, sync}, {signal, sync, opened}, {wait, sync, closed}});
    for (Engine* engine : {engines.exchange, engines.dma}) {
      submit(engine, {{wait, sync, opened}, {run, sync}, {signal, sync, closed}});
    }
  };
}

/// The DMA runs a command once all tiles have reached it. Only a wait holds the tiles until then.
void Schedule::add_dma_command(uint32_t index, bool holds_tiles, const Engines& engines) {
  using enum QueueEntry::Kind;
  Event* arrived = &events_.emplace_back(Event{std::ssize(compute_)});
  Event* done = &events_.emplace_back();
  for (Engine* engine : compute_) {
    engine->push({signal, index, arrived});
    if (holds_tiles) engine->push({wait, index, done});
  }
  arrived->on_happening = [=, &engines] {
    submit(engines.dma, {{wait, index, arrived}, {run, index}, {signal, index, done}});
  };
}

}  // namespace tilesim
