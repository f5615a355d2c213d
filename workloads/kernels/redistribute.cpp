#include "workloads/kernels/redistribute.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Merges two adjacent axes into one, whose indices are their row-major positions.
LayoutAxis merged(const LayoutAxis& outer, const LayoutAxis& inner) {
  LayoutAxis axis{outer.extent * inner.extent, inner.stride, inner.step};
  for (const Span& rows : outer.spans) {
    for (const Span& part : inner.spans) {
      for (int64_t row = 0; row < rows.count; ++row) {
        append_span(axis, {(rows.begin + row * outer.step) * inner.extent + part.begin, part.count,
                           rows.tile + part.tile, rows.offset + row * outer.stride + part.offset});
      }
    }
  }
  return axis;
}

/// Hands out a layout's axes in order. Axes of extent 1 only place copies, and are merged into one axis.
class AxisQueue {
 public:
  explicit AxisQueue(const Layout& layout) {
    for (const LayoutAxis& axis : layout.axes) {
      if (axis.extent > 1) {
        axes_.push_back(&axis);
      } else {
        copies_ = merged(copies_, axis);
      }
    }
  }

  const LayoutAxis& copies() const { return copies_; }
  bool empty() const { return next_ == axes_.size(); }

  const LayoutAxis& take() {
    ensure(!empty(), "both placements are of one tensor");
    return *axes_[next_++];
  }

 private:
  LayoutAxis copies_{.spans = {{0, 1}}};
  std::vector<const LayoutAxis*> axes_;
  size_t next_ = 0;
};

TransferAxis intersect(LayoutAxis from, const LayoutAxis& to, int64_t element_bytes) {
  const auto by_index = [](const Span& a, const Span& b) { return a.begin < b.begin; };
  if (!std::is_sorted(from.spans.begin(), from.spans.end(), by_index)) {
    std::sort(from.spans.begin(), from.spans.end(), by_index);
  }
  TransferAxis axis{from.stride * to.step * element_bytes, to.stride * element_bytes};
  axis.pieces.reserve(std::max(from.spans.size(), to.spans.size()));
  for (const Span& wanted : to.spans) {
    const int64_t last_index = wanted.begin + (wanted.count - 1) * to.step;
    auto held = std::partition_point(from.spans.begin(), from.spans.end(), [&](const Span& span) {
      return span.begin + span.count <= wanted.begin;
    });
    for (; held != from.spans.end() && held->begin <= last_index; ++held) {
      const int64_t first = ceil_div(std::max<int64_t>(held->begin - wanted.begin, 0), to.step);
      const int64_t end = std::min(wanted.count, ceil_div(held->begin + held->count - wanted.begin, to.step));
      if (first >= end) continue;
      const int64_t source_offset =
          held->offset + (wanted.begin + first * to.step - held->begin) * from.stride;
      axis.pieces.push_back({{held->tile, source_offset * element_bytes},
                             {wanted.tile, (wanted.offset + first * to.stride) * element_bytes},
                             end - first});
    }
  }
  return axis;
}

/// Returns whether every element would stay on its own tile, at its own offset.
bool moves_nothing(const TransferDescriptor& descriptor) {
  return std::all_of(descriptor.axes.begin(), descriptor.axes.end(), [](const TransferAxis& axis) {
    return std::all_of(axis.pieces.begin(), axis.pieces.end(), [&](const Piece& piece) {
      return piece.source == piece.destination &&
             (piece.count == 1 || axis.source_stride == axis.destination_stride);
    });
  });
}

}  // namespace

TransferDescriptor redistribute(const Layout& from, const Address& from_address, const Layout& to,
                                const Address& to_address, int64_t element_bytes) {
  AxisQueue sources(from);
  AxisQueue destinations(to);
  TransferDescriptor descriptor{from_address,
                                to_address,
                                element_bytes,
                                {intersect(sources.copies(), destinations.copies(), element_bytes)}};
  while (!sources.empty()) {
    LayoutAxis source = sources.take();
    LayoutAxis destination = destinations.take();
    while (source.extent != destination.extent) {
      if (source.extent < destination.extent) {
        source = merged(source, sources.take());
      } else {
        destination = merged(destination, destinations.take());
      }
    }
    descriptor.axes.push_back(intersect(std::move(source), destination, element_bytes));
  }
  // Sorting the axes into the destination's memory order exposes the contiguous runs.
  std::stable_sort(descriptor.axes.begin() + 1, descriptor.axes.end(),
                   [](const TransferAxis& a, const TransferAxis& b) {
                     return a.destination_stride > b.destination_stride;
                   });
  return descriptor;
}

Transfer transfer_of(const Layout& from, const Address& from_address, const Layout& to,
                     const Address& to_address, int64_t element_bytes) {
  const Transfer::Route from_tiles = to.in_dram ? Transfer::Route::to_dram : Transfer::Route::between_tiles;
  return {from.in_dram ? Transfer::Route::from_dram : from_tiles,
          redistribute(from, from_address, to, to_address, element_bytes)};
}

Transfer broadcast_scale(const Layout& from, const Address& from_address, const TileSet& tiles,
                         const Address& to_address) {
  Layout copies{.axes = {LayoutAxis()}};
  for (const TileId tile : tiles) copies.axes.front().spans.push_back({0, 1, tile});
  Transfer transfer = transfer_of(from, from_address, copies, to_address, formats::int32.bytes());
  transfer.is_control = true;
  return transfer;
}

bool matches_layout(const Layout& held, const Layout& wanted) {
  return !held.in_dram && held.elements_per_tile >= wanted.elements_per_tile &&
         moves_nothing(redistribute(held, 0, wanted, 0, 1));
}

}  // namespace tilesim
