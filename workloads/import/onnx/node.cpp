#include "workloads/import/onnx/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"
#include "workloads/import/onnx/folding.hpp"
#include "workloads/ops/exact_arithmetic.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {

Value constant_of(const std::string& name, StoredTensor tensor, const Location& where) {
  return {.name = name,
          .type = {tensor.type.format, tensor.shape},
          .role = Role::constant,
          .location = where,
          .data = std::move(tensor.values),
          .absence = tensor.absence};
}

const NodeReaders& node_readers() {
  static const NodeReaders all = [] {
    NodeReaders readers;
    for (const auto family : {arithmetic_readers, attention_readers, cast_readers, constant_readers,
                              control_readers, einsum_readers, gather_readers, layout_readers, matrix_readers,
                              norm_readers, quantization_readers, reduction_readers, resize_readers}) {
      readers.merge(family());
    }
    return readers;
  }();
  return all;
}

NodeReaders::mapped_type reader_for(std::string_view type) {
  const auto found = node_readers().find(type);
  return found != node_readers().end() ? found->second : nullptr;
}

void read_node(NodeReader reader) {
  try {
    reader_for(reader.node().type)(reader);
  } catch (const CountOverflow& error) {
    reader.fail(error.what());
  } catch (const UndefinedResult& error) {
    reader.fail(error.what());
  }
}

std::vector<size_t> axes_from(size_t first, size_t rank) {
  std::vector<size_t> axes = first_axes(rank);
  std::erase_if(axes, [&](size_t axis) { return axis < first; });
  return axes;
}

Meaning with_attributes(const NodeReader& reader, Meaning meaning) {
  for (const auto& [name, otherwise] : meaning.definition->parameters) {
    meaning.set_parameter(name, reader.number(name, otherwise));
  }
  return meaning;
}

SliceAttributes listed_slice(size_t axis, Shape indices) {
  const int64_t count = std::ssize(indices);
  if (count == 1) return {{{axis, indices.front(), 1}}};
  return {{{.axis = axis, .count = count, .listed = std::move(indices)}}};
}

void NodeReader::fail(const std::string& cause) const {
  throw InputError(node_.location, fmt::format("{} '{}': {}", node_.type, node_.name, cause));
}

ValueId NodeReader::input(size_t index) const {
  if (!has_input(index)) fail(fmt::format("its input {} is missing", index));
  const auto found = scope_.find(node_.inputs[index]);
  if (found == scope_.end()) fail(fmt::format("'{}' is read before anything writes it", node_.inputs[index]));
  return found->second;
}

std::vector<ValueId> NodeReader::inputs() const {
  std::vector<ValueId> ids{input(0)};
  for (size_t index = 1; index < node_.inputs.size(); ++index) {
    if (has_input(index)) ids.push_back(input(index));
  }
  return ids;
}

OnnxType NodeReader::element_type(ValueId id) const {
  return model_ != nullptr && model_->widened.contains(id) ? model_->widened.at(id)
                                                           : onnx_type_of(*graph_.type_of(id).format);
}

const Tensor* NodeReader::known(ValueId id) const {
  if (TensorData& data = graph_.values[id].data) return &data.hold();
  if (model_ == nullptr) return nullptr;
  model_->droppable.push_back(id);
  return computed_early(graph_, id, *model_);
}

const Tensor& NodeReader::values(size_t index) const {
  const Value& value = graph_.values[input(index)];
  if (const Tensor* data = known(input(index))) return *data;
  if (!value.absence.empty()) {
    fail(fmt::format("it needs the values of '{}', and {}", value.name, value.absence));
  }
  const Value& cause = graph_.values[unknown_origin(graph_, input(index))];
  if (cause.role != Role::input) {
    fail(fmt::format("'{}' must be known before the run, and only the device computes it", value.name));
  }
  fail(fmt::format("'{}' must be known before the run, so give {} with --input", value.name,
                   &cause == &value ? "it" : "'" + cause.name + "'"));
}

