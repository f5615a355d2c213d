#include "models/network/port_loads.hpp"

#include <algorithm>
#include <tuple>

namespace tilesim {
namespace {

/// The innermost axes of a transfer descriptor that are contiguous on both sides make up its runs.
struct RunAxes {
  size_t outermost;     ///< It equals the number of axes if no axis is contiguous and each element is a run.
  int64_t inner_bytes;  ///< One step along the `outermost` axis covers this many bytes.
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
                                 const std::function<int64_t(int64_t)>& run_weight) {
  const RunAxes runs = run_axes_of(descriptor);
  std::vector<std::vector<PortLoad>> factors;
  size_t count = 1;
  for (size_t index = 0; index < descriptor.axes.size(); ++index) {
    factors.push_back(axis_loads(descriptor.axes[index], side, [&](int64_t steps) {
      if (index == runs.outermost) return run_weight(steps * runs.inner_bytes);
      return index < runs.outermost ? steps : 1;
    }));
    count *= factors.back().size();
  }
  // Taking the shortest lists first keeps the partial products few.
  std::sort(factors.begin(), factors.end(), [](const auto& a, const auto& b) { return a.size() < b.size(); });
  std::vector<PortLoad> loads(count);
  loads.front() = {0, runs.outermost == descriptor.axes.size() ? run_weight(runs.inner_bytes) : 1, 1};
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
