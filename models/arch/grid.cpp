#include "models/arch/grid.hpp"

#include <numeric>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Plans split the tiles by factors, so whole rows are worth a shape of up to four to one.
int64_t columns_for(int64_t tiles) {
  const int64_t square = whole_cycles(std::sqrt(real(tiles)));
  for (int64_t columns = square; columns <= 2 * square; ++columns) {
    if (tiles % columns == 0) return columns;
  }
  return square;
}

std::vector<int64_t> given_or_first(const std::vector<int64_t>& given, int64_t count) {
  if (!given.empty()) return given;
  std::vector<int64_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

Grid grid_of(const Architecture& arch) {
  const GridConfig& config = arch.exchange.grid;
  const int64_t count = arch.tiles.count;
  Grid grid{{config.columns, config.rows}, {}, config.dram_ports};
  auto& [columns, rows] = grid.size;
  if (columns == 0) columns = rows > 0 ? ceil_div(count, rows) : columns_for(count);
  const std::vector<int64_t> tile_columns = given_or_first(config.tile_columns, columns);
  if (rows == 0) rows = ceil_div(count, std::ssize(tile_columns));
  for (const int64_t row : given_or_first(config.tile_rows, rows)) {
    for (const int64_t column : tile_columns) {
      if (std::ssize(grid.tiles) < count) grid.tiles.push_back({column, row});
    }
  }
  for (int64_t row = 0; row < rows && config.dram_ports.empty(); ++row) {
    grid.dram_ports.insert(grid.dram_ports.end(), {Router{0, row}, Router{columns - 1, row}});
  }
  return grid;
}

}  // namespace tilesim
