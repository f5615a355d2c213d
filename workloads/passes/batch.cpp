#include "workloads/passes/batch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/dispatch.hpp"
#include "workloads/ops/attention.hpp"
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

bool works_along_first_axis(const Operator& op) {
  return dispatch(
      op.attributes,
      [](const OneOf<ContractionAttributes, ElementwiseAttributes, PoolAttributes, UpdateAttributes,
                     CastAttributes, FusedAttributes> auto&) { return false; },
      [](const ReductionAttributes& reduction) { return starts_with_zero(reduction.axes); },
      [](const GatherAttributes& gather) { return gather.axis == 0; },
      [](const ReindexAttributes& reindex) { return moves_first_axis(reindex); });
}

/// `before` has each value's shape before the resize, when the batch was `written`.
bool keeps_samples_apart(const Graph& graph, const Operator& op, const std::vector<Shape>& before,
                         int64_t written) {
  const Shape& result = before[op.result()];
  const auto has_batch = [&](ValueId id) { return graph.type_of(id).shape != before[id]; };
  // An input lines up if it shares the result's first axis or, having no batch, is broadcast along it.
  const auto lines_up = [&](ValueId id) {
    const Shape& own = before[id];
    if (has_batch(id)) return own.size() == result.size() && own.front() == result.front();
    return own.size() < result.size() || own.front() == 1;
  };
  const std::span<const ValueId> inputs = op.inputs();
  if (op.is<ReshapeAttributes>()) return written > 0 && !result.empty() && result.front() % written == 0;
  if (op.is<GatherAttributes>() && !has_batch(inputs[0])) return works_along_first_axis(op);
  if (works_along_first_axis(op)) return false;
  if (op.is<GatherAttributes>() && op.as<GatherAttributes>().form != GatherAttributes::Form::entries) {
    return has_batch(inputs[1]);
  }
  if (op.is<ElementwiseAttributes, ConcatAttributes>() || is_attention(op)) {
    return std::all_of(inputs.begin(), inputs.end(), lines_up);
  }
  if (op.is<MatmulAttributes>() && before[inputs[1]].size() > 2) {
    return lines_up(inputs[0]) && lines_up(inputs[1]);
  }
  return std::none_of(inputs.begin() + 1, inputs.end(), has_batch);
}

}  // namespace

void set_batch(Graph& graph, int64_t batch) {
  std::vector<Shape> before;
  for (const Value& value : graph.values) before.push_back(value.type.shape);
  const int64_t written = resize_inputs(graph, batch);
  const auto is_unchanged = [&](ValueId id) { return graph.type_of(id).shape == before[id]; };
  for (Operator& op : graph.operators) {
    const std::span<const ValueId> inputs = op.inputs();
    if (std::all_of(inputs.begin(), inputs.end(), is_unchanged)) continue;
    if (!keeps_samples_apart(graph, op, before, written)) {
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
    if (is_unchanged(id) || graph.type_of(id).shape.front() == batch) continue;
    refuse(fmt::format("the workload's own batch is fixed: with {}, the output {}", batch,
                       describe(graph.values[id])));
  }
}

}  // namespace tilesim
