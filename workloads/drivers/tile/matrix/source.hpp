#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "isa/encoding.hpp"
#include "support/arithmetic.hpp"
#include "workloads/drivers/plan.hpp"
#include "workloads/drivers/tile/matrix/loops.hpp"

// Describes the tensors that a matrix unit reads: the codes of its two operands, and their tables.

namespace tilesim {

/// So many entries are stored for so many indices along an axis. With no entries, one serves all indices.
struct Granule {
  int64_t entries = 1;
  int64_t indices = 1;

  bool is_shared() const { return entries == 0; }
  /// Returns the entries for the first so many indices.
  int64_t of(int64_t count) const {
    return entries == indices ? count
                              : std::max<int64_t>(ceil_div(count * entries, indices), is_shared() ? 1 : 0);
  }
  /// Returns the fewest indices that take whole entries.
  int64_t grain() const { return indices / std::gcd(entries, indices); }
};

/// Holds a tensor's layout before the operator runs, and a summary of that layout for quick estimates.
struct Source {
  MatrixOperand operand;  ///< The extents count stored entries.
  bool is_weights = false;
  std::optional<Table> table;
  PerAxis<Granule> granules;
  const Format* format = nullptr;
  /// The matrix unit reads the tensor in this format, which is wider if the unit cannot read `format`.
  const Format* unit_format = nullptr;
  int64_t padding_byte = 0;  ///< Padding must stand for zero, so it is filled with any zero point.
  AxisOrder buffer_order{};
  Layout layout;
  CastChain chain;  ///< Only a free constant, whose layout the driver may choose, has a cast chain.
  AxisCounts spans = all_ones;  ///< One tile's shard covers this many entries along each axis.
  AxisCounts strides{};
  AxisCounts tile_strides{};  ///< The next shard along an axis is about so many tiles further.
  AxisOrder order{};          ///< The axes are sorted by `strides`, outermost first.
  int64_t tiles = 1;
  bool comes_by_dma = false;
  /// A search tries many numbers of steps for each split of the work, and those do not change this estimate.
  mutable std::map<decltype(AxisCounts::items), double> link_cycles_per_byte;

  bool is_free() const { return !chain.empty(); }
  bool is_widened() const { return format != unit_format; }

  /// Returns whether another part of the work along the axis needs other entries.
  bool varies_along(Axis axis) const {
    const bool lacks =
        is_weights ? axis == Axis::batch || axis == Axis::row || axis == Axis::column : axis == Axis::out;
    return !lacks && !granules[axis].is_shared();
  }

  AxisCounts entries_for(AxisCounts counts) const {
    for (const Axis axis : all_axes) counts[axis] = granules[axis].of(counts[axis]);
    return counts;
  }
};

/// Fills in the summary from the source's layout.
void summarise(Source& source);

/// Gives the source its layout from the request, or else an even one, and summarises it.
void place(const PlanRequest& request, Source& source);

/// Returns the granules of a table with such blocks. Their rows are the weights' output channels, or the
/// input's columns.
PerAxis<Granule> granules_of(const BlockShape& block, bool is_weights);

}  // namespace tilesim
