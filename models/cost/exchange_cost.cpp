#include "models/cost/exchange_cost.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// The innermost axes of a movement that are contiguous on both sides, and so make up its runs.
struct RunAxes {
  size_t outermost;     ///< The number of axes if there is none, and each element is a run.
  int64_t inner_bytes;  ///< One step along that axis.
};

RunAxes run_axes_of(const TransferDescriptor& descriptor) {
  RunAxes runs{descriptor.axes.size(), descriptor.element_bytes};
  int64_t bytes = descriptor.element_bytes;
  for (size_t index = descriptor.axes.size(); index-- > 0;) {
    const TransferAxis& axis = descriptor.axes[index];
    const int64_t count = axis.pieces.front().count;
    const bool uniform = std::all_of(axis.pieces.begin(), axis.pieces.end(),
                                     [&](const Piece& piece) { return piece.count == count; });
    if (uniform && count == 1) continue;
    if (axis.source_stride != bytes || axis.destination_stride != bytes) break;
    runs = {index, bytes};
    if (!uniform) break;
    bytes *= count;
  }
  return runs;
}

/// One axis's factor in the load of the tiles at one of its tile offsets. A tile's load is the product over
/// the axes.
struct Load {
  int64_t tile;
  int64_t cycles;
  int64_t messages;
};

std::vector<Piece> without_multicast_copies(std::vector<Piece> pieces) {
  const auto sent = [](const Piece& piece) { return std::tie(piece.source, piece.count); };
  std::sort(pieces.begin(), pieces.end(), [&](const Piece& a, const Piece& b) { return sent(a) < sent(b); });
  const auto same = [&](const Piece& a, const Piece& b) { return sent(a) == sent(b); };
  pieces.erase(std::unique(pieces.begin(), pieces.end(), same), pieces.end());
  return pieces;
}

template <class Weigh>
std::vector<Load> axis_loads(const TransferAxis& axis, Side side, const Weigh& weigh) {
  std::vector<Piece> pieces = side == Side::source ? without_multicast_copies(axis.pieces) : axis.pieces;
  const auto by_tile = [&](const Piece& a, const Piece& b) {
    return place_on(side, a).tile < place_on(side, b).tile;
  };
  if (!std::is_sorted(pieces.begin(), pieces.end(), by_tile)) {
    std::sort(pieces.begin(), pieces.end(), by_tile);
  }
  std::vector<Load> loads;
  for (const Piece& piece : pieces) {
    const int64_t tile = place_on(side, piece).tile;
    if (loads.empty() || loads.back().tile != tile) loads.push_back({tile, 0, 0});
    loads.back().cycles += weigh(piece.count);
    loads.back().messages += 1;
  }
  return loads;
}

/// What each tile on one side sends or receives, with a run of n bytes weighing run_weight(n).
template <class RunWeight>
std::vector<Load> tile_loads(const TransferDescriptor& descriptor, Side side, const RunWeight& run_weight) {
  const RunAxes runs = run_axes_of(descriptor);
  std::vector<Load> loads{
      {0, runs.outermost == descriptor.axes.size() ? run_weight(runs.inner_bytes) : 1, 1}};
  std::vector<Load> next;
  for (size_t index = 0; index < descriptor.axes.size(); ++index) {
    const std::vector<Load> factors = axis_loads(descriptor.axes[index], side, [&](int64_t count) {
      if (index == runs.outermost) return run_weight(count * runs.inner_bytes);
      return index < runs.outermost ? count : 1;
    });
    next.clear();
    next.reserve(loads.size() * factors.size());
    for (const Load& a : loads) {
      for (const Load& b : factors) {
        next.push_back({a.tile + b.tile, a.cycles * b.cycles, a.messages * b.messages});
      }
    }
    loads.swap(next);
  }
  return loads;
}

