#include "sim/compare/layers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/graph/hbc.hpp"
#include "workloads/graph/inputs.hpp"
#include "workloads/graph/quantization.hpp"
#include "workloads/graph/shapes.hpp"
#include "workloads/graph/winograd.hpp"
#include "workloads/passes/blocks.hpp"
#include "workloads/passes/scales.hpp"
#include "workloads/reference/evaluate.hpp"

namespace tilesim {
namespace {

std::vector<double> scaled(std::vector<double> values, int log2_scale) {
  const double factor = std::ldexp(1.0, log2_scale);
  for (double& value : values) value *= factor;
  return values;
}

/// The largest with which no finite value overflows. At most 16, so that one scale can undo those of two
/// operands.
int calibrated_scale(const std::vector<double>& values, const Format& format) {
  const double largest = largest_magnitude(values);
  return largest == 0 ? 0 : std::clamp(fitting_log2_scale(largest, format), -15, 16);
}

/// Zeros, until it is given data.
Value blank_operand(const Graph& graph, ValueId id, const Format& format) {
  const Value& value = graph.values[id];
  const Role role = graph.values[graph.cast_origin(id)].role;
  return {.name = value.name,
          .type = {&format, value.type.shape},
          .role = role == Role::result ? Role::input : role,
          .location = value.location,
          .distribution = {Distribution::Kind::constant, 0, 0}};
}

bool keeps_format(const Graph& graph, const Operator& op, const Variant& variant) {
  return variant.format == nullptr || variant.format == graph.type_of(op.inputs.front()).format;
}

void apply_variant(const Graph& graph, const Variant& variant, Operator& op) {
  if (variant.format != nullptr || variant.algorithm) {
    op.pinned_plan.reset();
    op.pinned_blocks.reset();
  }
  if (op.is_matrix()) {
    op.partials_are_given =
        variant.partials != nullptr || (op.partials_are_given && keeps_format(graph, op, variant));
    op.partials = &partials_of(graph, op, variant);
  }
  auto* conv = std::get_if<ConvAttributes>(&op.attributes);
  if (conv == nullptr) return;
  conv->algorithm = variant.algorithm.value_or(conv->algorithm);
  if (variant.winograd_tile && variant.winograd_tile != conv->winograd.tile) {
    conv->winograd = {*variant.winograd_tile};
  }
  if (variant.format != nullptr) conv->winograd.scales = {};
  conv->winograd.filter_comes_late =
      variant.format == nullptr && !is_known_before_the_run(graph, op.inputs[1]);
}

}  // namespace

const Format& partials_of(const Graph& graph, const Operator& op, const Variant& variant) {
  if (variant.partials != nullptr) return *variant.partials;
  return keeps_format(graph, op, variant) ? *op.partials : default_partials(*variant.format);
}

int Layers::scale_of(const Operator& op) const {
  const int64_t scale = log2_scale_of(graph_, op, seed_);
  if (graph_.check_log2_scale && scale != low_six_bits(scale)) {
    throw DeviceFault(fmt::format("{}: {} '{}': log2_scale {} is outside [{}, {}]", to_string(op.location),
                                  op.kind(), op.name, scale, lowest_log2_scale, highest_log2_scale));
  }
  return low_six_bits(scale);
}

int Layers::scale_of_casts(ValueId id) const {
  int scale = 0;
  for (const Operator* cast : graph_.casts_before(id)) scale += scale_of(*cast);
  return scale;
}

std::vector<double> Layers::origin_values(ValueId id) const {
  const ValueId origin = graph_.cast_origin(id);
  if (graph_.values[origin].role == Role::result) return computed_[origin].value();
  return ideal_values(graph_.values[origin], seed_);
}

void Layers::compute(ValueId origin) {
  if (graph_.values[origin].role != Role::result || computed_[origin]) return;
  const Operator& op =
      *std::find_if(graph_.operators.begin(), graph_.operators.end(),
                    [&](const Operator& one) { return one.result == origin || one.second_result == origin; });
  std::vector<std::vector<double>> inputs;
  for (const ValueId id : op.inputs) {
    compute(graph_.cast_origin(id));
    inputs.push_back(scaled(origin_values(id), scale_of_casts(id)));
  }
  if (std::holds_alternative<HbcAttributes>(op.attributes)) check_hbc_values(graph_, op, seed_);
  std::vector<std::vector<double>> results =
      evaluate(graph_, op, {inputs.begin(), inputs.end()}, scale_of(op));
  for (size_t index = 0; index < results.size(); ++index) {
    computed_[op.results()[index]] = std::move(results[index]);
  }
}

void Layers::prepare(size_t operator_index) {
  if (!needs_values_) return;
  for (const ValueId id : graph_.operators[operator_index].inputs) compute(graph_.cast_origin(id));
  std::vector<bool> needed(computed_.size());
  for (size_t index = operator_index; index < graph_.operators.size(); ++index) {
    for (const ValueId id : graph_.operators[index].inputs) needed[graph_.cast_origin(id)] = true;
  }
  for (ValueId id = 0; id < needed.size(); ++id) {
    if (!needed[id]) computed_[id].reset();
  }
}

Value Layers::operand_as_written(ValueId id) const {
  if (graph_.values[id].role != Role::result) return graph_.values[id];
  Value value = blank_operand(graph_, id, *graph_.type_of(id).format);
  value.quantization = graph_.values[id].quantization;
  if (!needs_values_) return value;
  const ValueId origin = graph_.cast_origin(id);
  Tensor tensor = computed_[origin] ? from_real_values(graph_.values[origin], *computed_[origin])
                                    : initial_values(graph_, origin, seed_);
  for (const Operator* op : graph_.casts_before(id)) {
    const auto& cast = std::get<CastAttributes>(op->attributes);
    tensor = converted(tensor, *cast.to, {scale_of(*op), cast.rounding, cast.overflow});
  }
  value.data = std::move(tensor);
  value.unconverted =
      tensor_of({&formats::float64, value.type.shape}, scaled(origin_values(id), scale_of_casts(id)));
  return value;
}

Value Layers::operand_in(const Format& format, ValueId id, int log2_scale) const {
  Value value = blank_operand(graph_, id, format);
  if (!needs_values_) return value;
  const std::vector<double> values = scaled(origin_values(id), log2_scale);
  value.log2_scale = needs_scale(format) ? calibrated_scale(values, format) : 0;
  value.unconverted = tensor_of({&formats::float64, value.type.shape}, values);
  value.data =
      converted(*value.unconverted, format, {value.log2_scale, Rounding::nearest_even, Overflow::saturate});
  return value;
}

/// The workload's scales were for its own formats. What is left of them in all goes into the first operand.
void Layers::convert_operands(const Operator& op, const Format& format, Graph& layer, Operator& copy) const {
  const size_t count = op.is_matrix() ? 2 : 1;
  const auto scale_on_loading = [&](size_t index) {
    return graph_.values[graph_.cast_origin(op.inputs[index])].log2_scale;
  };
  int net_scale = scale_of(op);
  for (size_t index = 0; index < count; ++index) {
    net_scale += scale_on_loading(index) + scale_of_casts(op.inputs[index]);
  }
  int undo = 0;
  for (size_t index = 0; index < count; ++index) {
    undo -= layer.values
                .emplace_back(operand_in(format, op.inputs[index],
                                         (index == 0 ? net_scale : 0) - scale_on_loading(index)))
                .log2_scale;
  }
  if (op.quantization && op.inputs.size() > count) {
    layer.values.push_back(operand_in(formats::float32, op.inputs[count], 0));
  }
  copy.precision = {};
  copy.quantization.reset();
  copy.scale_tensor.reset();
  copy.literal_scale = format.is_narrow() ? std::optional(undo) : std::nullopt;
}

Graph Layers::isolated(size_t operator_index, const Variant& variant) const {
  const Operator& op = graph_.operators[operator_index];
  Graph layer{.name = op.name, .check_log2_scale = graph_.check_log2_scale};
  Operator copy = op;
  apply_variant(graph_, variant, copy);
  if (variant.format != nullptr) convert_operands(op, *variant.format, layer, copy);
  const std::vector<ValueId> operands = copy.operands();
  while (layer.values.size() < operands.size()) {
    layer.values.push_back(operand_as_written(operands[layer.values.size()]));
  }
  for (size_t index = 0; index < operands.size(); ++index) {
    (index < copy.inputs.size() ? copy.inputs[index] : copy.scale_tensor.value()) = index;
    // One tensor may be two operands, and each needs its own place in DRAM.
    if (std::count(operands.begin(), operands.begin() + index, operands[index]) == 0) continue;
    Value& twin = layer.values[index];
    if (!twin.data && !twin.source && twin.distribution.is_random()) {
      twin.data = initial_values(graph_, operands[index], seed_);
    }
    twin.name += fmt::format(" as operand {}", index + 1);
  }
  layer.append(std::move(copy));
  layer.outputs = layer.operators.front().results();
  assign_blocks(layer);
  return layer;
}

}  // namespace tilesim
