#include "sim/analysis/accuracy.hpp"

#include <algorithm>

#include "workloads/graph/value_data.hpp"
#include "workloads/ops/initial_values.hpp"
#include "workloads/reference/evaluate.hpp"

namespace tilesim {

AccuracyTracker::AccuracyTracker(const Graph& graph, uint64_t seed, bool diagnoses)
    : graph_(graph), seed_(seed), values_(graph.values.size()) {
  if (diagnoses) diagnoser_.emplace(graph, seed);
  for (ValueId id = 0; id < values_.size(); ++id) {
    if (!graph.values[id].users.empty()) values_[id].last_use = graph.values[id].users.back();
  }
  for (const ValueId id : graph.outputs) values_[id].last_use = graph.operators.size();
}

std::optional<ErrorMeasures> AccuracyTracker::add_tensor(ValueId id, const Tensor& tensor) {
  const std::optional<std::vector<double>> ideal = unnarrowed_values(graph_.values[id], seed_);
  if (diagnoser_) diagnoser_->add_tensor(id, tensor, ideal);
  const auto error = ideal ? std::optional(error_of(graph_.values[id], tensor, *ideal)) : std::nullopt;
  values_[id].is_known = true;
  values_[id].is_exact = !error || error->mismatches == 0;
  return error;
}

std::span<const double> AccuracyTracker::values_for(ValueId id, bool ideal, Arrays& made) const {
  const Value& value = graph_.values[id];
  const Tracked& tracked = values_[id];
  const bool is_result = value.role == Role::result;
  if (ideal && !tracked.is_exact) {
    return is_result ? tracked.ideal : made.emplace_back(ideal_values(value, seed_));
  }
  return made.emplace_back(is_result ? real_values(value, tracked.simulated)
                                     : real_values(value, initial_values(graph_, id, seed_)));
}

ArrayViews AccuracyTracker::inputs_of(const Operator& op, bool ideal, Arrays& made) const {
  ArrayViews inputs;
  for (const ValueId id : op.inputs()) inputs.push_back(values_for(id, ideal, made));
  return inputs;
}

Arrays AccuracyTracker::evaluate_from(const Operator& op, bool ideal_operands, int log2_scale) const {
  Arrays decoded;
  return evaluate(graph_, op, inputs_of(op, ideal_operands, decoded), log2_scale);
}

std::optional<OperatorErrors> AccuracyTracker::add_results(size_t operator_index, std::vector<Tensor> results,
                                                           int log2_scale) {
  const Operator& op = graph_.operators[operator_index];
  const bool operands_known =
      std::all_of(op.inputs().begin(), op.inputs().end(), [&](ValueId id) { return values_[id].is_known; });
  const bool operands_exact =
      std::all_of(op.inputs().begin(), op.inputs().end(), [&](ValueId id) { return values_[id].is_exact; });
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
    Tracked& result = values_[op.results[index]];
    result.is_known = !results.empty();
    result.is_exact = index == 0 && operands_exact && errors && errors->own.mismatches == 0;
    if (!result.is_exact) result.ideal = std::move(ideal[index]);
    if (result.is_known) result.simulated = std::move(results[index]);
  }
  for (const ValueId id : op.inputs()) {
    if (values_[id].last_use == operator_index) values_[id] = {};
  }
  return errors;
}

ErrorMeasures AccuracyTracker::output_error(ValueId id, const Tensor& output) const {
  Arrays made;
  return error_of(graph_.values[id], output, values_for(id, true, made));
}

}  // namespace tilesim
