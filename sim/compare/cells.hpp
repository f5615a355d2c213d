#pragma once

#include <functional>

#include "sim/compare/layers.hpp"
#include "sim/run/run.hpp"

namespace tilesim {

/// Every layer runs with every combination of these lists. An empty list leaves that choice to the workload.
struct ComparePlan {
  RunOptions run;  ///< The lists below replace the architecture and the partials of these options.
  Names archs;
  Names formats;
  Names partials;
  Names algorithms;  ///< Each is direct, winograd, winograd2, winograd4 or auto.
  Names layers;
  int threads = 0;
};

struct CellMetrics {
  int64_t cycles = 0;
  double seconds = 0;
  int64_t issued_macs = 0;
  int64_t peak_tile_bytes = 0;
  std::optional<double> sqnr_db;  ///< It is infinite for an exact result, and absent without a reference.
};

/// A cell is the outcome of one layer on one architecture, in one variant.
struct Cell {
  std::string layer;
  std::string arch;
  std::string format;
  std::string partials;
  std::string algorithm;
  std::optional<CellMetrics> metrics;
  std::optional<Error> failure;
  std::string slow_path;
  Names warnings;  ///< The warning about the slow path is left out.
};

/// Runs each architecture's cells in a child process, because SystemC elaborates once. That process calls
/// `starting` before each cell.
std::vector<Cell> run_cells(const ComparePlan& plan, const std::function<void(const Cell&)>& starting);

/// Returns a table for a person. A cell that failed has no metrics, and its reason stands below the table.
std::string to_markdown(const std::vector<Cell>& cells);
std::string to_csv(const std::vector<Cell>& cells);

}  // namespace tilesim
