#include "workloads/compiler/residence/lattice.hpp"

#include <algorithm>
#include <set>

namespace tilesim {
namespace {

int64_t arena_bytes_of(const std::vector<LiveValue>& values) {
  int64_t bytes = 0;
  for (auto value = values.begin(); value != values.end(); ++value) {
    const auto shares_buffer = [&](const LiveValue& other) { return other.owner == value->owner; };
    // An owner comes before its views, so only a view has to look for an earlier value in its buffer.
    if (value->owner == value->id || std::none_of(values.begin(), value, shares_buffer)) {
      bytes += value->arena_bytes;
    }
  }
  return bytes;
}

}  // namespace

const LiveValue* Frontier::find(ValueId id) const {
  const auto found =
      std::find_if(values->begin(), values->end(), [&](const LiveValue& each) { return each.id == id; });
  return found != values->end() ? &*found : nullptr;
}

Path path_along(const std::vector<Edge>& edges) {
  Path path;
  std::set<const TilePlan*> plans;
  for (const Edge& edge : edges) {
    path.steps.push_back(edge.step);
    path.cycles = add_cycles(path.cycles, edge.cycles(false));
    path.arena_bytes = std::max(path.arena_bytes, edge.arena_bytes);
    path.lasting_bytes += edge.constant_bytes + (plans.insert(edge.step.plan).second ? edge.code_bytes() : 0);
  }
  return path;
}

size_t Lattice::frontier_of(int64_t time, std::vector<LiveValue> values) {
  Layer& layer = layers_[time];
  const auto [entry, is_new] = layer.indices.try_emplace(std::move(values), layer.frontiers.size());
  if (is_new) layer.frontiers.push_back({&entry->first, arena_bytes_of(entry->first)});
  return entry->second;
}

void Lattice::add(int64_t time, size_t from, const Edge& edge) {
  std::vector<Edge>& edges = layers_[time].frontiers[from].edges;
  if (std::none_of(edges.begin(), edges.end(), [&](const Edge& other) { return other.step == edge.step; })) {
    edges.push_back(edge);
  }
}

}  // namespace tilesim
