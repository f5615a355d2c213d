#pragma once

#include <vector>

#include "workloads/drivers/plan.hpp"
#include "workloads/drivers/tile/hbc/owners.hpp"

namespace tilesim {

struct ShardedTable {
  Layout layout;
  Address address;
  const Format* format = nullptr;
  Typed answers;  ///< The answers are a row that is sharded over the owners.
};

/// Describes a look-up of the owners' keys in tables of equal length, which may have any layout on the tiles.
struct TableLookup {
  Owners owners;
  bool search = false;  ///< This has the same meaning as `Lookup::search`.
  Typed keys;
  int64_t entries = 1;
  std::vector<ShardedTable> tables;
};

/// The exchange is static, so a key cannot be sent to the tile that has its entry. The tiles form a grid
/// instead: along one side the tables are cut into parts, and along the other the owners into teams, each
/// with its own copy of the tables. Every key goes to all of its team's parts, every part answers, and the
/// owner picks the right answer. With one part, each owner has all of the tables.
struct LookupGrid {
  int64_t parts = 1;
  int64_t steps = 1;  ///< The owners process their keys in this many steps.
};

/// Returns the grid that fits the budget at the lowest price for its cycles and code, or else the smallest.
LookupGrid choose_grid(const Architecture& arch, const TableLookup& lookup, int64_t budget_bytes,
                       const Prices& prices);

void emit_lookup(KernelBuilder& code, const TableLookup& lookup, const LookupGrid& grid, int64_t tile_count);

}  // namespace tilesim
