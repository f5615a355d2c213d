#include "workloads/drivers/tile/matrix/sample_flows.hpp"

namespace tilesim {
namespace {

constexpr int64_t sample_size = 8;

/// Returns one of `count` indices. The samples cover each axis evenly, and no two axes in the same order.
int64_t sampled_index(int64_t sample, Axis axis, int64_t count) {
  constexpr PerAxis<int64_t> multipliers{{1, 3, 5, 1, 3, 5}};
  const int64_t stratum = (sample * multipliers[axis] + static_cast<int64_t>(axis)) % sample_size;
  return (2 * stratum + 1) * count / (2 * sample_size);
}

TileId sampled_tile(int64_t sample, const AxisCounts& parts, const AxisCounts& tile_strides) {
  int64_t tile = 0;
  for (const Axis axis : all_axes) tile += sampled_index(sample, axis, parts[axis]) * tile_strides[axis];
  return static_cast<TileId>(tile);
}

/// Returns the flow that brings one entry of the source to all the tiles that need it.
Flow fetch_flow(int64_t sample, const Source& source, const AxisCounts& parts, int64_t tile_count) {
  const AxisCounts tile_strides = dense_box(parts, all_axes).strides;
  std::vector<std::vector<TileId>> receivers;
  int64_t sender = 0;
  for (const Axis axis : all_axes) {
    sender += sampled_index(sample, axis, source.operand.extents[axis]) / source.spans[axis] *
              source.tile_strides[axis];
    if (parts[axis] == 1) continue;
    std::vector<TileId>& offsets = receivers.emplace_back();
    const int64_t first = source.varies_along(axis) ? sampled_index(sample, axis, parts[axis]) : 0;
    for (int64_t part = first; part < (source.varies_along(axis) ? first + 1 : parts[axis]); ++part) {
      offsets.push_back(static_cast<TileId>(part * tile_strides[axis]));
    }
  }
  return {source.layout.in_dram ? Flow::dram : static_cast<TileId>(sender % tile_count),
          tile_sums(std::move(receivers))};
}

template <class FlowOf>
double cycles_per_byte(const Architecture& arch, const Network& network, const FlowOf& flow_of) {
  if (!arch.exchange.has_links()) return 0;
  std::array<Flow, sample_size> flows;
  for (int64_t sample = 0; sample < sample_size; ++sample) flows.at(sample) = flow_of(sample);
  return network.link_cycles_per_byte(flows);
}

}  // namespace

double fetch_cycles_per_byte(const Architecture& arch, const Network& network, const Source& source,
                             const AxisCounts& parts) {
  if (!arch.exchange.has_links()) return 0;
  const auto [entry, is_new] = source.link_cycles_per_byte.try_emplace(parts.items);
  if (is_new) {
    entry->second = cycles_per_byte(
        arch, network, [&](int64_t sample) { return fetch_flow(sample, source, parts, arch.tiles.count); });
  }
  return entry->second;
}

double reduction_cycles_per_byte(const MatrixProblem& problem, const AxisCounts& parts) {
  return cycles_per_byte(*problem.arch, *problem.network, [&](int64_t sample) {
    const AxisCounts strides = dense_box(parts, all_axes).strides;
    const TileId sender = sampled_tile(sample, parts, strides);
    const int64_t count = parts[Axis::in];
    const int64_t distance = sample * count / sample_size - sampled_index(sample, Axis::in, count);
    return Flow{sender, {static_cast<TileId>(sender + distance * strides[Axis::in])}};
  });
}

double store_cycles_per_byte(const MatrixProblem& problem, const AxisCounts& parts) {
  return cycles_per_byte(*problem.arch, *problem.network, [&](int64_t sample) {
    return Flow{sampled_tile(sample, parts, dense_box(parts, all_axes).strides), {Flow::dram}};
  });
}

}  // namespace tilesim
