#include "sim/analysis/fused_reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "isa/execute/vector.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/ops/hbc/hbc.hpp"
#include "workloads/ops/initial_values.hpp"
#include "workloads/ops/table.hpp"

namespace tilesim {
namespace {

Tensor mapped(const Expression& expression, const Tensor& source, const Format& format) {
  const Shape row{source.type.elements()};
  std::vector<std::byte> memory = source.bytes;
  const Typed destination{&format, dense(std::ssize(memory), row, format.bytes())};
  memory.resize(memory.size() + row[0] * format.bytes());
  execute_map(map_of(expression, {{source.type.format, dense(0, row, source.type.format->bytes())}},
                     destination, row),
              memory.data());
  return {{&format, row}, read_codes(destination, row, memory.data())};
}

/// Repeats the device's arithmetic up to the bin index, and counts the elements whose bin does not exist.
int64_t count_clamped(const HbcSettings& hbc, const Tensor& logits, int log2_scale, const Format& type) {
  if (hbc.has_boundaries) return 0;
  const Tensor wide = logits.type.format->is_narrow() ? converted(logits, type, {log2_scale}) : logits;
  const std::vector<double> bins = values_of(
      mapped(bins_up_to(hbc), mapped(probability(hbc, type), wide, *hbc.precision), *hbc.precision));
  return std::count_if(bins.begin(), bins.end(),
                       [&](double bin) { return !(bin >= 1 && bin <= real(hbc.num_bins)); });
}

CalibrationChange measure_change(const Arrays& result, const Arrays& baseline) {
  CalibrationChange change;
  for (size_t i = 0; i < result[0].size(); ++i) {
    change.moved_bins += result[1][i] == baseline[1][i] ? 0 : 1;
    const double difference = absolute_error(result[0][i], baseline[0][i]);
    change.largest = std::max(change.largest, difference);
    change.mean += difference;
  }
  constexpr double unbounded = std::numeric_limits<double>::max();
  return {change.moved_bins, std::min(change.largest, unbounded),
          std::min(change.mean / real(std::ssize(result[0])), unbounded)};
}

}  // namespace

FusedReports::FusedReports(const Graph& graph, uint64_t seed, bool compares)
    : graph_(graph), seed_(seed), compares_(compares) {
  for (const Operator& op : graph.operators) {
    if (!op.is<FusedAttributes>()) continue;
    tensors_[op.operands.front()];
    if (!compares) continue;
    tensors_[graph.cast_origin(op.operands.front())];
    for (const ValueId id : op.inputs()) tensors_[id];
    for (const ValueId id : op.results) tensors_[id];
  }
}

void FusedReports::add_tensor(ValueId id, const Tensor& tensor) {
  if (wants(id)) tensors_[id] = tensor;
}

void FusedReports::add_operator(const Operator& op, OperatorReport& entry, Names& warnings) const {
  if (!op.is<FusedAttributes>()) return;
  switch (op.as<FusedAttributes>().kernel) {
    case FusedKernel::attention:
      return;
    case FusedKernel::hbc:
      return report_hbc(op, entry, warnings);
  }
}

/// Returns null for a missing tensor: a stored program need not say where a result is.
const Tensor* FusedReports::find(ValueId id) const { return tensors_.at(id) ? &*tensors_.at(id) : nullptr; }

void FusedReports::report_hbc(const Operator& op, OperatorReport& entry, Names& warnings) const {
  const Tensor* logits = find(op.operands.front());
  if (logits == nullptr) return;
  const int64_t clamped = count_clamped(hbc_settings(op), *logits, low_six_bits(entry.log2_scale.value_or(0)),
                                        *entry.type.format);
  entry.calibration = {clamped, compares_ ? change_from_fbgemm(op) : std::nullopt};
  if (clamped == 0) return;
  warnings.push_back(
      fmt::format("{} '{}': {} of {} elements fall outside the bins, where FBGEMM reads out of bounds; "
                  "they are clamped to the nearest bin, and NaN to the first",
                  op.type(), op.name, clamped, entry.type.elements()));
}

/// FBGEMM gets the logits as they were before any cast or conversion.
std::optional<CalibrationChange> FusedReports::change_from_fbgemm(const Operator& op) const {
  std::vector<ValueId> ids(op.inputs().begin(), op.inputs().end());
  ids.front() = graph_.cast_origin(ids.front());
  if (find(op.result()) == nullptr ||
      std::any_of(ids.begin(), ids.end(), [&](ValueId id) { return find(id) == nullptr; })) {
    return std::nullopt;
  }
  Arrays inputs;
  for (const ValueId id : ids) inputs.push_back(values_of(*find(id)));
  const Value& origin = graph_.values[ids.front()];
  if (origin.unconverted) inputs.front() = unnarrowed_values(origin, seed_).value();
  int64_t log2_scale = log2_scale_of(graph_, op, seed_);
  for (const Operator* cast : graph_.casts_before(op.operands.front())) {
    log2_scale += log2_scale_of(graph_, *cast, seed_);
  }
  const Tensor* unconverted = origin.unconverted.held();
  const Format& given = *(unconverted != nullptr ? unconverted->type : origin.type).format;
  const Format& own = *graph_.type_of(op.result()).format;
  const Format& type = given.is_float() && !holds_exactly(own, given) ? given : own;
  return measure_change(
      {values_of(*find(op.results[0])), values_of(*find(op.results[1]))},
      calibrate(hbc_settings(op), {inputs.begin(), inputs.end()}, static_cast<int>(log2_scale), type));
}

}  // namespace tilesim
