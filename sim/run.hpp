#pragma once

#include <optional>
#include <string>

#include "sim/report.hpp"
#include "support/text.hpp"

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
  const Format* format = nullptr;
  const Format* weight_format = nullptr;
  const Format* partials = nullptr;
  std::optional<std::string> save_folder;
  bool save_all = false;
  std::optional<std::string> dump_program;
  std::optional<std::string> program;
};

/// The workload with its inputs, fused and converted as the options say.
Graph load_graph(const RunOptions& options);

/// From files to a report. A process can do this once, because SystemC elaborates once.
Report run_workload(const RunOptions& options);

}  // namespace tilesim
