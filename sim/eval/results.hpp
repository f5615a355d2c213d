// These types hold the results of an evaluation. docs/choosing-a-format.md defines every metric.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/arch/architecture.hpp"
#include "models/rtl/cosim.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Scores tell how well one graph classifies a set of samples.
struct Scores {
  int64_t samples = 0;
  int64_t correct = 0;
  int64_t agreeing = 0;   ///< These samples get the class that the reference picks.
  int64_t nonfinite = 0;  ///< A sample with a non-finite score is neither correct nor agreeing.
  std::optional<double> sqnr_db;
  int64_t cycles = 0;  ///< The cycles are those of one batch.
  std::optional<std::string> first_nan;
};

struct Budget {
  std::optional<double> min_sqnr_db;
  std::optional<double> min_agreement_percent;

  bool is_given() const { return min_sqnr_db || min_agreement_percent; }
  bool is_met_by(const Scores& scores) const;
};

struct Sensitivity {
  std::string layer;
  std::optional<double> sqnr_db;  ///< The output has this SQNR when only this layer is narrow.
};

struct BudgetResult {
  bool is_met = false;  ///< This and `scores` are for the samples that chose the layers.
  Names float16_layers;
  Scores scores;
  std::vector<Sensitivity> sensitivities;  ///< The worst is first. It is empty unless a search ran.
  Scores held_out;                         ///< These are for the other samples.
  bool is_met_held_out = false;
};

struct FormatResult {
  std::string format;
  std::optional<Scores> scores;
  std::optional<Error> failure;
  std::optional<BudgetResult> budget;
  std::string file;
};

struct EvalReport {
  std::string workload;
  Architecture arch;
  uint64_t seed = 0;
  int64_t batch = 1;
  int64_t calibration_samples = 0;
  ScaleRule rule;
  Rounding rounding = Rounding::nearest_even;
  std::optional<std::string> weight_format;
  std::optional<std::string> activation_format;
  std::optional<std::string> attention_format;
  std::optional<double> smoothing;
  Scores reference;
  std::vector<FormatResult> results;
  std::optional<CosimCounts> cosim;
  Names warnings;
};

std::string to_json(const EvalReport& report);
/// The table leaves out the warnings.
std::string to_table(const EvalReport& report);

}  // namespace tilesim
