#pragma once

#include <functional>

#include "sim/compare/layers.hpp"
#include "sim/run/run.hpp"

namespace tilesim {

/// Every layer runs with every combination. An empty list leaves that choice to the workload.
struct ComparePlan {
  RunOptions run;  ///< Its architecture and partials are not used.
  Names archs;
  Names formats;
  Names partials;
  Names algorithms;  ///< direct, winograd, winograd2, winograd4 or auto.
  Names layers;
  int threads = 0;
};

struct CellMetrics {
  int64_t cycles = 0;
  double seconds = 0;
  int64_t issued_macs = 0;
  int64_t peak_tile_bytes = 0;
  std::optional<double> sqnr_db;  ///< Infinite for an exact result; absent without a reference.
};

/// One layer, run one way.
struct Cell {
  std::string layer;
  std::string arch;
  std::string format;
  std::string partials;
  std::string algorithm;
  std::optional<CellMetrics> metrics;
  std::optional<Error> failure;
  std::string slow_path;
  Names warnings;  ///< Without that of the slow path.
};

/// Runs each cell in a process of its own, because SystemC elaborates once. `starting` hears of each cell
/// before it runs.
std::vector<Cell> run_cells(const ComparePlan& plan, const std::function<void(const Cell&)>& starting);

}  // namespace tilesim
