#pragma once

#include <string>

#include "sim/eval/results.hpp"
#include "sim/run/run.hpp"

namespace tilesim {

struct EvalOptions {
  RunOptions run;  ///< Its format is not used. Its folder gets a workload file for each format.
  std::string data;
  Names formats;  ///< Without any, the model runs as it is.
  int64_t calibration_samples = 32;
  Budget budget;
};

/// A format that cannot run has its failure in the report. A process can do this once, because SystemC
/// elaborates once.
EvalReport evaluate_model(const EvalOptions& options);

}  // namespace tilesim