/// Whether every message that reaches tile 2n also reaches tile 2n + 1, and the other way round.
bool goes_to_pairs(const TransferDescriptor& descriptor) {
  const auto is_odd = [](const Piece& piece) { return piece.destination.tile % 2 != 0; };
  const auto has_odd = [&](const TransferAxis& axis) {
    return std::any_of(axis.pieces.begin(), axis.pieces.end(), is_odd);
  };
  if (std::count_if(descriptor.axes.begin(), descriptor.axes.end(), has_odd) != 1) return false;
  std::array<std::vector<std::tuple<Place, int64_t, int64_t>>, 2> by_parity;
  for (const Piece& piece : std::find_if(descriptor.axes.begin(), descriptor.axes.end(), has_odd)->pieces) {
    by_parity.at(is_odd(piece) ? 1 : 0).emplace_back(piece.source, piece.count, piece.destination.tile / 2);
  }
  for (auto& pieces : by_parity) std::sort(pieces.begin(), pieces.end());
  return by_parity[0] == by_parity[1];
}

/// DRAM is one place, so its side has one load: the whole movement, a multicast counted once.
void add_dram_side(const TransferDescriptor& descriptor, Side side, DramTraffic& traffic) {
  int64_t& bytes = side == Side::source ? traffic.read_bytes : traffic.written_bytes;
  bytes += tile_loads(descriptor, side, [](int64_t run_bytes) { return run_bytes; }).front().cycles;
  traffic.runs += tile_loads(descriptor, side, [](int64_t) { return int64_t{1}; }).front().cycles;
}

}  // namespace

int64_t run_cycles(const ExchangeConfig& exchange, int64_t run_bytes, bool to_pairs) {
  const double rate = exchange.bytes_per_cycle * (to_pairs && exchange.pairs_share_a_bus ? 2 : 1);
  return whole_cycles(real(round_up(run_bytes, exchange.word_bytes)) / rate) + exchange.run_gap_cycles;
}

ExchangeCost exchange_cost(const Architecture& arch, std::span<const Transfer* const> transfers) {
  ExchangeCost cost{.descriptors = std::vector<int64_t>(arch.tiles.count)};

  for (const Side side : {Side::source, Side::destination}) {
    std::vector<int64_t> busy_cycles(arch.tiles.count);
    for (const Transfer* transfer : transfers) {
      if (transfer->is_in_dram(side)) {
        add_dram_side(transfer->descriptor, side, cost.dram);
        continue;
      }
      const bool to_pairs =
          side == Side::destination && arch.exchange.pairs_share_a_bus && goes_to_pairs(transfer->descriptor);
      const auto port_cycles = [&](int64_t run_bytes) {
        return run_cycles(arch.exchange, run_bytes, to_pairs);
      };
      for (const Load& load : tile_loads(transfer->descriptor, side, port_cycles)) {
        busy_cycles[load.tile] += load.cycles + load.messages * cycles_beside_runs(arch.exchange);
        cost.descriptors[load.tile] += load.messages;
      }
    }
    cost.cycles = std::max(cost.cycles, *std::max_element(busy_cycles.begin(), busy_cycles.end()));
  }
  if (!transfers.empty()) cost.cycles += arch.exchange.latency_cycles;
  return cost;
}

int64_t link_start_cycles(const Architecture& arch, const DramTraffic& traffic) {
  return arch.cycles_of_ns(real(traffic.runs) * arch.host.gather_ns + arch.host_link.latency_ns);
}

int64_t link_cycles(const Architecture& arch, const DramTraffic& traffic) {
  if (traffic.runs == 0) return 0;
  const int64_t in_dram = streaming_cycles(arch, arch.dram, traffic.read_bytes + traffic.written_bytes) +
                          arch.dram_latency_cycles();
  return link_start_cycles(arch, traffic) +
         std::max(streaming_cycles(arch, arch.host_link, std::max(traffic.read_bytes, traffic.written_bytes)),
                  in_dram);
}

int64_t streaming_cycles(const Architecture& arch, const ChannelConfig& channel, int64_t bytes) {
  return arch.cycles_of_ns(static_cast<double>(bytes) / channel.gb_per_s);
}

}  // namespace tilesim
