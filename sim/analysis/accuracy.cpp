#include "sim/analysis/accuracy.hpp"

#include <algorithm>

#include "workloads/graph/inputs.hpp"
#include "workloads/graph/quantization.hpp"
#include "workloads/reference/evaluate.hpp"
#include "workloads/reference/hbc.hpp"

namespace tilesim {

AccuracyTracker::AccuracyTracker(const Graph& graph, uint64_t seed, bool diagnoses)
    : graph_(graph), seed_(seed), values_(graph.values.size()) {
  if (diagnoses) diagnoser_.emplace(graph);
  for (size_t index = 0; index < graph.operators.size(); ++index) {
    for (const ValueId id : graph.operators[index].inputs) values_[id].last_use = index;
    const Operator& op = graph.operators[index];
    if (std::holds_alternative<HbcAttributes>(op.attributes)) {
      values_[graph.cast_origin(op.inputs.front())].last_use = index;
    }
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

std::vector<std::span<const double>> AccuracyTracker::inputs_of(const Operator& op, bool ideal,
                                                                Rows& decoded) const {
  std::vector<std::span<const double>> inputs;
  for (const ValueId id : op.inputs) {
    const Tracked& value = values_[id];
    inputs.emplace_back(ideal && value.ideal
                            ? *value.ideal
                            : decoded.emplace_back(real_values(graph_.values[id], value.simulated.value())));
  }
  return inputs;
}

AccuracyTracker::Rows AccuracyTracker::evaluate_from(const Operator& op, bool ideal_operands,
                                                     int log2_scale) const {
  Rows decoded;
  return evaluate(graph_, op, inputs_of(op, ideal_operands, decoded), log2_scale);
}

CalibrationChange AccuracyTracker::change_from_fbgemm(const Operator& op, const std::vector<Tensor>& results,
                                                      int log2_scale) const {
  const ValueId id = graph_.cast_origin(op.inputs.front());
  const Value& origin = graph_.values[id];
  const Format& given = *(origin.unconverted ? origin.unconverted->type : origin.type).format;
  const Format& own = *results.front().type.format;
  const std::vector<double> logits = origin.unconverted ? unnarrowed_values(origin, seed_).value()
                                                        : values_of(values_[id].simulated.value());
  Rows decoded;
  std::vector<std::span<const double>> inputs = inputs_of(op, false, decoded);
  inputs.front() = logits;
  return measure_change({values_of(results.front()), values_of(results.back())},
                        calibrate(std::get<HbcAttributes>(op.attributes), inputs,
                                  log2_scale + values_[op.inputs.front()].scale_of_casts,
                                  given.is_float() && !holds_exactly(own, given) ? given : own));
}

std::optional<OperatorErrors> AccuracyTracker::add_results(size_t operator_index, std::vector<Tensor> results,
                                                           int log2_scale) {
  const Operator& op = graph_.operators[operator_index];
  const bool operands_known = std::all_of(op.inputs.begin(), op.inputs.end(),
                                          [&](ValueId id) { return values_[id].simulated.has_value(); });
  const bool operands_exact = std::none_of(op.inputs.begin(), op.inputs.end(),
                                           [&](ValueId id) { return values_[id].ideal.has_value(); });
  Rows ideal = evaluate_from(op, true, log2_scale);
  std::optional<OperatorErrors> errors;
  if (!results.empty() && operands_known) {
    const Rows own_ideal = operands_exact ? Rows() : evaluate_from(op, false, log2_scale);
    const std::vector<double>& own = (operands_exact ? ideal : own_ideal).front();
    const Value& result = graph_.values[op.result];
    errors = {error_of(result, results.front(), own)};
    errors->cumulative = operands_exact ? errors->own : error_of(result, results.front(), ideal.front());
    if (diagnoser_) {
      Rows decoded;
      errors->diagnosis = diagnoser_->add_result(
          op, {inputs_of(op, false, decoded), log2_scale, own, results.front(), errors->own});
    }
  }
  if (op.is<CastAttributes>()) {
    values_[op.result].scale_of_casts = values_[op.inputs.front()].scale_of_casts + log2_scale;
  }
  const std::vector<ValueId> ids = op.results();
  for (size_t index = 0; index < ids.size(); ++index) {
    const bool is_exact = index == 0 && operands_exact && errors && errors->own.mismatches == 0;
    if (!is_exact) values_[ids[index]].ideal = std::move(ideal[index]);
    if (!results.empty()) values_[ids[index]].simulated = std::move(results[index]);
  }
  std::vector<ValueId> used = op.inputs;
  used.push_back(graph_.cast_origin(op.inputs.front()));
  for (const ValueId id : used) {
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
