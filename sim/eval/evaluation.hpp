#pragma once

#include <string>

#include "sim/eval/results.hpp"
#include "sim/run/run.hpp"

namespace tilesim {

struct EvalOptions {
  RunOptions run;  ///< `run`'s format is ignored. Its save folder gets a workload file for each format.
  std::string data;
  Names formats;  ///< If no format is given, the model runs unconverted.
  int64_t calibration_samples = 32;
  Budget budget;
};

/// Scores the model in each format. If one of several formats cannot run, the report records its failure. A
/// process can call this only once, because SystemC elaborates only once.
EvalReport evaluate_model(const EvalOptions& options);

}  // namespace tilesim
