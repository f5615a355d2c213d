#pragma once

#include "workloads/kernels/builder.hpp"

namespace tilesim {

/// A view describes a strided array in DRAM, or on each tile of a set.
struct View {
  const Format* format = nullptr;
  Shape shape;
  Strided at;

  Typed typed() const { return {format, at}; }
  View permuted(const std::vector<size_t>& order) const;
  /// A negative step goes backwards.
  View sliced(size_t axis, int64_t begin, int64_t count, int64_t step = 1) const;
  /// Splits the axis in two, of which the outer one has the extent `outer`.
  View split(size_t axis, int64_t outer) const;
  /// Merges `count` axes, starting at `axis`, into one. Returns nothing unless one stride covers them.
  std::optional<View> merged(size_t axis, size_t count) const;
  /// Appends an axis of `count` taps, which are `step` entries apart along `axis`.
  View with_taps(size_t axis, int64_t count, int64_t step) const;
  /// Broadcasts by NumPy's rules.
  View broadcast(const Shape& wider) const;
  /// Returns the axes from the outermost in memory to the innermost.
  std::vector<size_t> memory_order() const;
};

View dense_view(const Address& address, const Format& format, const Shape& shape);
/// `order` lists the axes from the outermost in memory to the innermost.
View dense_view(const Address& address, const Format& format, const Shape& shape,
                const std::vector<size_t>& order);

/// Returns how many entries the largest shard has along the axis.
int64_t entries_of(const LayoutAxis& axis);
/// Returns a view, with the layout's axes, that is large enough to cover any tile's shard.
View local_view(const Layout& layout, const Address& address, const Format& format);

/// Removes the gaps from the layout's strides, and keeps the axes' order in memory.
void compact(Layout& layout);
void compact(Layout& layout, const std::vector<size_t>& memory_order);

}  // namespace tilesim
