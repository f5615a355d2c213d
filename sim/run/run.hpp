#pragma once

#include <optional>
#include <string>

#include "sim/report/report.hpp"
#include "support/text.hpp"
#include "workloads/import/load.hpp"

namespace tilesim {

struct GenerationOptions {
  std::optional<int64_t> new_tokens;  ///< Without these, a language model scores its input once.
  std::optional<int64_t> chunk_tokens;
  std::optional<Memory> kv_memory;
};

struct RunOptions {
  std::string workload;
  std::string arch;
  Names settings;
  bool timing_only = false;
  bool reference = true;
  uint64_t seed = 0;
  Names inputs;  ///< Each input, and each expected output, has the form [NAME=]FILE.
  Names expected;
  std::optional<double> min_sqnr_db;
  std::optional<int64_t> batch;
  std::optional<int64_t> tokens;
  bool fuses = true;
  ConversionOptions conversion;
  bool diagnoses = false;
  bool profiles = false;
  CosimOptions cosim;
  std::optional<Memory> weights_memory;
  GenerationOptions generation;
  std::optional<std::string> save_folder;
  bool save_all = false;
  std::optional<std::string> dump_program;
  std::optional<std::string> program;
  bool prints_passes = false;
  bool prints_kernels = false;
};

/// Reads the workload with its inputs, and with the precisions that the options ask for.
Graph read_graph(const RunOptions& options);

/// Runs a workload from its files to a report. SystemC elaborates once, so a process can do this only once.
Report run_workload(const RunOptions& options);

}  // namespace tilesim
