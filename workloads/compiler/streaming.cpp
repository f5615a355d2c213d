#include "workloads/compiler/streaming.hpp"

#include <algorithm>
#include <utility>

namespace tilesim {
namespace {

/// Returns the constants that the tiles read, smallest first. Scalars steer the run, and are left out.
std::vector<ValueId> constants_of(const Graph& graph, const std::vector<bool>& on_tiles) {
  std::vector<ValueId> ids;
  for (size_t index = 0; index < on_tiles.size(); ++index) {
    if (!on_tiles[index]) continue;
    const Operator& op = graph.operators[index];
    for (const ValueId id : op.inputs()) {
      if (graph.values[id].role == Role::constant && !graph.type_of(id).shape.empty()) ids.push_back(id);
    }
    if (op.mapping.transformed_filter) ids.push_back(*op.mapping.transformed_filter);
  }
  std::sort(ids.begin(), ids.end(), [&](ValueId a, ValueId b) {
    return std::pair(graph.type_of(a).bytes(), a) < std::pair(graph.type_of(b).bytes(), b);
  });
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

/// Marks the constants beyond `resident_bytes` as streamed. Each load has a latency, so the small ones stay.
std::vector<bool> streamed_beyond(const Graph& graph, const std::vector<ValueId>& constants,
                                  int64_t resident_bytes) {
  std::vector<bool> streamed(graph.values.size());
  for (const ValueId id : constants) {
    resident_bytes -= graph.type_of(id).bytes();
    streamed[id] = resident_bytes < 0;
  }
  return streamed;
}

int64_t chip_bytes(const TileConfig& tiles) {
  return tiles.count * (tiles.sram_bytes() - tiles.runtime_bytes);
}

}  // namespace

std::unique_ptr<TileProgram> plan_resident(const Graph& graph, const Architecture& arch, PlanCache& cache,
                                           const std::vector<bool>& on_tiles,
                                           const std::vector<int64_t>& dram_addresses) {
  int64_t constant_bytes = 0;
  for (const ValueId id : constants_of(graph, on_tiles)) {
    constant_bytes += graph.values[id].filter_of ? 0 : graph.type_of(id).bytes();
  }
  if (constant_bytes > chip_bytes(arch.tiles)) return nullptr;
  try {
    return std::make_unique<TileProgram>(graph, arch, cache, on_tiles, dram_addresses,
                                         std::vector<bool>(graph.values.size()));
  } catch (const DoesNotFit&) {
    return nullptr;
  }
}

std::unique_ptr<TileProgram> plan_with_streaming(const Graph& graph, const Architecture& arch,
                                                 PlanCache& cache, const std::vector<bool>& on_tiles,
                                                 const std::vector<int64_t>& dram_addresses) {
  const std::vector<ValueId> constants = constants_of(graph, on_tiles);
  std::vector<bool> tried = streamed_beyond(graph, constants, 0);
  auto best = std::make_unique<TileProgram>(graph, arch, cache, on_tiles, dram_addresses, tried);
  // Resident constants take SRAM away from buffers, so keeping more of them is not always faster.
  for (const int64_t percent : {1, 10, 25, 40, 55, 70, 85}) {
    const std::vector<bool> streamed =
        streamed_beyond(graph, constants, chip_bytes(arch.tiles) / 100 * percent);
    if (std::count(streamed.begin(), streamed.end(), true) == 0) break;
    if (std::exchange(tried, streamed) == streamed) continue;
    try {
      auto program = std::make_unique<TileProgram>(graph, arch, cache, on_tiles, dram_addresses, streamed);
      if (program->estimated_cycles() < best->estimated_cycles()) best = std::move(program);
    } catch (const DoesNotFit&) {
      break;
    }
  }
  return best;
}

}  // namespace tilesim
