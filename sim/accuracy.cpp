#include "sim/accuracy.hpp"

#include <algorithm>
#include <deque>

#include "workloads/graph/inputs.hpp"
#include "workloads/reference/evaluate.hpp"

namespace tilesim {

AccuracyTracker::AccuracyTracker(const Graph& graph) : graph_(graph), values_(graph.values.size()) {
  for (size_t index = 0; index < graph.operators.size(); ++index) {
    for (const ValueId id : graph.operators[index].inputs) values_[id].last_use = index;
  }
  for (const ValueId id : graph.outputs) values_[id].last_use = graph.operators.size();
}

std::optional<ErrorMeasures> AccuracyTracker::add_tensor(ValueId id, Tensor tensor) {
  Tracked& tracked = values_[id];
  tracked.ideal = unnarrowed_values(graph_.values[id]);
  std::optional<ErrorMeasures> error;
  if (tracked.ideal) error = measure_error(values_of(tensor), *tracked.ideal, *tensor.type.format);
  if (error && error->mismatches == 0) tracked.ideal.reset();
  tracked.simulated = std::move(tensor);
  return error;
}

std::vector<double> AccuracyTracker::evaluate_from(const Operator& op, bool ideal_operands,
                                                   int log2_scale) const {
  std::deque<std::vector<double>> decoded;
  std::vector<std::span<const double>> inputs;
  for (const ValueId id : op.inputs) {
    const Tracked& value = values_[id];
    inputs.emplace_back(ideal_operands && value.ideal
                            ? *value.ideal
                            : decoded.emplace_back(values_of(value.simulated.value())));
  }
  return evaluate(graph_, op, inputs, log2_scale);
}

std::optional<ErrorMeasures> AccuracyTracker::add_result(size_t operator_index, std::optional<Tensor> result,
                                                         int log2_scale) {
  const Operator& op = graph_.operators[operator_index];
  const bool operands_known = std::all_of(op.inputs.begin(), op.inputs.end(),
                                          [&](ValueId id) { return values_[id].simulated.has_value(); });
  const bool operands_exact = std::none_of(op.inputs.begin(), op.inputs.end(),
                                           [&](ValueId id) { return values_[id].ideal.has_value(); });
  Tracked& tracked = values_[op.result];
  tracked.ideal = evaluate_from(op, true, log2_scale);
  std::optional<ErrorMeasures> error;
  if (result && operands_known) {
    const std::vector<double> own_ideal =
        operands_exact ? std::vector<double>() : evaluate_from(op, false, log2_scale);
    error =
        measure_error(values_of(*result), operands_exact ? *tracked.ideal : own_ideal, *result->type.format);
    if (operands_exact && error->mismatches == 0) tracked.ideal.reset();
  }
  tracked.simulated = std::move(result);
  for (const ValueId id : op.inputs) {
    if (values_[id].last_use == operator_index) values_[id] = {};
  }
  return error;
}

ErrorMeasures AccuracyTracker::output_error(ValueId id, const Tensor& output) const {
  const Tracked& value = values_[id];
  if (value.ideal) return measure_error(values_of(output), *value.ideal, *output.type.format);
  return measure_error(values_of(output), values_of(value.simulated.value()), *output.type.format);
}

}  // namespace tilesim