double NodeReader::scalar(size_t index) const {
  if (type_of(index).elements() != 1) fail(fmt::format("'{}' must be one number", node_.inputs[index]));
  const double number = values_of(values(index)).front();
  if (!type_of(index).format->is_float() && std::abs(number) >= 0x1p53) {
    fail(fmt::format("'{}' is an integer of 2^53 or more, which is not supported here", node_.inputs[index]));
  }
  return number;
}

const NodeAttribute* NodeReader::attribute(std::string_view key) const {
  const auto found = node_.attributes.find(key);
  return found != node_.attributes.end() ? &found->second : nullptr;
}

double NodeReader::number(std::string_view key, double otherwise) const {
  const NodeAttribute* given = attribute(key);
  if (given != nullptr && given->numbers.size() != 1) fail(fmt::format("{} must be one number", key));
  return given != nullptr ? given->numbers.front() : otherwise;
}

int64_t NodeReader::integer(std::string_view key, int64_t otherwise) const {
  const Shape given = integers(key).value_or(Shape{otherwise});
  if (given.size() != 1) fail(fmt::format("{} must be one integer", key));
  return given.front();
}

std::string NodeReader::text(std::string_view key, const std::string& otherwise) const {
  const NodeAttribute* given = attribute(key);
  return given != nullptr ? given->text : otherwise;
}

std::optional<Shape> NodeReader::integers(std::string_view key, size_t index) const {
  const NodeAttribute* given = attribute(key);
  if (given == nullptr && !has_input(index)) return std::nullopt;
  if (given != nullptr && !given->text.empty()) {
    fail(fmt::format("{} is '{}'; expected integers", key, given->text));
  }
  Shape whole;
  for (const double number : given != nullptr ? given->numbers : values_of(values(index))) {
    if (number != std::trunc(number)) fail(fmt::format("{} has {}; expected integers", key, number));
    // Exporters write the end of an axis as the largest int64.
    whole.push_back(static_cast<int64_t>(std::clamp(number, -0x1p60, 0x1p60)));
  }
  return whole;
}

Shape NodeReader::required_integers(std::string_view key, size_t index) const {
  std::optional<Shape> given = integers(key, index);
  if (!given) fail(fmt::format("{} is missing", key));
  return std::move(*given);
}

size_t NodeReader::choice(std::string_view key, const Names& options) const {
  const std::string word = text(key, options.front());
  const auto found = std::find_if(options.begin(), options.end(), [&](const std::string& option) {
    return lower_case(option) == lower_case(word);
  });
  if (found == options.end()) fail(unknown_name_message(std::string(key), word, options));
  return found - options.begin();
}

size_t NodeReader::axis(int64_t axis, size_t rank) const {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) fail(fmt::format("there is no axis {} among {}", axis, rank));
  return (axis + count) % count;
}

std::vector<size_t> NodeReader::axes(const Shape& axes, size_t rank) const {
  std::vector<size_t> resolved;
  for (const int64_t given : axes) {
    const size_t index = axis(given, rank);
    if (std::count(resolved.begin(), resolved.end(), index) > 0) {
      fail(fmt::format("axis {} is named twice", index));
    }
    resolved.push_back(index);
  }
  return resolved;
}

std::optional<std::vector<size_t>> NodeReader::reduced_axes() const {
  const size_t rank = shape_of(0).size();
  std::vector<size_t> given = axes(integers("axes", 1).value_or(Shape()), rank);
  if (given.empty() && integer("noop_with_empty_axes", 0) != 0) return std::nullopt;
  std::sort(given.begin(), given.end());
  return given.empty() ? first_axes(rank) : given;
}

