#include "workloads/drivers/tile/matrix/fetch_estimate.hpp"

#include <algorithm>
#include <cmath>

#include "models/cost/dram_cost.hpp"
#include "models/cost/vector_cost.hpp"
#include "workloads/drivers/tile/matrix/sample_flows.hpp"

namespace tilesim {
namespace {

Work receive(const Architecture& arch, const Network& network, const Source& source, const Feed& feed,
             const Box& box, const AxisOrder& order, Move move) {
  double messages = 1;
  double runs = 1;
  int64_t run = 1;
  bool contiguous = true;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const int64_t count = feed.fetched[*axis];
    if (count == 1) continue;
    const int64_t span = source.spans[*axis];
    const bool aligned = count % span == 0 || span % count == 0;
    const double pieces = aligned ? real(ceil_div(count, span)) : 1 + real(count - 1) / real(span);
    messages *= pieces;
    contiguous = contiguous && (span == 1 || (source.strides[*axis] == run && box.strides[*axis] == run));
    runs *= contiguous ? pieces : real(count);
    if (contiguous) run *= std::llround(real(count) / pieces);
  }
  move.runs = runs;
  move.run_bytes = run * source.format->bytes();
  const auto port_cycles = [&](bool to_pairs) {
    return network.port_cycles(messages, runs * real(network.run_cycles(move.run_bytes, to_pairs)));
  };
  move.port_cycles = port_cycles(feed.goes_to_pairs);
  if (source.layout.in_dram) return estimate_move(arch, move);
  const double receivers_per_sender = real(move.parts) / real(source.tiles);
  const double send_cycles = port_cycles(false) * receivers_per_sender;
  if (source.comes_by_dma) {
    return {.dma_port_cycles = std::max(send_cycles, move.network_cycles(arch.exchange))};
  }
  return {.send_cycles = send_cycles,
          .receive_cycles = move.network_cycles(arch.exchange),
          .messages = messages * (1 + receivers_per_sender)};
}

int64_t rearranging_cycles(const TileConfig& tiles, const Source& source, const Feed& feed,
                           const AxisOrder& order) {
  const auto innermost = [&](const AxisOrder& axes) {
    return *std::find_if(axes.rbegin(), axes.rend() - 1, [&](Axis axis) { return feed.fetched[axis] > 1; });
  };
  const Axis from = innermost(source.order);
  const Axis to = innermost(order);
  const int64_t elements = dense_box(feed.fetched, order).elements;
  const int64_t bytes = source.format->bytes();
  if (feed.box.strides[to] != 1) return copy_cycles(tiles, elements, bytes);
  if (from == to) return copy_cycles(tiles, elements / feed.fetched[to], feed.fetched[to] * bytes);
  return transposition_cycles(tiles, elements, bytes, feed.fetched[from], feed.fetched[to]);
}

}  // namespace

Work estimate_move(const Architecture& arch, const Move& move) {
  const auto in_all = [&](int64_t each) {
    return static_cast<int64_t>(std::min(real(each) * move.runs * real(move.parts), 0x1p44));
  };
  const DramTraffic traffic{
      .read_bytes = in_all(move.run_bytes),
      .runs = in_all(1),
      .wasted_bytes = in_all(round_up(move.run_bytes, arch.dram.burst_bytes) - move.run_bytes)};
  const LinkTime link = tiles_link_time(arch, traffic);
  const double arrival = real(arrival_cycles(arch, traffic, link));
  if (arch.tiles.dma_engines == 0) {
    return {.local_cycles = std::max(arrival, move.network_cycles(arch.exchange)), .messages = 1};
  }
  // Each engine waits out the latency of its own transfer.
  const double streaming = real(std::max(streaming_cycles(arch, traffic.bus_bytes()), link.streaming_cycles));
  return {.dram_cycles = std::max(streaming, arrival / real(arch.tiles.dma_engines)),
          .dma_port_cycles = move.network_cycles(arch.exchange)};
}

Work estimate_fetch(const Architecture& arch, const Network& network, const Source& source, Feed& feed,
                    const AxisCounts& parts) {
  Move move{.link_cycles_per_byte = fetch_cycles_per_byte(arch, network, source, parts)};
  for (const Axis axis : all_axes) move.parts *= source.varies_along(axis) ? parts[axis] : 1;
  const AxisOrder& order = source.buffer_order;
  const Work direct = receive(arch, network, source, feed, feed.box, order, move);
  feed.route = Route::direct;
  if (source.table) return direct;
  const Box arrival = dense_box(feed.fetched, source.order);
  Work staged = receive(arch, network, source, feed, arrival, source.order, move);
  staged.add_instruction(rearranging_cycles(arch.tiles, source, feed, order));
  feed.route = staged.cycles(arch.tiles) < direct.cycles(arch.tiles) ? Route::staged : Route::direct;
  return feed.route == Route::staged ? staged : direct;
}

}  // namespace tilesim
