#include "workloads/drivers/tile/matrix/windows.hpp"

#include <algorithm>
#include <map>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

using TileOffsets = std::vector<std::vector<TileId>>;

struct Entries {
  int64_t first;
  int64_t end;

  auto operator<=>(const Entries&) const = default;
};

/// Returns the window's entries that hold elements of the tensor, rather than padding.
Entries entries_inside(const WindowAxis& axis, const Window& window) {
  const auto entries_below = [&](int64_t index) {
    return std::min(window.count, ceil_div(std::max<int64_t>(index - window.begin, 0), axis.step));
  };
  return {entries_below(0), entries_below(axis.extent)};
}

TileOffsets tile_offsets(const Windows& windows) {
  TileOffsets offsets;
  for (const WindowAxis& axis : windows.items) {
    std::vector<TileId>& tiles = offsets.emplace_back();
    for (const Window& window : axis.windows) tiles.push_back(static_cast<TileId>(window.tile));
  }
  return offsets;
}

using Classes = PerAxis<std::map<int64_t, std::vector<TileId>, std::greater<>>>;

void visit_classes(const Classes& classes, AxisCounts& counts, TileOffsets& offsets,
                   const std::function<void(const AxisCounts&, const TileSet&)>& visit) {
  if (offsets.size() == all_axes.size()) {
    visit(counts, tile_sums(offsets));
    return;
  }
  const Axis axis = all_axes.at(offsets.size());
  for (const auto& [count, tiles] : classes[axis]) {
    counts[axis] = count;
    offsets.push_back(tiles);
    visit_classes(classes, counts, offsets, visit);
    offsets.pop_back();
  }
}

}  // namespace

WindowAxis replicated(const WindowAxis& axis) {
  WindowAxis copies;
  for (const Window& window : axis.windows) copies.windows.push_back({window.tile});
  return copies;
}

Layout layout_of(const Windows& windows, const AxisOrder& view, const Box& box) {
  Layout layout{.elements_per_tile = box.elements};
  for (const Axis axis : view) {
    LayoutAxis& placed =
        layout.axes.emplace_back(LayoutAxis{windows[axis].extent, box.strides[axis], windows[axis].step});
    for (const Window& window : windows[axis].windows) {
      const Entries inside = entries_inside(windows[axis], window);
      if (inside.first == inside.end) continue;
      append_span(placed, {window.begin + inside.first * placed.step, inside.end - inside.first, window.tile,
                           (window.local + inside.first) * placed.stride});
    }
  }
  return layout;
}

TileSet tiles_of(const Windows& windows) { return tile_sums(tile_offsets(windows)); }

Shape ordered(const AxisCounts& counts, std::span<const Axis> axes, int64_t factor) {
  Shape shape;
  for (const Axis axis : axes) shape.push_back(counts[axis] * factor);
  return shape;
}

std::vector<Instruction> padding_fills(const Windows& windows, const Box& box, const AxisOrder& order,
                                       const Address& address, int64_t element_bytes) {
  std::vector<Instruction> fills;
  for (const Axis axis : all_axes) {
    std::map<Entries, std::vector<TileId>> slabs;
    for (const Window& window : windows[axis].windows) {
      const Entries inside = entries_inside(windows[axis], window);
      for (const Entries& slab :
           {Entries{0, inside.first}, Entries{inside.end, window.count + window.padding}}) {
        if (slab.first < slab.end) slabs[slab].push_back(static_cast<TileId>(window.tile));
      }
    }
    for (const auto& [slab, tiles] : slabs) {
      AxisCounts sizes = box.sizes;
      sizes[axis] = slab.end - slab.first;
      TileOffsets offsets = tile_offsets(windows);
      offsets[static_cast<size_t>(axis)] = tiles;
      const Strided destination{address + slab.first * box.strides[axis] * element_bytes,
                                ordered(box.strides, order, element_bytes)};
      fills.push_back(
          {Fill{element_bytes, ordered(sizes, order), destination}, tile_sums(std::move(offsets))});
    }
  }
  return fills;
}

void for_each_class(const Windows& windows,
                    const std::function<void(const AxisCounts&, const TileSet&)>& visit) {
  Classes classes;
  for (const Axis axis : all_axes) {
    for (const Window& window : windows[axis].windows) {
      classes[axis][window.count].push_back(static_cast<TileId>(window.tile));
    }
  }
  AxisCounts counts;
  TileOffsets offsets;
  visit_classes(classes, counts, offsets, visit);
}

}  // namespace tilesim
