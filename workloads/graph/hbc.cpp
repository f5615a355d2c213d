#include "workloads/graph/hbc.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "workloads/graph/inputs.hpp"

namespace tilesim {
namespace {

using Segments = HbcAttributes::Segments;

/// The tiles index with int32.
constexpr int64_t most_entries = std::numeric_limits<int32_t>::max();

/// Its values are checked before the run.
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

void infer_segments(const Graph& graph, const Operator& op, HbcAttributes& hbc) {
  const std::string_view key = hbc.segments == Segments::offsets ? "segment_offsets" : "segment_lengths";
  const Value& values = given_tensor(graph, op, op.inputs[HbcAttributes::segment_values], "segment_values");
  const Value& extents = given_tensor(graph, op, op.inputs[HbcAttributes::segment_extents], key);
  for (const Value* value : {&values, &extents}) {
    if (value->type.format->is_float()) op.refuse("segments must be integers, and " + describe(*value));
  }
  const int64_t logits = graph.type_of(op.inputs.front()).elements();
  // torch-mlir passes offsets under the name of the lengths.
  if (extents.type.elements() == logits + 1) hbc.segments = Segments::offsets;
  const int64_t expected = logits + (hbc.segments == Segments::offsets ? 1 : 0);
  if (extents.type.elements() == expected) return;
  op.refuse(
      fmt::format("{} must have {} entries for {} logits, and {}", key, expected, logits, describe(extents)));
}

void infer_bins(const Graph& graph, const Operator& op, HbcAttributes& hbc) {
  const Value& examples = graph.values[op.inputs[HbcAttributes::examples]];
  if (hbc.has_boundaries) {
    const Value& boundaries = given_tensor(graph, op, op.inputs.back(), "bin_boundaries");
    const int64_t bins = boundaries.type.elements() + 1;
    if (hbc.num_bins != 0 && hbc.num_bins != bins) {
      op.refuse(fmt::format("num_bins is {}, and the boundaries make {} bins", hbc.num_bins, bins));
    }
    hbc.num_bins = bins;
  }
  if (hbc.num_bins == 0) hbc.num_bins = examples.type.elements();
  const int64_t entries = (hbc.num_segments + 1) * hbc.num_bins;
  for (const Value* table : {&examples, &graph.values[op.inputs[HbcAttributes::positives]]}) {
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

void check_uniform_bins(const Operator& op, const HbcAttributes& hbc) {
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

}  // namespace

TensorType infer_hbc(const Graph& graph, Operator& op) {
  auto& hbc = std::get<HbcAttributes>(op.attributes);
  const Value& logits = graph.values[op.inputs.front()];
  if (!logits.type.format->is_float()) op.refuse("the logits must be floats, and " + describe(logits));
  if (logits.type.elements() == 0) op.refuse("it needs at least one logit, and " + describe(logits));
  if (hbc.segments != Segments::none) infer_segments(graph, op, hbc);
  infer_bins(graph, op, hbc);
  if (!hbc.has_boundaries) check_uniform_bins(op, hbc);
  return {logits.type.format->is_narrow() ? &formats::float16 : logits.type.format, logits.type.shape};
}

void check_hbc_values(const Graph& graph, const Operator& op, uint64_t seed) {
  const auto& hbc = std::get<HbcAttributes>(op.attributes);
  const auto entries_of = [&](ValueId id) { return values_of(initial_values(graph, id, seed)); };
  if (hbc.has_boundaries) {
    check_ascending(op, graph.values[op.inputs.back()], entries_of(op.inputs.back()), "bin boundaries");
  }
  if (hbc.segments == Segments::none) return;
  const ValueId extents = op.inputs[HbcAttributes::segment_extents];
  const double taken = check_extents(op, hbc.segments, graph.values[extents], entries_of(extents));
  const Value& values = graph.values[op.inputs[HbcAttributes::segment_values]];
  if (taken <= static_cast<double>(values.type.elements())) return;
  op.refuse(fmt::format("the segments of '{}' take {} values, and {}", graph.values[extents].name, taken,
                        describe(values)));
}

}  // namespace tilesim
