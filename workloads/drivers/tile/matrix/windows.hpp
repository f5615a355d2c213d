// Describes, axis by axis, which part of a tensor each tile's buffer holds.
#pragma once

#include <functional>
#include <vector>

#include "workloads/drivers/tile/matrix/geometry.hpp"

namespace tilesim {

/// A window puts `count` tensor indices from `begin` on into a buffer's axis, from entry `local` on. It adds
/// `tile` to the tile's number. Indices outside the tensor are padding, as are the next `padding` entries.
struct Window {
  int64_t tile = 0;
  int64_t begin = 0;
  int64_t count = 1;
  int64_t local = 0;
  int64_t padding = 0;
};

struct WindowAxis {
  int64_t extent = 1;
  std::vector<Window> windows;
  int64_t step = 1;
};

using Windows = PerAxis<WindowAxis>;

/// Returns windows on the same tiles for a tensor that lacks the axis, so that each tile holds a copy.
WindowAxis replicated(const WindowAxis& axis);

Layout layout_of(const Windows& windows, const AxisOrder& view, const Box& box);
TileSet tiles_of(const Windows& windows);

Shape ordered(const AxisCounts& counts, std::span<const Axis> axes, int64_t factor = 1);

/// Returns the fills that zero the padding of the buffer at `address`.
std::vector<Instruction> padding_fills(const Windows& windows, const Box& box, const AxisOrder& order,
                                       const Address& address, int64_t element_bytes);

/// Groups the tiles by their windows' counts, so that those with the same work share an instruction.
void for_each_class(const Windows& windows,
                    const std::function<void(const AxisCounts&, const TileSet&)>& visit);

}  // namespace tilesim
