#pragma once

#include "workloads/drivers/common/emitter.hpp"

// Emits casts to and from tensors that are stored in parts. Every back end uses these functions.

namespace tilesim {

/// Holds some whole blocks of a tensor, on both sides of the cast.
struct BlockViews {
  const Format* format;  ///< This is the format that is stored in parts.
  BlockLayout blocks;    ///< The block may be larger than the views.
  View values;
  View codes;
  PerTable<View> tables;  ///< A table that the format lacks has no format either.

  /// Returns the instruction, with the default rounding and no log2 scale.
  BlockCast instruction(BlockCast::Step step) const;
};

/// Returns whether the operator, a block cast, writes parts. Otherwise it reads them.
inline bool packs(const Graph& graph, const Operator& cast) {
  return graph.values[cast.result()].storage.has_value();
}

/// Returns the format of the parts that a block cast writes or reads.
inline const Format& format_in_parts(const Graph& graph, const Operator& cast) {
  return *graph.type_of(packs(graph, cast) ? cast.result() : cast.operands.front()).format;
}

/// Returns whether the table has one entry, which follows from the tensor's largest magnitude.
inline bool is_for_the_tensor(const Format& format, Table table) {
  return table == Table::tensor_scale || format.scaling.block.is_whole_tensor();
}

/// Computes those tables.
void emit_tensor_scales(VectorEmitter& emitter, const Format& format, const Address& largest,
                        const PerTable<View>& tables);

/// Emits the emitter's operator. If that packs, it first finds the scales that are not for the whole tensor.
void emit_block_cast(VectorEmitter& emitter, const BlockViews& views, const Log2Scale& scale);

}  // namespace tilesim