ValueId NodeReader::store(const std::string& name, StoredTensor tensor) {
  check_shape_limits(tensor.shape, fmt::format("'{}'", name), node_.location);
  if (model_ != nullptr && tensor.type.is_widened()) model_->widened[graph_.values.size()] = tensor.type;
  return graph_.add_unique(constant_of(name, std::move(tensor), node_.location));
}

/// The device's integers saturate, where narrower ones should wrap, and it computes in float64.
bool NodeReader::suits_the_device(const Operator& op) const {
  if (!op.is<ElementwiseAttributes, ReductionAttributes>()) return true;
  const OnnxType first = element_type(op.operands.front());
  const bool could_wrap = op.definition->integers == Integers::computed && !first.is_float() &&
                          (first.bits < 32 || first.is_widened());
  return !could_wrap && std::none_of(op.operands.begin(), op.operands.end(),
                                     [&](ValueId id) { return has_huge_integers(graph_.values[id]); });
}

OnnxType NodeReader::result_type(const Operator& op, const Format& format) const {
  if (op.definition->typing == Typing::relation) return onnx_bool();
  if (op.definition->typing == Typing::position) return onnx_type_of(format);
  return element_type(op.operands[op.definition->typing == Typing::selection ? 1 : 0]);
}

/// A result folded from absent weights is marked absent too, so that the graph has the same structure as it
/// would with the weights present.
ValueId NodeReader::add(Operator op, const std::string& result_name, std::optional<OnnxType> type) {
  const TensorType result = infer_results(graph_, op).front();
  if (!type) type = result_type(op, *result.format);
  const bool must_fold = !suits_the_device(op);
  for (ValueId& id : op.operands) id = must_fold && model_ != nullptr ? as_constant(id).value_or(id) : id;
  if (model_ != nullptr && can_fold(graph_, op, result, must_fold)) {
    StoredTensor constant{*type, result.shape};
    std::vector<const Tensor*> inputs;
    for (const ValueId id : op.operands) {
      if (constant.absence.empty()) constant.absence = graph_.values[id].absence;
      inputs.push_back(known(id));
    }
    if (constant.absence.empty()) constant.values = folded(graph_, op, inputs, *type, result.shape);
    const ValueId id = store(result_name, std::move(constant));
    if (op.is<TransposeAttributes>() && graph_.values[op.operands[0]].dequantization) {
      transpose_dequantization(op, id);
    }
    return id;
  }
  if (must_fold) {
    fail(fmt::format(
        "the device computes on int32, and on int64 up to 2^53, and '{}' is {}, or meets a larger number",
        graph_.values[op.operands.front()].name, element_type(op.operands.front()).name));
  }
  const ValueId id = append(graph_, std::move(op), graph_.unused_name(result_name));
  if (model_ != nullptr && type->is_widened() && result.format == type->format) model_->widened[id] = *type;
  return id;
}

void NodeReader::transpose_dequantization(const Operator& transpose, ValueId result) {
  const std::vector<size_t>& order = transpose.as<TransposeAttributes>().order;
  Dequantization given = *graph_.values[transpose.operands[0]].dequantization;
  given.codes = add_part("codes", Meaning(transpose), {given.codes});
  given.block = permuted(given.block, order);
  given.scales = transposed(given.scales, order);
  given.zero_points = transposed(given.zero_points, order);
  note(result, std::move(given));
}

ValueId NodeReader::add_part(std::string_view suffix, Meaning meaning, const std::vector<ValueId>& inputs,
                             std::optional<OnnxType> type) {
  const std::string name = suffix.empty() ? node_.name : fmt::format("{}.{}", node_.name, suffix);
  return add({name, node_.location, std::move(meaning), inputs},
             suffix.empty() ? node_.prefix + node_.outputs.front() : name, type);
}

ValueId NodeReader::reshaped(std::string_view suffix, ValueId id, const Shape& shape) {
  return graph_.type_of(id).shape == shape ? id : add_part(suffix, ReshapeAttributes{shape}, {id});
}

