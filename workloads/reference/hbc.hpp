#pragma once

#include <span>
#include <vector>

#include "workloads/graph/attributes.hpp"
#include "workloads/reference/error_measures.hpp"

namespace tilesim {

struct Calibrated {
  std::vector<double> predictions;
  std::vector<double> bin_ids;
};

/// Histogram binning calibration as FBGEMM computes it for logits of the format `type`, with bins kept inside
/// their segment. With float64 nothing is narrowed. The logits are multiplied by 2^log2_scale and rounded to
/// `type` first.
Calibrated calibrate(const HbcAttributes& hbc, const std::vector<std::span<const double>>& inputs,
                     int log2_scale, const Format& type);

CalibrationChange measure_change(const Calibrated& result, const Calibrated& baseline);

}  // namespace tilesim
