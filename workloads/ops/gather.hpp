// Brings each form of gather into one.
#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// The table is read as [batch, outer, entries, inner], and the result as [batch, outer, picks, inner]. The
/// indices are [batch, picks, coordinates], or [batch, picks, inner] if each element has its own.
struct GatherSizes {
  int64_t batch = 1;
  int64_t outer = 1;
  Shape extents;  ///< Each coordinate of a pick indexes an axis of this extent.
  int64_t picks = 1;
  int64_t inner = 1;
  bool is_per_element = false;
  Shape result_shape;

  int64_t entries() const { return element_count(extents); }
  int64_t coordinates() const { return std::ssize(extents); }
  /// Returns how many different indices the elements of one pick have.
  int64_t inner_indices() const { return is_per_element ? inner : 1; }
};

/// Refuses operands that do not go together.
GatherSizes gather_sizes(const Graph& graph, const Operator& op);

/// Returns the int32 number of the entry that the coordinates name. Tensor i is coordinate i, in this format.
/// A coordinate outside its axis is a fault.
Expression entry_expression(const GatherSizes& sizes, const Format& format);

}  // namespace tilesim