ValueId NodeReader::add_constant(std::string_view suffix, const TensorType& type,
                                 std::span<const double> values) {
  return store(fmt::format("{}.{}", node_.name, suffix),
               {onnx_type_of(*type.format), type.shape, tensor_of(type, values)});
}

std::optional<ValueId> NodeReader::as_constant(ValueId id) {
  if (graph_.is_constant(id)) return id;
  const Tensor* data = known(id);
  if (data == nullptr) return std::nullopt;
  return store(std::string(graph_.values[id].name), {element_type(id), data->type.shape, *data});
}

void NodeReader::keep_parts_wide() {
  for (Operator& op : std::span(graph_.operators).subspan(first_operator_)) op.hints.works_in_float32 = true;
}

std::vector<ValueId> NodeReader::run_subgraph(std::string_view key, const std::string& label,
                                              const std::vector<ValueId>& arguments) {
  constexpr int64_t most_unrolled_nodes = 2'000'000;
  const NodeAttribute* given = attribute(key);
  if (given == nullptr || !given->subgraph || given->subgraph->inputs.size() != arguments.size()) {
    fail(fmt::format("{} must be a graph with {} inputs", key, arguments.size()));
  }
  const Subgraph& subgraph = *given->subgraph;
  if ((model_->unrolled_nodes += std::ssize(subgraph.nodes) + 1) > most_unrolled_nodes) {
    fail(fmt::format("the model's loops come to more than {} nodes", with_separators(most_unrolled_nodes)));
  }
  Scope scope;
  for (size_t index = 0; index < arguments.size(); ++index) scope[subgraph.inputs[index]] = arguments[index];
  // A branch may have a name of its own that the other branch takes from around it.
  for (const std::string& name : subgraph.captured) {
    if (scope_.contains(name)) scope.emplace(name, scope_.at(name));
  }
  for (Node node : subgraph.nodes) {
    node.prefix = fmt::format("{}/{}/", node_.name, label);
    node.name.insert(0, node.prefix);
    if (reader_for(node.type) == nullptr) {
      fail(fmt::format("its {} has a {}, which is not supported", key, node.type));
    }
    read_node({node, scope, graph_, model_});
  }
  std::vector<ValueId> outputs;
  for (const std::string& name : subgraph.outputs) {
    if (!scope.contains(name)) fail(fmt::format("nothing in its {} writes '{}'", key, name));
    outputs.push_back(scope[name]);
  }
  return outputs;
}

void NodeReader::define(size_t output, ValueId id) {
  if (!scope_.emplace(node_.outputs[output], id).second) {
    fail(fmt::format("the name '{}' is taken already", node_.outputs[output]));
  }
}

void NodeReader::finish(Meaning meaning, const std::vector<ValueId>& inputs, size_t output) {
  const std::string name = output == 0 ? node_.name : fmt::format("{}.{}", node_.name, output);
  define(output, add({name, node_.location, std::move(meaning), inputs}, node_.prefix + node_.outputs[output],
                     std::nullopt));
}

void NodeReader::finish(const OnnxType& type, Tensor constant) {
  const Shape shape = constant.type.shape;
  finish(StoredTensor{type, shape, std::move(constant)});
}

void NodeReader::finish(StoredTensor constant) {
  define(0, store(node_.prefix + node_.outputs.front(), std::move(constant)));
}

void NodeReader::finish(ValueId id, size_t output) {
  // In a workload file every operator has a result of its own.
  const bool is_own = graph_.values[id].producer && graph_.values[id].name == node_.name;
  if (model_ == nullptr && !is_own) return finish(ReshapeAttributes{graph_.type_of(id).shape}, {id});
  define(output, id);
}

Shape image_shape_of(const NodeReader& reader) {
  Shape shape = reader.shape_of(0);
  if (shape.size() < 3) reader.fail("the input must have a batch, channels and at least one more axis");
  return shape;
}

}  // namespace tilesim
