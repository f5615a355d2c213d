// The arithmetic of histogram binning calibration, in FBGEMM's order and precisions.
#pragma once

#include "workloads/drivers/plan.hpp"
#include "workloads/graph/attributes.hpp"

namespace tilesim {

/// `type` is the format of the prediction.
ExpressionBuilder probability(const HbcAttributes& hbc, const Typed& logits, const Format& type);
/// Counts the bins that it has to move into the segment.
ExpressionBuilder uniform_bin(const HbcAttributes& hbc, const Typed& probabilities);
/// From each element's first value, and the number of its values.
ExpressionBuilder segment_number(const HbcAttributes& hbc, const Typed& values, const Typed& lengths);
ExpressionBuilder bin_id(const HbcAttributes& hbc, const Typed& segments, const Typed& bins);
ExpressionBuilder prediction(const HbcAttributes& hbc, const Typed& probabilities, const Typed& examples,
                             const Typed& positives);

}  // namespace tilesim
