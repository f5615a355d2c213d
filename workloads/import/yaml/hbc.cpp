#include "workloads/import/yaml/hbc.hpp"

#include <fmt/format.h>

#include <limits>

namespace tilesim {
namespace {

constexpr int64_t largest_count = std::numeric_limits<int32_t>::max();

void refuse_keys(const Yaml& item, const Names& keys, std::string_view why) {
  for (const std::string& key : keys) {
    if (const Yaml* entry = item.find(key)) entry->fail(fmt::format("{} {}", key, why));
  }
}

void read_segments(const Yaml& item, const Scope& scope, HbcAttributes& hbc, std::vector<ValueId>& inputs) {
  const Yaml* values = item.find("segment_values");
  if (values == nullptr) {
    refuse_keys(item, {"segment_lengths", "segment_offsets", "num_segments"}, "needs segment_values");
    return;
  }
  const Yaml* offsets = item.find("segment_offsets");
  if (offsets != nullptr) refuse_keys(item, {"segment_lengths"}, "does not go with segment_offsets");
  hbc.segments = offsets != nullptr ? HbcAttributes::Segments::offsets : HbcAttributes::Segments::lengths;
  hbc.num_segments = item.at("num_segments").as_integer(0, largest_count);
  inputs.push_back(look_up(scope, *values));
  inputs.push_back(look_up(scope, offsets != nullptr ? *offsets : item.at("segment_lengths")));
}

void read_bins(const Yaml& item, const Scope& scope, HbcAttributes& hbc, std::vector<ValueId>& inputs) {
  if (const Yaml* boundaries = item.find("bin_boundaries")) {
    refuse_keys(item, {"lower_bound", "upper_bound"}, "does not go with bin_boundaries");
    hbc.has_boundaries = true;
    inputs.push_back(look_up(scope, *boundaries));
  }
  // Without it, tables of the wrong length could pass for tables of other bins.
  const bool needs_count = hbc.segments != HbcAttributes::Segments::none && !hbc.has_boundaries;
  if (needs_count || item.find("num_bins") != nullptr) {
    hbc.num_bins = item.at("num_bins").as_integer(1, largest_count);
  }
  if (const Yaml* bound = item.find("lower_bound")) hbc.lower_bound = bound->as_real();
  if (const Yaml* bound = item.find("upper_bound")) hbc.upper_bound = bound->as_real();
}

}  // namespace

HbcAttributes read_hbc(const Yaml& item, const Scope& scope, std::vector<ValueId>& inputs) {
  HbcAttributes hbc;
  read_segments(item, scope, hbc, inputs);
  read_bins(item, scope, hbc, inputs);
  if (const Yaml* weight = item.find("positive_weight")) {
    hbc.positive_weight = weight->as_real();
    if (hbc.positive_weight <= 0) weight->fail_expecting("a number above 0");
  }
  if (const Yaml* count = item.find("bin_ctr_in_use_after")) {
    hbc.in_use_after = count->as_integer(-(int64_t{1} << 53), int64_t{1} << 53);
  }
  if (const Yaml* weight = item.find("bin_ctr_weight_value")) hbc.table_weight = weight->as_real();
  if (const Yaml* precision = item.find("precision")) {
    if (precision->word() != "mixed" && precision->word() != "float32") {
      precision->fail_expecting("mixed or float32");
    }
    if (precision->word() == "float32") hbc.precision = &formats::float32;
  }
  return hbc;
}

}  // namespace tilesim
