#include "workloads/ops/hbc/hbc.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "support/arithmetic.hpp"
#include "workloads/ops/initial_values.hpp"
#include "workloads/ops/table.hpp"

namespace tilesim {
namespace {

using Segments = HbcSettings::Segments;

/// Tables are limited in size because the tiles index them with int32.
constexpr int64_t most_entries = std::numeric_limits<int32_t>::max();

/// Returns the tensor, which must not be an operator's result because its values are checked before the run.
const Value& given_tensor(const Graph& graph, const Operator& op, ValueId id, std::string_view key) {
  const Value& value = graph.values[id];
  if (value.role == Role::result) {
    op.refuse(fmt::format("{} must be under 'tensors', and '{}' is an operator's result", key, value.name));
  }
  if (value.type.elements() > most_entries) {
    op.refuse(fmt::format("{} can have at most {} entries, and {}", key, most_entries, describe(value)));
  }
  return value;
}

void infer_segments(const Graph& graph, const Operator& op, HbcSettings& hbc) {
  const std::string_view key = hbc.segments == Segments::offsets ? "segment_offsets" : "segment_lengths";
  const Value& values = given_tensor(graph, op, op.operands[HbcSettings::segment_values], "segment_values");
  const Value& extents = given_tensor(graph, op, op.operands[HbcSettings::segment_extents], key);
  for (const Value* value : {&values, &extents}) {
    if (value->type.format->is_float()) op.refuse("segments must be integers, and " + describe(*value));
  }
  const int64_t logits = graph.type_of(op.operands.front()).elements();
  // torch-mlir passes offsets under the name of the lengths.
  if (extents.type.elements() == logits + 1) hbc.segments = Segments::offsets;
  const int64_t expected = logits + (hbc.segments == Segments::offsets ? 1 : 0);
  if (extents.type.elements() == expected) return;
  op.refuse(
      fmt::format("{} must have {} entries for {} logits, and {}", key, expected, logits, describe(extents)));
}

void infer_bins(const Graph& graph, const Operator& op, HbcSettings& hbc) {
  const Value& examples = graph.values[op.operands[HbcSettings::examples]];
  if (hbc.has_boundaries) {
    const Value& boundaries = given_tensor(graph, op, op.inputs().back(), "bin_boundaries");
    const int64_t bins = boundaries.type.elements() + 1;
    if (hbc.num_bins != 0 && hbc.num_bins != bins) {
      op.refuse(fmt::format("num_bins is {}, and the boundaries make {} bins", hbc.num_bins, bins));
    }
    hbc.num_bins = bins;
  }
  if (hbc.num_bins == 0) hbc.num_bins = examples.type.elements();
  const int64_t entries = (hbc.num_segments + 1) * hbc.num_bins;
  for (const Value* table : {&examples, &graph.values[op.operands[HbcSettings::positives]]}) {
    if (table->type.elements() == entries) continue;
    const std::string layout = hbc.segments == Segments::none
                                   ? "one for each bin"
                                   : fmt::format("{} bins for each of {} segments and for no segment",
                                                 hbc.num_bins, hbc.num_segments);
    op.refuse(
        fmt::format("the tables must have a length of {} ({}), and {}", entries, layout, describe(*table)));
  }
  if (entries > most_entries) op.refuse(fmt::format("the tables can have at most {} entries", most_entries));
}

void check_uniform_bins(const Operator& op, const HbcSettings& hbc) {
  const double width = decode(*hbc.precision, encode(*hbc.precision, hbc.bin_width()));
  if (!std::isfinite(width) || width <= 0) {
    op.refuse(
        fmt::format("lower_bound {} and upper_bound {} must give bins of a positive width that {} holds",
                    hbc.lower_bound, hbc.upper_bound, hbc.precision->name));
  }
  if (hbc.num_bins > int64_t{2} << hbc.precision->fraction_bits) {
    op.refuse(fmt::format("{} cannot tell {} bins apart", hbc.precision->name, hbc.num_bins));
  }
}

void check_ascending(const Operator& op, const Value& value, const std::vector<double>& entries,
                     std::string_view what) {
  for (size_t i = 0; i < entries.size(); ++i) {
    if (std::isnan(entries[i])) op.refuse(fmt::format("entry {} of the {} '{}' is NaN", i, what, value.name));
    if (i == 0 || entries[i - 1] <= entries[i]) continue;
    op.refuse(fmt::format("the {} must be sorted in ascending order, and entry {} of '{}' is {} after {}",
                          what, i, value.name, entries[i], entries[i - 1]));
  }
}

/// Returns how many values the segments take.
double check_extents(const Operator& op, Segments form, const Value& value,
                     const std::vector<double>& entries) {
  if (form == Segments::offsets) {
    if (entries.front() != 0) {
      op.refuse(
          fmt::format("'{}' has one entry more than there are logits, so it holds offsets, and the first "
                      "must be 0, not {}",
                      value.name, entries.front()));
    }
    check_ascending(op, value, entries, "segment offsets");
    return entries.back();
  }
  double total = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i] < 0) {
      op.refuse(
          fmt::format("entry {} of the segment lengths '{}' is negative: {}", i, value.name, entries[i]));
    }
    total += entries[i];
  }
  return total;
}

