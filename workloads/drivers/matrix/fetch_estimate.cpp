#include "workloads/drivers/matrix/fetch_estimate.hpp"

#include <cmath>
#include "models/arch/exchange_cost.hpp"
#include "models/arch/vector_cost.hpp"

namespace tilesim {
namespace {

Work receive(const Architecture& arch, const Source& source, const AxisCounts& counts, const Box& box,
             const AxisOrder& layout, int64_t parts) {
  const ExchangeConfig& exchange = arch.exchange;
  double messages = 1;
  double runs = 1;
  int64_t run = 1;
  bool contiguous = true;
  for (auto axis = layout.rbegin(); axis != layout.rend(); ++axis) {
    const int64_t count = counts[*axis];
    if (count == 1) continue;
    const int64_t span = source.spans[*axis];
    const bool aligned = count % span == 0 || span % count == 0;
    const double pieces = aligned ? real(ceil_div(count, span)) : 1 + real(count - 1) / real(span);
    messages *= pieces;
    contiguous = contiguous && (span == 1 || (source.strides[*axis] == run && box.strides[*axis] == run));
    runs *= contiguous ? pieces : real(count);
    if (contiguous) run *= std::llround(real(count) / pieces);
  }
  const double cycles = runs * real(run_cycles(exchange, run * source.format->bytes())) +
                        messages * real(exchange.message_cycles);
  if (source.placement.in_dram) {
    const auto in_all = [&](double each) {
      return static_cast<int64_t>(std::min(each * real(parts), 0x1p44));
    };
    const DramTraffic traffic{.read_bytes = in_all(runs * real(run * source.format->bytes())),
                              .runs = in_all(runs)};
    return {real(link_cycles(arch, traffic)), cycles, 0, messages};
  }
  const double receivers_per_sender = real(parts) / real(source.tiles);
  return {cycles * receivers_per_sender, cycles, 0, messages * (1 + receivers_per_sender)};
}

}  // namespace

Work estimate_fetch(const Architecture& arch, const Source& source, Feed& feed, const AxisOrder& layout,
                    int64_t parts) {
  const Work direct = receive(arch, source, feed.fetched, feed.box, layout, parts);
  const Box arrival = dense_box(feed.fetched, source.layout);
  Work staged = receive(arch, source, feed.fetched, arrival, source.layout, parts);
  const int64_t run = source.layout.back() == Axis::in ? feed.fetched[Axis::in] : 1;
  staged.add_instruction(copy_cycles(arch.tiles, arrival.elements / run, run * source.format->bytes()));
  feed.route = staged.cycles() < direct.cycles() ? Route::staged : Route::direct;
  return feed.route == Route::staged ? staged : direct;
}

}  // namespace tilesim
