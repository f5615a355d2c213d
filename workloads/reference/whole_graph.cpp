#include "workloads/reference/whole_graph.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "support/parallel.hpp"
#include "support/progress.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/ops/contraction.hpp"
#include "workloads/ops/initial_values.hpp"
#include "workloads/reference/evaluate.hpp"

namespace tilesim {
namespace {

struct Visitor {
  /// Sees an input or a constant while it is in the cache. Earlier operators may not have been visited yet.
  std::function<void(const Operator& first_reader, ValueId id, std::span<const double> values)> on_made;
  std::function<void(const Operator& op, const ArrayViews& inputs)> on_operator;
};

std::vector<double> walk(const Graph& graph, uint64_t seed, Sums sums, const Visitor& visitor) {
  std::vector<int64_t> uses_left = graph.use_counts();
  Arrays values(graph.values.size());
  // The values of an input or a constant are made for its first reader.
  std::vector<bool> is_made(graph.values.size());
  std::vector<std::vector<ValueId>> made_for(graph.operators.size());
  for (OperatorId index = 0; index < made_for.size(); ++index) {
    for (const ValueId id : graph.operators[index].inputs()) {
      if (graph.values[id].role != Role::result && !is_made[id]) made_for[index].push_back(id);
      is_made[id] = true;
    }
  }
  const auto make_operands = [&](OperatorId index) {
    for (const ValueId id : made_for[index]) {
      values[id] = ideal_values(graph.values[id], seed);
      visitor.on_made(graph.operators[index], id, values[id]);
    }
  };
  const auto compute = [&](OperatorId position) {
    const Operator& op = graph.operators[position];
    ArrayViews inputs;
    for (const ValueId id : op.inputs()) inputs.emplace_back(values[id]);
    check_values(graph, op, seed);
    Arrays results;
    run_both(
        [&] { results = evaluate(graph, op, inputs, low_six_bits(log2_scale_of(graph, op, seed)), sums); },
        [&] { visitor.on_operator(op, inputs); });
    for (size_t index = 0; index < results.size(); ++index) {
      values[op.results[index]] = std::move(results[index]);
    }
    for (const ValueId id : op.inputs()) {
      if (--uses_left[id] == 0) values[id] = std::vector<double>();
    }
  };
  // Weights in float64 are large, so no more of them wait than the threads can work on.
  run_in_pipeline(graph.operators.size(), std::min(host_thread_count(), 3), make_operands, compute);
  const Value& output = graph.values[graph.outputs.front()];
  return output.role == Role::result ? std::move(values[graph.outputs.front()]) : ideal_values(output, seed);
}

}  // namespace

void raise_largest_along(size_t axis, const Shape& shape, std::span<const double> values,
                         std::vector<double>& largest) {
  largest.resize(shape[axis]);
  const size_t run = row_major_strides(shape)[axis];
  for (size_t i = 0; i < values.size(); ++i) {
    double& own = largest[i / run % largest.size()];
    if (std::isfinite(values[i])) own = std::max(own, std::abs(values[i]));
  }
}

std::vector<double> evaluate_graph(const Graph& graph, uint64_t seed) {
  return walk(graph, seed, Sums::float64, {[](const auto&...) {}, [](const auto&...) {}});
}

void observe_operands(const Graph& graph, uint64_t seed, Observations& observations) {
  // Two threads may each write an entry, so these are not bits.
  std::vector<uint8_t> is_seen(graph.values.size());
  // Constants never change, so only the first call observes them.
  for (ValueId id = 0; id < observations.size(); ++id) is_seen[id] = graph.is_constant(id) ? 1 : 0;
  const bool is_first = observations.empty();
  observations.resize(graph.values.size());
  const auto observe = [&](const Operator& op, ValueId id, std::span<const double> values) {
    if (!op.is_contraction() || (id != op.operands[0] && id != op.operands[1]) || is_seen[id] != 0) return;
    is_seen[id] = 1;
    observations[id].largest = std::max(observations[id].largest, largest_magnitude(values));
    if (op.hints.precision.rule.method != ScaleRule::Method::largest) observations[id].histogram.add(values);
  };
  const auto observe_operator = [&](const Operator& op, const ArrayViews& inputs) {
    if (is_first) report_progress("calibrating", &op - graph.operators.data(), std::ssize(graph.operators));
    if (!op.is_contraction()) return;
    if (op.hints.precision.smoothing) {
      raise_largest_along(channel_axis(graph, op, op.operands[0]), graph.type_of(op.operands[0]).shape,
                          inputs[0], observations[op.result()].of_input_channels);
    }
    for (const size_t side : {0, 1}) observe(op, op.operands[side], inputs[side]);
  };
  walk(graph, seed, Sums::float32, {observe, observe_operator});
}

}  // namespace tilesim
