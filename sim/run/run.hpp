#pragma once

#include <optional>
#include <string>

#include "sim/report/report.hpp"
#include "sim/session/algorithm_choice.hpp"
#include "support/text.hpp"
#include "workloads/import/load.hpp"
#include "workloads/passes/scales.hpp"

namespace tilesim {

struct RunOptions {
  std::string workload;
  std::string arch;
  Names settings;
  bool timing_only = false;
  bool reference = true;
  uint64_t seed = 0;
  Names inputs;  ///< Each [NAME=]FILE, as are the expected outputs.
  Names expected;
  std::optional<double> min_sqnr_db;
  std::optional<int64_t> batch;
  bool fuses = true;
  ConversionOptions conversion;
  bool diagnoses = false;
  bool profiles = false;
  CosimOptions cosim;
  std::optional<std::string> save_folder;
  bool save_all = false;
  std::optional<std::string> dump_program;
  std::optional<std::string> program;
};

/// The workload with its inputs, and with the precisions that the options ask for.
Graph read_graph(const RunOptions& options);

/// The passes that come before a calibration, and those after it.
void fuse_graph(Graph& graph, uint64_t seed);
void convert_graph(Graph& graph, const Observations& observations, uint64_t seed);

/// Both, with a calibration on the graph's own inputs between them. Unless it `needs_scales`, that is left
/// out where it would change no cycle.
Graph with_passes(Graph graph, uint64_t seed, bool needs_scales);
TimingPasses timing_passes(uint64_t seed);

/// From files to a report. A process can do this once, because SystemC elaborates once.
Report run_workload(const RunOptions& options);

}  // namespace tilesim
