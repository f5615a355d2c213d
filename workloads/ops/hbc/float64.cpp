#include <algorithm>
#include <cmath>

#include "workloads/ops/element.hpp"
#include "workloads/ops/hbc/hbc.hpp"

namespace tilesim {
namespace {

double rounded(const Format& type, double value) {
  return type.bits > 32 ? value : decode(type, encode(type, static_cast<float>(value)));
}

double probability_of(const HbcSettings& hbc, const Format& type, double logit) {
  const double shifted = rounded(type, decode(type, encode(type, logit)) + hbc.logit_shift());
  const double odds = type.bits > 32 ? portable::exp(-shifted)
                                     : static_cast<float>(portable::exp(static_cast<float>(-shifted)));
  return 1 / (1 + odds);
}

int64_t bin_of(const HbcSettings& hbc, std::span<const double> boundaries, double p) {
  if (hbc.has_boundaries) {
    return std::lower_bound(boundaries.begin(), boundaries.end(), p) - boundaries.begin();
  }
  const double bin = std::ceil(p / hbc.bin_width()) - 1;
  return bin > 0 ? static_cast<int64_t>(std::min(bin, static_cast<double>(hbc.num_bins - 1))) : 0;
}

std::vector<int64_t> segments_of(const HbcSettings& hbc, const ArrayViews& inputs) {
  std::vector<int64_t> segments(inputs.front().size());
  if (hbc.segments == HbcSettings::Segments::none) return segments;
  const std::span<const double> extents = inputs[HbcSettings::segment_extents];
  size_t first = 0;
  for (size_t i = 0; i < segments.size(); ++i) {
    const double length =
        hbc.segments == HbcSettings::Segments::offsets ? extents[i + 1] - extents[i] : extents[i];
    const double value = length == 1 ? inputs[HbcSettings::segment_values][first] : -1;
    if (value >= 0 && value < static_cast<double>(hbc.num_segments)) {
      segments[i] = static_cast<int64_t>(value) + 1;
    }
    first += static_cast<size_t>(length);
  }
  return segments;
}

}  // namespace

Arrays calibrate(const HbcSettings& hbc, const ArrayViews& inputs, int log2_scale, const Format& type) {
  const std::vector<int64_t> segments = segments_of(hbc, inputs);
  Arrays results(2);
  for (size_t i = 0; i < segments.size(); ++i) {
    const double p = probability_of(hbc, type, std::ldexp(inputs.front()[i], log2_scale));
    const int64_t id = segments[i] * hbc.num_bins + bin_of(hbc, inputs.back(), p);
    const double examples = inputs[HbcSettings::examples][id];
    const double blended =
        inputs[HbcSettings::positives][id] / examples * hbc.table_weight + p * (1 - hbc.table_weight);
    results[0].push_back(rounded(type, examples > static_cast<double>(hbc.in_use_after) ? blended : p));
    results[1].push_back(static_cast<double>(id));
  }
  return results;
}

}  // namespace tilesim
