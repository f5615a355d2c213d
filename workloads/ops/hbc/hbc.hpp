// Defines histogram binning calibration (HBC), following FBGEMM.
#pragma once

#include <cmath>

#include "isa/numerics/elementary.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// The inputs are the logits, the examples and the positives of each bin, then the segments' values and their
/// lengths or offsets if there are segments, and last the bin boundaries if there are any.
struct HbcSettings {
  enum class Segments { none, lengths, offsets };
  enum Input : size_t { logits, examples, positives, segment_values, segment_extents };

  Segments segments = Segments::none;
  bool has_boundaries = false;
  int64_t num_segments = 0;
  int64_t num_bins = 0;  ///< Each segment has this many bins.
  double positive_weight = 0;
  double lower_bound = 0;
  double upper_bound = 0;
  int64_t in_use_after = 0;
  double table_weight = 0;
  const Format* precision = nullptr;

  double bin_width() const { return (upper_bound - lower_bound) / static_cast<double>(num_bins); }
  double logit_shift() const { return portable::log(positive_weight); }
};

/// Collects the settings from the operator's parameters and the names of its operands.
HbcSettings hbc_settings(const Operator& op);

/// Returns the predictions and the bin ids as FBGEMM computes them for logits of the format `type`, but with
/// bins kept inside their segment. The logits are multiplied by 2^log2_scale and rounded to `type` first.
Arrays calibrate(const HbcSettings& hbc, const ArrayViews& inputs, int log2_scale, const Format& type);

// The device runs these expressions in FBGEMM's order and precisions. Each reads tensors in the order given.

/// Computes probabilities from the logits. `type` is the format of the prediction.
Expression probability(const HbcSettings& hbc, const Format& type);
/// Computes bins, numbered from 1, from the probabilities. The result is not clamped, so it may be no bin.
Expression bins_up_to(const HbcSettings& hbc);
/// Computes bins, numbered from 0 and clamped into the segment, from the probabilities.
Expression uniform_bin(const HbcSettings& hbc);
/// Computes each element's segment from its first segment value and the number of its values.
Expression segment_number(const HbcSettings& hbc);
/// Computes the bin ids from the segments and the bins.
Expression bin_id(const HbcSettings& hbc);
/// Computes the calibrated predictions from the probabilities, the examples and the positives.
Expression prediction(const HbcSettings& hbc);

}  // namespace tilesim
