#include "workloads/graph/graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/dispatch.hpp"
#include "workloads/graph/shapes.hpp"

namespace tilesim {

std::string describe(const Value& value) {
  return fmt::format("'{}' is {}", value.name, to_string(value.type));
}

namespace {

const char* requantization_kind(const Operator& op) {
  if (op.activation == ClampRange{.lowest = 0}) return "relu";
  if (op.activation.clamps()) return "clip";
  return op.quantization ? "quantize" : "dequantize";
}

Shape with_one_row(Shape shape) {
  if (shape.size() == 3) shape.insert(shape.begin() + 2, 1);
  return shape;
}

}  // namespace

std::string_view Operator::kind() const {
  return dispatch(
      attributes, [](const CastAttributes&) { return "cast"; },
      [](const ConvAttributes& conv) { return conv.transposed ? "conv_transpose" : "conv"; },
      [](const MatmulAttributes&) { return "matmul"; }, [](const HbcAttributes&) { return "hbc"; },
      [](const ArithmeticAttributes& arithmetic) {
        return arithmetic_names.at(static_cast<size_t>(arithmetic.function));
      },
      [](const ActivationAttributes& curve) { return activation_names.at(static_cast<size_t>(curve.curve)); },
      [](const BatchNormAttributes&) { return "batch_norm"; },
      [](const PoolAttributes& pool) { return pool.averages ? "average_pool" : "max_pool"; },
      [](const ReductionAttributes& reduction) { return reduction.averages ? "mean" : "reduce_max"; },
      [](const PadAttributes&) { return "pad"; }, [](const SliceAttributes&) { return "slice"; },
      [](const TransposeAttributes&) { return "transpose"; },
      [](const ConcatAttributes&) { return "concat"; }, [](const ReshapeAttributes&) { return "reshape"; },
      [](const SoftmaxAttributes&) { return "softmax"; },
      [&](const RequantizeAttributes&) { return requantization_kind(*this); });
}

Family Operator::family() const {
  return dispatch(
      attributes, [](const CastAttributes&) { return Family::cast; },
      [](const MatrixKind auto&) { return Family::matrix; }, [](const HbcAttributes&) { return Family::hbc; },
      [](const ElementwiseKind auto&) { return Family::elementwise; },
      [](const PoolAttributes&) { return Family::pool; },
      [](const OneOf<ReductionAttributes, SoftmaxAttributes> auto&) { return Family::reduction; },
      [](const MovingKind auto&) { return Family::movement; });
}

bool has_channels_last(const Operator& op) {
  const auto* conv = std::get_if<ConvAttributes>(&op.attributes);
  const auto* pool = std::get_if<PoolAttributes>(&op.attributes);
  return (conv != nullptr && conv->channels_last) || (pool != nullptr && pool->channels_last);
}

Shape Graph::image_shape(const Operator& op, ValueId id) const {
  return has_channels_last(op) ? permuted(type_of(id).shape, to_channels_first)
                               : with_one_row(type_of(id).shape);
}

Shape Graph::kernel_shape(const Operator& conv) const { return with_one_row(type_of(conv.inputs[1]).shape); }

std::string Graph::unused_name(std::string wanted) const {
  const auto is_taken = [&](const Value& value) { return value.name == wanted; };
  const std::string stem = wanted;
  for (int attempt = 2; std::any_of(values.begin(), values.end(), is_taken); ++attempt) {
    wanted = fmt::format("{}#{}", stem, attempt);
  }
  return wanted;
}

ValueId Graph::add_derived(Value value) {
  value.name = unused_name(value.name);
  value.role = Role::constant;
  value.is_derived = true;
  values.push_back(std::move(value));
  return values.size() - 1;
}

std::vector<ValueId> Operator::operands() const {
  std::vector<ValueId> ids = inputs;
  if (scale_tensor) ids.push_back(*scale_tensor);
  if (multipliers) ids.push_back(*multipliers);
  return ids;
}

std::vector<ValueId> Operator::results() const {
  return second_result ? std::vector{result, *second_result} : std::vector{result};
}

void Operator::refuse(const std::string& cause) const {
  throw InputError(location, fmt::format("{} '{}': {}", part_of.empty() ? kind() : part_of, name, cause));
}

void Graph::append(Operator op, const std::string& result_name) {
  const TensorType type = infer_result(*this, op);
  if (op.is<ConcatAttributes>() && type.elements() > 0) {
    std::erase_if(op.inputs, [&](ValueId id) { return type_of(id).elements() == 0; });
  }
  op.result = values.size();
  values.push_back({.name = result_name.empty() ? op.name : result_name,
                    .type = type,
                    .location = op.location,
                    .quantization = op.quantization});
  if (op.is<HbcAttributes>()) {
    op.second_result = values.size();
    const TensorType ids{&formats::int64, {type.elements()}};
    values.push_back({.name = op.name + ".bin_ids", .type = ids, .location = op.location});
  }
  operators.push_back(std::move(op));
}

std::vector<const Operator*> Graph::casts_before(ValueId id) const {
  std::vector<const Operator*> casts;
  for (size_t index = operators.size(); index-- > 0;) {
    const Operator& op = operators[index];
    if (op.result != id || !op.is_cast()) continue;
    casts.insert(casts.begin(), &op);
    id = op.inputs.front();
  }
  return casts;
}

ValueId Graph::cast_origin(ValueId id) const {
  const std::vector<const Operator*> casts = casts_before(id);
  return casts.empty() ? id : casts.front()->inputs.front();
}

std::vector<bool> Graph::used_values() const {
  std::vector<bool> used(values.size());
  for (const ValueId id : outputs) used[id] = true;
  for (const Operator& op : operators) {
    for (const ValueId id : op.operands()) used[id] = true;
    if (op.transformed_filter) used[*op.transformed_filter] = true;
  }
  return used;
}

std::vector<int64_t> Graph::use_counts() const {
  std::vector<int64_t> counts(values.size());
  for (const ValueId id : outputs) ++counts[id];
  for (const Operator& op : operators) {
    for (const ValueId id : op.operands()) ++counts[id];
  }
  return counts;
}

std::vector<ValueId> Graph::boundary_values() const {
  const std::vector<bool> used = used_values();
  std::vector<ValueId> ids;
  for (ValueId id = 0; id < values.size(); ++id) {
    const bool is_output = std::find(outputs.begin(), outputs.end(), id) != outputs.end();
    if (values[id].role == Role::result ? is_output : used[id]) ids.push_back(id);
  }
  return ids;
}

std::vector<bool> Graph::feeds_only_weights() const {
  std::vector<bool> feeds_weights(values.size());
  std::vector<bool> feeds_other(values.size());
  for (auto op = operators.rbegin(); op != operators.rend(); ++op) {
    const std::vector<ValueId> operands = op->operands();
    for (size_t index = 0; index < operands.size(); ++index) {
      const bool passes_on =
          op->is<CastAttributes>() && index == 0 && feeds_weights[op->result] && !feeds_other[op->result];
      const bool has_weights = op->is_matrix() || op->is<BatchNormAttributes>();
      const bool is_weights = has_weights && index > 0 && index < op->inputs.size();
      (passes_on || is_weights ? feeds_weights : feeds_other)[operands[index]] = true;
    }
  }
  for (size_t id = 0; id < values.size(); ++id) feeds_weights[id] = feeds_weights[id] && !feeds_other[id];
  return feeds_weights;
}

}  // namespace tilesim
