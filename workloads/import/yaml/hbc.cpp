// Reads the keys of the hbc operator.

#include <fmt/format.h>

#include <limits>

#include "support/arithmetic.hpp"
#include "workloads/import/yaml/operators.hpp"

namespace tilesim {
namespace {

constexpr int64_t largest_count = std::numeric_limits<int32_t>::max();

void refuse_keys(const Yaml& item, const Names& keys, std::string_view why) {
  for (const std::string& key : keys) {
    if (const Yaml* entry = item.find(key)) entry->fail(fmt::format("{} {}", key, why));
  }
}

void add_operand(const Yaml& item, std::string_view key, const Scope& scope, Operator& op) {
  op.set_operand(key, look_up(scope, item.at(key)));
}

void read_segments(const Yaml& item, const Scope& scope, Operator& op) {
  if (item.find("segment_values") == nullptr) {
    return refuse_keys(item, {"segment_lengths", "segment_offsets", "num_segments"}, "needs segment_values");
  }
  const bool has_offsets = item.find("segment_offsets") != nullptr;
  if (has_offsets) refuse_keys(item, {"segment_lengths"}, "does not go with segment_offsets");
  op.set_parameter("num_segments", real(item.at("num_segments").as_integer(0, largest_count)));
  add_operand(item, "segment_values", scope, op);
  add_operand(item, has_offsets ? "segment_offsets" : "segment_lengths", scope, op);
}

void read_bins(const Yaml& item, const Scope& scope, Operator& op) {
  if (item.find("bin_boundaries") != nullptr) {
    refuse_keys(item, {"lower_bound", "upper_bound"}, "does not go with bin_boundaries");
    add_operand(item, "bin_boundaries", scope, op);
  }
  // Without `num_bins`, tables of the wrong length could be mistaken for tables with another number of bins.
  if ((op.has("segment_values") && !op.has("bin_boundaries")) || item.find("num_bins") != nullptr) {
    op.set_parameter("num_bins", real(item.at("num_bins").as_integer(1, largest_count)));
  }
}

}  // namespace

void read_hbc(const Yaml& item, const Scope& scope, Operator& op) {
  read_segments(item, scope, op);
  read_bins(item, scope, op);
  for (const char* key : {"lower_bound", "upper_bound", "positive_weight", "bin_ctr_weight_value"}) {
    if (const Yaml* value = item.find(key)) op.set_parameter(key, value->as_real());
  }
  if (op.parameter("positive_weight") <= 0) item.at("positive_weight").fail_expecting("a number above 0");
  if (const Yaml* count = item.find("bin_ctr_in_use_after")) {
    op.set_parameter("bin_ctr_in_use_after", real(count->as_integer(-(int64_t{1} << 53), int64_t{1} << 53)));
  }
  if (const Yaml* precision = item.find("precision"); precision != nullptr && precision->word() != "mixed") {
    if (precision->word() != "float32") precision->fail_expecting("mixed or float32");
    op.set_parameter("precision_bits", 32);
  }
}

}  // namespace tilesim
