// These functions give the cycles of the vector unit's instructions.
#pragma once

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

/// Returns the cycles to move or clear bytes within an instruction, without the instruction's launch.
int64_t local_move_cycles(const TileConfig& tiles, int64_t runs, int64_t run_bytes);

int64_t fill_cycles(const TileConfig& tiles, int64_t runs, int64_t run_bytes);
int64_t copy_cycles(const TileConfig& tiles, int64_t runs, int64_t run_bytes);
/// Returns the cycles of a transposing copy. The source is contiguous in runs of `rows` elements, and the
/// destination in runs of `columns` elements along another axis.
int64_t transposition_cycles(const TileConfig& tiles, int64_t elements, int64_t element_bytes, int64_t rows,
                             int64_t columns);
int64_t copy_cycles(const TileConfig& tiles, const Copy& copy);
int64_t cast_cycles(const TileConfig& tiles, const Format& from, const Format& to, int64_t count);

/// Finding scales takes a pass over the values and a division for each block. Packing and unpacking take a
/// cast, and a product if the scales are no powers of two.
int64_t block_cast_cycles(const TileConfig& tiles, const BlockCast& cast);
// The next two are parts of a matrix instruction, and have no launch of their own.
int64_t widening_cycles(const TileConfig& tiles, const Encoding& encoding, const Format& to, int64_t count);
/// Returns the cycles to multiply sums by their two scales, and to add them to the partials.
int64_t scaling_cycles(const TileConfig& tiles, int64_t sums);
/// Costs an instruction like `epilogue` at these sizes. The outputs are contiguous in runs of `run`.
int64_t epilogue_cycles(const TileConfig& tiles, const MatrixEpilogue& epilogue, int64_t outputs,
                        int64_t depth, int64_t run);
int64_t epilogue_cycles(const TileConfig& tiles, const MatrixEpilogue& epilogue);

int64_t map_cycles(const TileConfig& tiles, const Map& map);
int64_t reduce_cycles(const TileConfig& tiles, const Reduce& reduce);
/// Returns the number of lanes with which the reduction is fastest, and the lowest of several.
int64_t fastest_lanes(const TileConfig& tiles, Reduce reduce);
int64_t lookup_cycles(const TileConfig& tiles, const Lookup& lookup);
int64_t transform_cycles(const TileConfig& tiles, const Transform& transform);

}  // namespace tilesim
