#include "workloads/drivers/tile/matrix/fetch_estimate.hpp"

#include <algorithm>
#include <cmath>

#include "models/cost/dram_cost.hpp"
#include "models/cost/vector_cost.hpp"

namespace tilesim {
namespace {

Work receive(const Architecture& arch, const Network& network, const Source& source, const Feed& feed,
             const Box& box, const AxisOrder& order, int64_t parts) {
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
  const auto port_cycles = [&](bool to_pairs) {
    return runs * real(network.run_cycles(run * source.format->bytes(), to_pairs)) +
           messages * real(network.message_cycles());
  };
  const double cycles = port_cycles(feed.goes_to_pairs);
  if (source.layout.in_dram) return estimate_move(arch, {runs, run * source.format->bytes(), cycles, parts});
  const double receivers_per_sender = real(parts) / real(source.tiles);
  return {.send_cycles = port_cycles(false) * receivers_per_sender,
          .receive_cycles = cycles,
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

Work estimate_move(const Architecture& arch, const DramMove& move) {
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
    return {.local_cycles = std::max(arrival, move.port_cycles), .messages = 1};
  }
  // Each engine waits out the latency of its own transfer.
  const double streaming = real(std::max(streaming_cycles(arch, traffic.bus_bytes()), link.streaming_cycles));
  return {.dram_cycles = std::max(streaming, arrival / real(arch.tiles.dma_engines)),
          .dma_port_cycles = move.port_cycles};
}

Work estimate_fetch(const Architecture& arch, const Network& network, const Source& source, Feed& feed,
                    int64_t parts) {
  const AxisOrder& order = source.buffer_order;
  const Work direct = receive(arch, network, source, feed, feed.box, order, parts);
  feed.route = Route::direct;
  if (source.table) return direct;
  const Box arrival = dense_box(feed.fetched, source.order);
  Work staged = receive(arch, network, source, feed, arrival, source.order, parts);
  staged.add_instruction(rearranging_cycles(arch.tiles, source, feed, order));
  feed.route = staged.cycles(arch.tiles) < direct.cycles(arch.tiles) ? Route::staged : Route::direct;
  return feed.route == Route::staged ? staged : direct;
}

}  // namespace tilesim
