#include "models/tile/schedule.hpp"

#include <fmt/format.h>

#include "models/cost/compute_cost.hpp"

namespace tilesim {
namespace {

Activity activity_of(const Operation& operation) {
  return dispatch(
      operation, [](const Sync&) { return Activity::sync; },
      [](const Transfer&) { return Activity::exchange; },
      [](const OneOf<Fill, Copy> auto&) { return Activity::rearrange; },
      [](const OneOf<Cast, MatrixEpilogue, Map, Reduce, Lookup, Transform, Matrix> auto&) {
        return Activity::compute;
      },
      [](const OneOf<Convolve, ArrayJob> auto&) -> Activity {
        unreachable("only the host runs a whole convolution");
      });
}

void check_supported(const Section& section, size_t index, const TileConfig& tiles) {
  const Instruction& instruction = section.instructions[index];
  const auto* matrix = std::get_if<Matrix>(&instruction.operation);
  if (matrix == nullptr || mode_of(tiles, *matrix) != nullptr) return;
  raise_fault(section, index, instruction.tiles.front(),
              fmt::format("illegal instruction: the matrix unit has no mode for {} x {} with {} partials in "
                          "blocks of {} x {}",
                          matrix->input_format->name, matrix->weight_format->name,
                          matrix->partials_format->name, matrix->block_inputs, matrix->block_outputs));
}

}  // namespace

void Schedule::start(const Section& section, const TileConfig& tiles, const Engines& engines) {
  decoded_.clear();
  events_.clear();
  for (Engine* engine : engines.tiles) engine->clear();
  for (Engine* engine : {engines.barrier, engines.exchange, engines.dma}) engine->clear();
  for (uint32_t index = 0; index < section.instructions.size(); ++index) {
    check_supported(section, index, tiles);
    const auto& [operation, runners, line] = section.instructions[index];
    decoded_.push_back({activity_of(operation), instruction_cycles(tiles, operation), mnemonic(operation)});
    if (std::holds_alternative<Sync>(operation)) {
      add_sync(index, runners, engines);
    } else {
      for (const TileId tile : runners) engines.tiles[tile]->push({QueueEntry::Kind::run, index});
    }
  }
  for (Engine* engine : engines.tiles) engine->start();
}

/// As on an IPU, a sync is bulk-synchronous: the transfers wait for all the sync's tiles, and those tiles
/// wait for all the transfers.
void Schedule::add_sync(uint32_t sync, const TileSet& tiles, const Engines& engines) {
  Event* arrived = &events_.emplace_back(Event{std::ssize(tiles)});
  Event* opened = &events_.emplace_back();
  Event* ports_idle = &events_.emplace_back();
  Event* closed = &events_.emplace_back();
  const QueueEntry run{QueueEntry::Kind::run, sync};
  const auto signal = [sync](Event* event) { return QueueEntry{QueueEntry::Kind::signal, sync, event}; };
  const auto wait = [sync](Event* event) { return QueueEntry{QueueEntry::Kind::wait, sync, event}; };
  for (const TileId tile : tiles) {
    engines.tiles[tile]->push(signal(arrived));
    engines.tiles[tile]->push(wait(closed));
  }
  // Groups of tiles that sync on their own take turns in the order in which they arrive.
  arrived->on_happening = [=, &engines] {
    const auto submit = [](Engine* engine, std::initializer_list<QueueEntry> entries) {
      for (const QueueEntry& entry : entries) engine->push(entry);
      engine->start();
    };
    submit(engines.barrier, {wait(arrived), run, signal(opened), wait(closed)});
    submit(engines.exchange, {wait(opened), run, signal(ports_idle)});
    submit(engines.dma, {wait(opened), run, wait(ports_idle), signal(closed)});
  };
}

}  // namespace tilesim