std::vector<TensorType> infer_hbc(const Graph& graph, Operator& op) {
  HbcSettings hbc = hbc_settings(op);
  const Value& logits = graph.values[op.operands.front()];
  if (!logits.type.format->is_float()) op.refuse("the logits must be floats, and " + describe(logits));
  if (logits.type.elements() == 0) op.refuse("it needs at least one logit, and " + describe(logits));
  if (hbc.segments != Segments::none) infer_segments(graph, op, hbc);
  infer_bins(graph, op, hbc);
  if (!hbc.has_boundaries) check_uniform_bins(op, hbc);
  op.set_parameter("num_bins", real(hbc.num_bins));
  if (hbc.segments == Segments::offsets) op.operand_names[HbcSettings::segment_extents] = "segment_offsets";
  return {{logits.type.format->is_narrow() ? &formats::float16 : logits.type.format, logits.type.shape},
          {&formats::int64, {logits.type.elements()}}};
}

void check_hbc_values(const Graph& graph, const Operator& op, uint64_t seed) {
  const HbcSettings hbc = hbc_settings(op);
  const auto entries_of = [&](ValueId id) { return values_of(initial_values(graph, id, seed)); };
  if (hbc.has_boundaries) {
    check_ascending(op, graph.values[op.inputs().back()], entries_of(op.inputs().back()), "bin boundaries");
  }
  if (hbc.segments == Segments::none) return;
  const ValueId extents = op.operands[HbcSettings::segment_extents];
  const double taken = check_extents(op, hbc.segments, graph.values[extents], entries_of(extents));
  const Value& values = graph.values[op.operands[HbcSettings::segment_values]];
  if (taken <= static_cast<double>(values.type.elements())) return;
  op.refuse(fmt::format("the segments of '{}' take {} values, and {}", graph.values[extents].name, taken,
                        describe(values)));
}

}  // namespace

HbcSettings hbc_settings(const Operator& op) {
  const auto integer = [&](std::string_view name) { return static_cast<int64_t>(op.parameter(name)); };
  const Segments segments = op.has("segment_offsets") ? Segments::offsets : Segments::lengths;
  return {.segments = op.has("segment_values") ? segments : Segments::none,
          .has_boundaries = op.has("bin_boundaries"),
          .num_segments = integer("num_segments"),
          .num_bins = integer("num_bins"),
          .positive_weight = op.parameter("positive_weight"),
          .lower_bound = op.parameter("lower_bound"),
          .upper_bound = op.parameter("upper_bound"),
          .in_use_after = integer("bin_ctr_in_use_after"),
          .table_weight = op.parameter("bin_ctr_weight_value"),
          .precision = integer("precision_bits") == 32 ? &formats::float32 : &formats::float64};
}

OpDefinition hbc_definition() {
  return {.name = "hbc",
          .kind = FusedAttributes{FusedKernel::hbc},
          .operands = {"logits", "examples", "positives"},
          .parameters = {{"num_segments"},
                         {"num_bins"},
                         {"positive_weight", 1},
                         {"lower_bound"},
                         {"upper_bound", 1},
                         {"bin_ctr_in_use_after"},
                         {"bin_ctr_weight_value", 1},
                         {"precision_bits", 64}},
          .on_tensors =
              [](const Operator& op, const ArrayViews& inputs, int log2_scale) {
                return calibrate(hbc_settings(op), inputs, log2_scale, formats::float64);
              },
          .further_results = {"bin_ids"},
          .check_values = check_hbc_values,
          .infer = infer_hbc};
}

}  // namespace tilesim
