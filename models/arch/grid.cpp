#include "models/arch/grid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Plans split the tiles by factors, so whole rows are worth a shape of up to four to one. DRAM's ports are
/// at the ends of the rows, so those are the short side.
int64_t columns_for(int64_t tiles) {
  const auto square = static_cast<int64_t>(std::sqrt(real(tiles)));
  for (int64_t columns = square; 4 * columns * columns >= tiles; --columns) {
    if (tiles % columns == 0) return columns;
  }
  return square;
}

/// Returns the size that the key gives, or else one that has room for the lines that are listed, or else
/// zero.
int64_t given_size(int64_t size, const std::vector<int64_t>& tile_lines, const GridConfig& config,
                   size_t dimension) {
  if (size > 0 || tile_lines.empty()) return size;
  int64_t last = *std::max_element(tile_lines.begin(), tile_lines.end());
  for (const Router& port : config.dram_ports) last = std::max(last, port.at(dimension));
  return last + 1;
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
  Grid grid{{given_size(config.columns, config.tile_columns, config, 0),
             given_size(config.rows, config.tile_rows, config, 1)},
            {},
            config.dram_ports};
  auto& [columns, rows] = grid.size;
  const std::vector<int64_t> given_rows = given_or_first(config.tile_rows, rows);
  if (columns == 0) columns = rows > 0 ? ceil_div(count, std::ssize(given_rows)) : columns_for(count);
  const std::vector<int64_t> tile_columns = given_or_first(config.tile_columns, columns);
  if (rows == 0) rows = ceil_div(count, std::ssize(tile_columns));
  for (const int64_t row : given_or_first(config.tile_rows, rows)) {
    for (const int64_t column : tile_columns) {
      if (std::ssize(grid.tiles) < count) grid.tiles.push_back({column, row});
    }
  }
  // On a ring the two ends are neighbours.
  const int64_t far_column = arch.exchange.topology() == Topology::torus ? columns / 2 : columns - 1;
  for (int64_t row = 0; row < rows && config.dram_ports.empty(); ++row) {
    grid.dram_ports.insert(grid.dram_ports.end(), {Router{0, row}, Router{far_column, row}});
  }
  return grid;
}

}  // namespace tilesim
