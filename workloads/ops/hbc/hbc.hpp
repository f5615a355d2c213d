// Histogram binning calibration, as FBGEMM defines it.
#pragma once

#include <cmath>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// The inputs are the logits, the examples and the positives of each bin, then the segments' values and their
/// lengths or offsets if there are segments, and last the boundaries if there are those.
struct HbcSettings {
  enum class Segments { none, lengths, offsets };
  enum Input : size_t { logits, examples, positives, segment_values, segment_extents };

  Segments segments = Segments::none;
  bool has_boundaries = false;
  int64_t num_segments = 0;
  int64_t num_bins = 0;  ///< Each segment has this many.
  double positive_weight = 0;
  double lower_bound = 0;
  double upper_bound = 0;
  int64_t in_use_after = 0;
  double table_weight = 0;
  const Format* precision = nullptr;

  double bin_width() const { return (upper_bound - lower_bound) / static_cast<double>(num_bins); }
  /// Through a wider type, so that the last bit does not depend on the host's FMA unit.
  double logit_shift() const {
    return static_cast<double>(std::log(static_cast<long double>(positive_weight)));
  }
};

/// Collects the settings from the operator's parameters and the names of its operands.
HbcSettings hbc_settings(const Operator& op);

/// Returns the predictions and the bin ids as FBGEMM computes them for logits of the format `type`, but with
/// bins kept inside their segment. The logits are multiplied by 2^log2_scale and rounded to `type` first.
Arrays calibrate(const HbcSettings& hbc, const ArrayViews& inputs, int log2_scale, const Format& type);

// The device's arithmetic follows FBGEMM's order and precisions. Each comment lists the tensors that are
// read.

/// It reads the logits. `type` is the format of the prediction.
Expression probability(const HbcSettings& hbc, const Format& type);
/// It reads the probabilities, and counts the bins from 1. Its result may be no bin.
Expression bins_up_to(const HbcSettings& hbc);
/// It reads the probabilities, and clamps the bin into the segment.
Expression uniform_bin(const HbcSettings& hbc);
/// It reads each element's first segment value, and the number of its values.
Expression segment_number(const HbcSettings& hbc);
/// It reads the segments and the bins.
Expression bin_id(const HbcSettings& hbc);
/// It reads the probabilities, the examples and the positives.
Expression prediction(const HbcSettings& hbc);

}  // namespace tilesim
