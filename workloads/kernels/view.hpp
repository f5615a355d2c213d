#pragma once

#include "workloads/kernels/builder.hpp"

namespace tilesim {

/// A strided array in DRAM, or on each of some tiles.
struct View {
  const Format* format = nullptr;
  Shape shape;
  Strided at;

  Typed typed() const { return {format, at}; }
  View permuted(const std::vector<size_t>& order) const;
  /// A negative step goes backwards.
  View sliced(size_t axis, int64_t begin, int64_t count, int64_t step = 1) const;
  /// With the axis as [outer, the rest].
  View split(size_t axis, int64_t outer) const;
  /// With `count` axes from `axis` on as one, if their elements lie evenly.
  std::optional<View> merged(size_t axis, size_t count) const;
  /// With a further axis of `count` entries, each `step` entries along `axis` from the one before.
  View with_taps(size_t axis, int64_t count, int64_t step) const;
  /// As NumPy does it.
  View broadcast(const Shape& wider) const;
  /// The axes from the outermost in memory to the innermost.
  std::vector<size_t> memory_order() const;
};

View dense_view(const Address& address, const Format& format, const Shape& shape);
/// `order` lists the axes from the outermost in memory to the innermost.
View dense_view(const Address& address, const Format& format, const Shape& shape,
                const std::vector<size_t>& order);

}  // namespace tilesim
