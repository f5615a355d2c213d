#include "sim/analysis/accuracy.hpp"

#include <algorithm>

#include "workloads/graph/value_data.hpp"
#include "workloads/reference/evaluate.hpp"

namespace tilesim {

AccuracyTracker::AccuracyTracker(const Graph& graph, uint64_t seed, bool diagnoses)
    : graph_(graph), seed_(seed), values_(graph.values.size()) {
  if (diagnoses) diagnoser_.emplace(graph);
  for (ValueId id = 0; id < values_.size(); ++id) {
    if (!graph.values[id].users.empty()) values_[id].last_use = graph.values[id].users.back();
  }
  for (const ValueId id : graph.outputs) values_[id].last_use = graph.operators.size();
}

std::optional<ErrorMeasures> AccuracyTracker::add_tensor(ValueId id, Tensor tensor) {
  Tracked& tracked = values_[id];
  tracked.ideal = unnarrowed_values(graph_.values[id], seed_);
  if (diagnoser_) diagnoser_->add_tensor(id, tensor, tracked.ideal);
  std::optional<ErrorMeasures> error;
  if (tracked.ideal) error = error_of(graph_.values[id], tensor, *tracked.ideal);
  if (error && error->mismatches == 0) tracked.ideal.reset();
  tracked.simulated = std::move(tensor);
  return error;
}

ArrayViews AccuracyTracker::inputs_of(const Operator& op, bool ideal, Arrays& decoded) const {
  ArrayViews inputs;
  for (const ValueId id : op.inputs()) {
    const Tracked& value = values_[id];
    inputs.emplace_back(ideal && value.ideal
                            ? *value.ideal
                            : decoded.emplace_back(real_values(graph_.values[id], value.simulated.value())));
  }
  return inputs;
}

Arrays AccuracyTracker::evaluate_from(const Operator& op, bool ideal_operands, int log2_scale) const {
  Arrays decoded;
  return evaluate(graph_, op, inputs_of(op, ideal_operands, decoded), log2_scale);
}

std::optional<OperatorErrors> AccuracyTracker::add_results(size_t operator_index, std::vector<Tensor> results,
                                                           int log2_scale) {
  const Operator& op = graph_.operators[operator_index];
  const bool operands_known = std::all_of(op.inputs().begin(), op.inputs().end(),
                                          [&](ValueId id) { return values_[id].simulated.has_value(); });
  const bool operands_exact = std::none_of(op.inputs().begin(), op.inputs().end(),
                                           [&](ValueId id) { return values_[id].ideal.has_value(); });
  Arrays ideal = evaluate_from(op, true, log2_scale);
  std::optional<OperatorErrors> errors;
  if (!results.empty() && operands_known) {
    const Arrays own_ideal = operands_exact ? Arrays() : evaluate_from(op, false, log2_scale);
    const std::vector<double>& own = (operands_exact ? ideal : own_ideal).front();
    const Value& result = graph_.values[op.result()];
    errors = {error_of(result, results.front(), own)};
    errors->cumulative = operands_exact ? errors->own : error_of(result, results.front(), ideal.front());
    if (diagnoser_) {
      Arrays decoded;
      errors->diagnosis = diagnoser_->add_result(
          op, {inputs_of(op, false, decoded), log2_scale, own, results.front(), errors->own});
    }
  }
  for (size_t index = 0; index < op.outputs().size(); ++index) {
    const bool is_exact = index == 0 && operands_exact && errors && errors->own.mismatches == 0;
    if (!is_exact) values_[op.results[index]].ideal = std::move(ideal[index]);
    if (!results.empty()) values_[op.results[index]].simulated = std::move(results[index]);
  }
  for (const ValueId id : op.inputs()) {
    if (values_[id].last_use == operator_index) values_[id] = {};
  }
  return errors;
}

ErrorMeasures AccuracyTracker::output_error(ValueId id, const Tensor& output) const {
  const Tracked& value = values_[id];
  if (value.ideal) return error_of(graph_.values[id], output, *value.ideal);
  return error_of(graph_.values[id], output, real_values(graph_.values[id], value.simulated.value()));
}

}  // namespace tilesim
