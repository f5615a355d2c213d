#include "sim/compare/layers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/graph/value_data.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/ops/initial_values.hpp"
#include "workloads/ops/winograd/winograd.hpp"
#include "workloads/passes/scales.hpp"
#include "workloads/reference/evaluate.hpp"
#include "workloads/reference/kinds.hpp"

namespace tilesim {
namespace {

std::vector<double> scaled(std::vector<double> values, int log2_scale) {
  const double factor = std::ldexp(1.0, log2_scale);
  for (double& value : values) value *= factor;
  return values;
}

/// Returns the largest log2 scale with which no finite value overflows. It is at most 16, so that one scale
/// can undo those of two operands.
int calibrated_scale(const std::vector<double>& values, const Format& format) {
  const double largest = largest_magnitude(values);
  return largest == 0 ? 0 : std::clamp(fitting_log2_scale(largest, format), -15, 16);
}

/// Returns an operand that holds zeros until it is given data.
Value blank_operand(const Graph& graph, ValueId id, const Format& format) {
  const Value& value = graph.values[id];
  const Role role = graph.values[graph.cast_origin(id)].role;
  return {.name = value.name,
          .type = {&format, value.type.shape},
          .role = role == Role::result ? Role::input : role,
          .location = value.location,
          .memory = value.memory ? value.memory : graph.values[graph.cast_origin(id)].memory,
          .distribution = {Distribution::Kind::constant, 0, 0}};
}

const Format* given_partials(const Graph& graph, const Operator& op, const Variant& variant) {
  if (variant.partials != nullptr) return variant.partials;
  return variant.format == nullptr || variant.format == graph.type_of(op.operands.front()).format
             ? op.hints.partials
             : nullptr;
}

void apply_variant(const Graph& graph, const Variant& variant, Operator& op) {
  if (variant.format != nullptr || variant.algorithm) {
    op.hints.plan.reset();
    op.hints.blocks.reset();
  }
  if (op.is_contraction()) op.hints.partials = given_partials(graph, op, variant);
  if (!op.is<ConvAttributes>()) return;
  Hints& hints = op.hints;
  hints.algorithm = variant.algorithm.value_or(hints.algorithm);
  if (variant.winograd_tile && variant.winograd_tile != hints.winograd.tile) {
    hints.winograd = {*variant.winograd_tile};
  }
  if (variant.format != nullptr) hints.winograd.scales = {};
  hints.winograd.filter_comes_late =
      variant.format == nullptr && !is_known_before_the_run(graph, op.operands[1]);
}

}  // namespace

const Format& partials_of(const Graph& graph, const Operator& op, const Variant& variant) {
  if (const Format* given = given_partials(graph, op, variant)) return *given;
  return default_partials(variant.format != nullptr ? *variant.format
                                                    : *graph.type_of(op.operands.front()).format);
}

Layers::Layers(const Graph& graph, uint64_t seed, bool needs_values)
    : graph_(graph), seed_(seed), needs_values_(needs_values), last_readers_(graph.values.size()) {
  for (OperatorId index = 0; index < graph.operators.size(); ++index) {
    for (const ValueId id : graph.operators[index].inputs()) last_readers_[graph.cast_origin(id)] = index;
  }
}

int Layers::scale_of(const Operator& op) const {
  const int64_t scale = log2_scale_of(graph_, op, seed_);
  if (graph_.check_log2_scale && scale != low_six_bits(scale)) {
    throw DeviceFault(fmt::format("{}: {} '{}': log2_scale {} is outside [{}, {}]", to_string(op.location),
                                  op.type(), op.name, scale, lowest_log2_scale, highest_log2_scale));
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
  if (graph_.values[origin].role == Role::result) return computed_.at(origin);
  return ideal_values(graph_.values[origin], seed_);
}

void Layers::compute(ValueId origin) {
  if (graph_.values[origin].role != Role::result || computed_.contains(origin)) return;
  const Operator& op = graph_.operators[graph_.values[origin].producer.value()];
  Arrays inputs;
  for (const ValueId id : op.inputs()) {
    compute(graph_.cast_origin(id));
    inputs.push_back(scaled(origin_values(id), scale_of_casts(id)));
  }
  check_values(graph_, op, seed_);
  Arrays results = evaluate(graph_, op, {inputs.begin(), inputs.end()}, scale_of(op));
  for (size_t index = 0; index < results.size(); ++index) {
    computed_[op.results[index]] = std::move(results[index]);
  }
}

void Layers::prepare(size_t operator_index) {
  if (!needs_values_) return;
  for (const ValueId id : graph_.operators[operator_index].inputs()) compute(graph_.cast_origin(id));
  std::erase_if(computed_, [&](const auto& entry) { return last_readers_[entry.first] < operator_index; });
}

Value Layers::operand_as_written(ValueId id) const {
  if (graph_.values[id].role != Role::result) return graph_.values[id];
  Value value = blank_operand(graph_, id, *graph_.type_of(id).format);
  value.quantization = graph_.values[id].quantization;
  if (!needs_values_) return value;
  const ValueId origin = graph_.cast_origin(id);
  Tensor tensor = computed_.contains(origin) ? from_real_values(graph_.values[origin], computed_.at(origin))
                                             : initial_values(graph_, origin, seed_);
  for (const Operator* op : graph_.casts_before(id)) {
    const auto& cast = op->as<CastAttributes>();
    tensor = converted(tensor, *cast.to, {scale_of(*op), cast.rounding, cast.overflow});
  }
  value.data = std::move(tensor);
  value.unconverted =
      tensor_of({&formats::float64, value.type.shape}, scaled(origin_values(id), scale_of_casts(id)));
  return value;
}

Value Layers::operand_in(const Format& format, const Operator& op, size_t index, int log2_scale) const {
  const ValueId id = op.operands[index];
  Value value = blank_operand(graph_, id, format);
  if (!needs_values_) return value;
  std::vector<double> values = scaled(origin_values(id), log2_scale);
  if (index < 2 && op.given_scales.at(index)) values = dequantized(graph_, op, index, values);
  value.log2_scale = needs_scale(format) ? calibrated_scale(values, format) : 0;
  value.unconverted = tensor_of({&formats::float64, value.type.shape}, values);
  value.data = converted(value.unconverted.hold(), format,
                         {value.log2_scale, Rounding::nearest_even, Overflow::saturate});
  return value;
}

/// The workload's scales were chosen for its own formats, so their net effect goes into the first operand.
void Layers::convert_operands(const Operator& op, const Format& format, Graph& layer, Operator& copy) const {
  const size_t count = op.is_contraction() ? 2 : 1;
  const auto scale_on_loading = [&](size_t index) {
    return graph_.values[graph_.cast_origin(op.operands[index])].log2_scale;
  };
  int net_scale = scale_of(op);
  for (size_t index = 0; index < count; ++index) {
    net_scale += scale_on_loading(index) + scale_of_casts(op.operands[index]);
  }
  int undo = 0;
  for (size_t index = 0; index < count; ++index) {
    const int log2_scale = (index == 0 ? net_scale : 0) - scale_on_loading(index);
    const ValueId id = layer.add(operand_in(format, op, index, log2_scale));
    undo -= layer.values[id].log2_scale;
  }
  if (op.epilogue.quantization && op.inputs().size() > count) {
    layer.add(operand_in(formats::float32, op, count, 0));
  }
  copy.hints.precision = {};
  copy.epilogue.format = nullptr;
  copy.given_scales = {};
  for (const PerTable<std::string_view>& names : operand_name::tables) {
    for (const std::string_view name : names.items) copy.remove_operand(name);
  }
  copy.epilogue.quantization.reset();
  copy.remove_operand(operand_name::log2_scale);
  copy.epilogue.log2_scale = format.is_narrow() ? std::optional(undo) : std::nullopt;
}

Graph Layers::isolated(size_t operator_index, const Variant& variant) const {
  const Operator& op = graph_.operators[operator_index];
  Graph layer{.name = op.name,
              .check_log2_scale = graph_.check_log2_scale,
              .constants_memory = graph_.constants_memory};
  Operator copy = op;
  apply_variant(graph_, variant, copy);
  if (variant.format != nullptr) convert_operands(op, *variant.format, layer, copy);
  const std::vector<ValueId> operands = copy.operands;
  while (layer.values.size() < operands.size()) {
    layer.add(operand_as_written(operands[layer.values.size()]));
  }
  for (size_t index = 0; index < operands.size(); ++index) {
    copy.operands[index] = index;
    // One tensor may be two operands, and each needs its own place in DRAM.
    if (std::count(operands.begin(), operands.begin() + index, operands[index]) == 0) continue;
    Value& twin = layer.values[index];
    if (is_seeded(twin)) {
      twin.data = initial_values(graph_, operands[index], seed_);
    }
    twin.name += fmt::format(" as operand {}", index + 1);
  }
  append(layer, std::move(copy));
  layer.outputs = layer.operators.front().results;
  for (const ValueId id : layer.outputs) layer.values[id].memory = graph_.values[op.result()].memory;
  return layer;
}

}  // namespace tilesim
