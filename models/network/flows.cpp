#include "models/network/flows.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "models/network/runs.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// This is one axis's share in some flows. Its tiles add to theirs, and its weight is a factor of their
/// bytes.
using AxisFlows = std::map<std::pair<TileId, std::vector<TileId>>, int64_t>;

template <class Weigh>
AxisFlows axis_flows(const TransferAxis& axis, bool multicasts, const Weigh& weigh) {
  const auto sent = [](const Piece& piece) { return std::tie(piece.source, piece.count); };
  std::vector<Piece> pieces = axis.pieces;
  std::sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) {
    return std::tie(a.source, a.count, a.destination) < std::tie(b.source, b.count, b.destination);
  });
  AxisFlows flows;
  std::vector<TileId> receivers;
  for (auto piece = pieces.begin(); piece != pieces.end(); ++piece) {
    receivers.push_back(static_cast<TileId>(piece->destination.tile));
    if (multicasts && piece + 1 != pieces.end() && sent(piece[1]) == sent(*piece)) continue;
    flows[{static_cast<TileId>(piece->source.tile), receivers}] += weigh(piece->count);
    receivers.clear();
  }
  return flows;
}

/// Goes through each choice of one entry from every axis.
class FlowWalk {
 public:
  FlowWalk(std::vector<AxisFlows> axes, const std::function<void(const Flow&, int64_t)>& visit)
      : axes_(std::move(axes)), partial_(axes_.size()), visit_(visit) {}

  void extend(const Flow& flow, int64_t bytes, size_t axis = 0) {
    if (axis == axes_.size()) return visit_(flow, bytes);
    Flow& longer = partial_[axis];
    for (const auto& [tiles, weight] : axes_[axis]) {
      longer.sender = flow.sender + tiles.first;
      longer.receivers.clear();
      for (const TileId receiver : flow.receivers) {
        for (const TileId offset : tiles.second) longer.receivers.push_back(receiver + offset);
      }
      extend(longer, checked_multiply(bytes, weight), axis + 1);
    }
  }

 private:
  std::vector<AxisFlows> axes_;
  std::vector<Flow> partial_;
  const std::function<void(const Flow&, int64_t)>& visit_;
};

}  // namespace

void for_each_flow(const Transfer& transfer, int64_t word_bytes,
                   const std::function<void(const Flow&, int64_t)>& visit) {
  const TransferDescriptor& descriptor = transfer.descriptor;
  const Runs runs(descriptor, [&](int64_t bytes) { return round_up(bytes, word_bytes); });
  std::vector<AxisFlows> axes;
  axes.reserve(descriptor.axes.size());
  for (size_t index = 0; index < descriptor.axes.size(); ++index) {
    // Tiles have indices of their own, so an indexed load has no multicasts.
    axes.push_back(axis_flows(descriptor.axes[index], !descriptor.indexing.is_used(),
                              [&](int64_t steps) { return runs.factor(index, steps); }));
  }
  // With the shortest lists outermost, the partial flows are few.
  std::sort(axes.begin(), axes.end(), [](const auto& a, const auto& b) { return a.size() < b.size(); });
  // No piece adds to the tile of a side that is in DRAM.
  const auto first_tile = [&](Side side) { return transfer.is_in_dram(side) ? Flow::dram : 0; };
  FlowWalk(std::move(axes), visit)
      .extend({first_tile(Side::source), {first_tile(Side::destination)}}, runs.common_factor());
}

}  // namespace tilesim
