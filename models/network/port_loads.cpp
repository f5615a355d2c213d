#include "models/network/port_loads.hpp"

#include <algorithm>
#include <tuple>

namespace tilesim {
namespace {

std::vector<Piece> without_multicast_copies(std::vector<Piece> pieces) {
  const auto sent = [](const Piece& piece) { return std::tie(piece.source, piece.count); };
  const auto by_source = [&](const Piece& a, const Piece& b) { return sent(a) < sent(b); };
  if (!std::is_sorted(pieces.begin(), pieces.end(), by_source)) {
    std::sort(pieces.begin(), pieces.end(), by_source);
  }
  const auto same = [&](const Piece& a, const Piece& b) { return sent(a) == sent(b); };
  pieces.erase(std::unique(pieces.begin(), pieces.end(), same), pieces.end());
  return pieces;
}

/// Returns one axis's factor in the loads. A tile's load is the product over the axes.
template <class Weigh>
std::vector<PortLoad> axis_loads(const TransferAxis& axis, Side side, const Weigh& weigh) {
  std::vector<Piece> pieces = side == Side::source ? without_multicast_copies(axis.pieces) : axis.pieces;
  const auto by_tile = [&](const Piece& a, const Piece& b) {
    return place_on(side, a).tile < place_on(side, b).tile;
  };
  if (!std::is_sorted(pieces.begin(), pieces.end(), by_tile)) {
    std::sort(pieces.begin(), pieces.end(), by_tile);
  }
  std::vector<PortLoad> loads;
  loads.reserve(pieces.size());
  for (const Piece& piece : pieces) {
    const int64_t tile = place_on(side, piece).tile;
    if (loads.empty() || loads.back().tile != tile) loads.push_back({tile, 0, 0});
    loads.back().weight += weigh(piece.count);
    loads.back().messages += 1;
  }
  return loads;
}

}  // namespace

std::vector<PortLoad> port_loads(const TransferDescriptor& descriptor, Side side,
                                 const Runs::Weight& run_weight) {
  const Runs runs(descriptor, run_weight);
  std::vector<std::vector<PortLoad>> factors;
  size_t count = 1;
  for (size_t index = 0; index < descriptor.axes.size(); ++index) {
    factors.push_back(
        axis_loads(descriptor.axes[index], side, [&](int64_t steps) { return runs.factor(index, steps); }));
    count *= factors.back().size();
  }
  // Taking the shortest lists first keeps the partial products few.
  std::sort(factors.begin(), factors.end(), [](const auto& a, const auto& b) { return a.size() < b.size(); });
  std::vector<PortLoad> loads(count);
  loads.front() = {0, runs.common_factor(), 1};
  size_t filled = 1;
  for (const std::vector<PortLoad>& list : factors) {
    for (size_t index = list.size(); index-- > 0;) {
      std::transform(loads.begin(), loads.begin() + filled, loads.begin() + index * filled,
                     [b = list[index]](const PortLoad& a) {
                       return PortLoad{a.tile + b.tile, a.weight * b.weight, a.messages * b.messages};
                     });
    }
    filled *= list.size();
  }
  return loads;
}

}  // namespace tilesim
