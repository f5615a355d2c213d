// The cycles of the vector unit's instructions.
#pragma once

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

/// Moving or clearing bytes within an instruction that has been launched.
int64_t local_move_cycles(const TileConfig& tiles, int64_t runs, int64_t run_bytes);

int64_t fill_cycles(const TileConfig& tiles, int64_t runs, int64_t run_bytes);
int64_t copy_cycles(const TileConfig& tiles, int64_t runs, int64_t run_bytes);
/// A copy whose elements lie `rows` at a time side by side in the source, and `columns` at a time in the
/// destination, but along another axis.
int64_t transposition_cycles(const TileConfig& tiles, int64_t elements, int64_t element_bytes, int64_t rows,
                             int64_t columns);
int64_t copy_cycles(const TileConfig& tiles, const Copy& copy);
int64_t cast_cycles(const TileConfig& tiles, const Format& from, const Format& to, int64_t count);

/// Of an instruction like this one, but for these sizes. `run` of the outputs at a time are neighbours.
int64_t epilogue_cycles(const TileConfig& tiles, const MatrixEpilogue& epilogue, int64_t outputs,
                        int64_t depth, int64_t run);
int64_t epilogue_cycles(const TileConfig& tiles, const MatrixEpilogue& epilogue);

int64_t map_cycles(const TileConfig& tiles, const Map& map);
int64_t fold_cycles(const TileConfig& tiles, const Reduce& reduce);
int64_t lookup_cycles(const TileConfig& tiles, const Lookup& lookup);
int64_t transform_cycles(const TileConfig& tiles, const Transform& transform);

}  // namespace tilesim
