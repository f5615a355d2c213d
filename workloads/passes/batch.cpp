#include "workloads/passes/batch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/dispatch.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

[[noreturn]] void refuse(const std::string& cause) { throw InputError({"--batch"}, cause); }

/// Returns the batch size that the inputs had before.
int64_t resize_inputs(Graph& graph, int64_t batch) {
  std::optional<int64_t> written;
  for (Value& value : graph.values) {
    Shape& shape = value.type.shape;
    if (value.role != Role::input || shape.size() < 2) continue;
    if (written.value_or(shape[0]) != shape[0]) {
      refuse(fmt::format("the inputs have no batch in common: one starts with {}, and {}", *written,
                         describe(value)));
    }
    written = shape[0];
    if (shape[0] != batch && value.data) {
      refuse(fmt::format("{}, and the workload gives its values", describe(value)));
    }
    shape[0] = batch;
    check_shape_limits(shape, fmt::format("'{}'", value.name), value.location);
  }
  if (!written) refuse("the workload has no input with a batch");
  return *written;
}

bool starts_with_zero(const std::vector<size_t>& axes) { return !axes.empty() && axes.front() == 0; }

bool moves_first_axis(const ReindexAttributes& reindex) {
  return dispatch(
      reindex, [](const ReshapeAttributes&) { return true; },
      [](const TransposeAttributes& transpose) { return !starts_with_zero(transpose.order); },
      [](const ConcatAttributes& concat) { return concat.axis == 0; },
      [](const PadAttributes& pad) { return pad.before.front() + pad.after.front() > 0; },
      [](const SliceAttributes& slice) {
        return std::any_of(slice.axes.begin(), slice.axes.end(),
                           [](const AxisSlice& part) { return part.axis == 0; });
      });
}

/// Follows the batch through one operator, by comparing its values' shapes before and after the resize.
class BatchRule {
 public:
  BatchRule(const Graph& graph, const Operator& op, const std::vector<Shape>& before)
      : graph_(graph), op_(op), before_(before) {}

  bool has_batch(size_t input) const {
    return graph_.type_of(op_.operands[input]).shape != before_[op_.operands[input]];
  }

  bool reads_a_batch() const {
    return any_input([&](size_t input) { return has_batch(input); });
  }

  bool keeps_samples_apart(int64_t written) const {
    if (op_.is<ReshapeAttributes>()) {
      return written > 0 && !before_[op_.result()].empty() && before_[op_.result()].front() % written == 0;
    }
    if (op_.is<ElementwiseAttributes, ConcatAttributes>()) {
      return !works_along_first_axis() && !any_input([&](size_t input) { return !lines_up(input); });
    }
    if (op_.is<MatmulAttributes>() && before_[op_.operands[1]].size() > 2) return lines_up(0) && lines_up(1);
    return !works_along_first_axis() &&
           !any_input([&](size_t input) { return input > 0 && has_batch(input); });
  }

 private:
  template <class Test>
  bool any_input(const Test& test) const {
    const std::vector<size_t> inputs = first_axes(op_.inputs().size());
    return std::any_of(inputs.begin(), inputs.end(), test);
  }

  /// Returns whether the input shares the result's first axis or, if it has no batch, is broadcast along it.
  bool lines_up(size_t input) const {
    const Shape& own = before_[op_.operands[input]];
    const Shape& result = before_[op_.result()];
    if (has_batch(input)) return own.size() == result.size() && own.front() == result.front();
    return own.size() < result.size() || own.front() == 1;
  }

  bool works_along_first_axis() const {
    return dispatch(
        op_.attributes,
        [](const OneOf<ContractionAttributes, ElementwiseAttributes, PoolAttributes, CastAttributes,
                       FusedAttributes> auto&) { return false; },
        [](const ReductionAttributes& reduction) { return starts_with_zero(reduction.axes); },
        [](const ReindexAttributes& reindex) { return moves_first_axis(reindex); });
  }

  const Graph& graph_;
  const Operator& op_;
  const std::vector<Shape>& before_;
};

}  // namespace

void set_batch(Graph& graph, int64_t batch) {
  std::vector<Shape> before;
  for (const Value& value : graph.values) before.push_back(value.type.shape);
  const int64_t written = resize_inputs(graph, batch);
  for (Operator& op : graph.operators) {
    const BatchRule rule(graph, op, before);
    if (!rule.reads_a_batch()) continue;
    if (!rule.keeps_samples_apart(written)) {
      refuse(fmt::format("the workload's own batch is fixed: {} '{}' would not keep the samples apart",
                         op.type(), op.name));
    }
    if (op.is<ReshapeAttributes>()) {
      int64_t& first = op.as<ReshapeAttributes>().shape.front();
      first = checked_multiply(first / written, batch);
    }
    try {
      const std::vector<TensorType> types = infer_results(graph, op);
      for (size_t index = 0; index < types.size(); ++index) {
        graph.values[op.results[index]].type = types[index];
      }
    } catch (const InputError& error) {
      refuse(fmt::format("the workload does not hold for a batch of {}: {}", batch, error.what()));
    }
  }
  for (const ValueId id : graph.outputs) {
    const Shape& shape = graph.type_of(id).shape;
    if (shape == before[id] || shape.front() == batch) continue;
    refuse(fmt::format("the workload's own batch is fixed: with {}, the output {}", batch,
                       describe(graph.values[id])));
  }
}

}  // namespace tilesim
