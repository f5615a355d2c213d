#include "workloads/import/onnx/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/import/onnx/folding.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {

bool is_known(const Value& value) {
  constexpr int64_t most_integers = 4 * highest_tensor_rank;
  const TensorType& type = value.type;
  return value.data &&
         (value.role == Role::constant || (!type.format->is_float() && type.format->bits >= 32 &&
                                           type.shape.size() <= 1 && type.elements() <= most_integers));
}

Value constant_of(const std::string& name, StoredTensor tensor, const Location& where) {
  return {.name = name,
          .type = {tensor.type.format, tensor.shape},
          .role = Role::constant,
          .location = where,
          .data = std::move(tensor.values),
          .absence = tensor.absence};
}

NodeReaders::mapped_type reader_for(std::string_view type) {
  for (const NodeReaders* readers :
       {&matrix_readers(), &arithmetic_readers(), &cast_readers(), &layout_readers()}) {
    if (const auto found = readers->find(type); found != readers->end()) return found->second;
  }
  return nullptr;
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
  return types_ != nullptr && types_->contains(id) ? types_->at(id)
                                                   : onnx_type_of(*graph_.type_of(id).format);
}

const Tensor& NodeReader::values(size_t index) const {
  const Value& value = graph_.values[input(index)];
  if (value.data) return *value.data;
  if (!value.absence.empty()) {
    fail(fmt::format("it needs the values of '{}', and {}", value.name, value.absence));
  }
  fail(
      fmt::format("'{}' must be known before the run, {}", value.name,
                  value.role == Role::input ? "so give it with --input" : "and only the device computes it"));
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
  if (types_ != nullptr && tensor.type.is_widened()) (*types_)[graph_.values.size()] = tensor.type;
  return graph_.add_unique(constant_of(name, std::move(tensor), node_.location));
}

/// A result folded from absent weights is marked absent too, so that the graph has the same structure as it
/// would with the weights present.
ValueId NodeReader::add(Operator op, const std::string& result_name, const OnnxType& type) {
  if (const std::optional<TensorType> result = types_ != nullptr ? folded_type(graph_, op) : std::nullopt) {
    StoredTensor constant{type, result->shape};
    for (const ValueId id : op.inputs()) {
      if (constant.absence.empty()) constant.absence = graph_.values[id].absence;
    }
    if (constant.absence.empty()) constant.values = folded(graph_, op, type, result->shape);
    return store(result_name, std::move(constant));
  }
  const ValueId id = append(graph_, std::move(op), graph_.unused_name(result_name));
  if (types_ != nullptr && type.is_widened() && graph_.type_of(id).format == type.format) {
    (*types_)[id] = type;
  }
  return id;
}

ValueId NodeReader::add_part(std::string_view suffix, Meaning meaning, const std::vector<ValueId>& inputs,
                             std::optional<OnnxType> type) {
  const std::string name = suffix.empty() ? node_.name : fmt::format("{}.{}", node_.name, suffix);
  if (!type) type = element_type(inputs.front());
  return add({name, node_.location, std::move(meaning), inputs},
             suffix.empty() ? node_.outputs.front() : name, *type);
}

ValueId NodeReader::add_scalar(std::string_view suffix, const Format& format, double value) {
  return store(fmt::format("{}.{}", node_.name, suffix),
               {onnx_type_of(format), {}, tensor_of({&format, {}}, std::array{value})});
}

void NodeReader::define(size_t output, ValueId id) {
  if (!scope_.emplace(node_.outputs[output], id).second) {
    fail(fmt::format("the name '{}' is taken already", node_.outputs[output]));
  }
}

void NodeReader::finish(Meaning meaning, const std::vector<ValueId>& inputs, size_t output) {
  const std::string name = output == 0 ? node_.name : fmt::format("{}.{}", node_.name, output);
  define(output, add({name, node_.location, std::move(meaning), inputs}, node_.outputs[output],
                     element_type(inputs.front())));
}

void NodeReader::finish(const OnnxType& type, Tensor constant) {
  const Shape shape = constant.type.shape;
  finish(StoredTensor{type, shape, std::move(constant)});
}

void NodeReader::finish(StoredTensor constant) {
  define(0, store(node_.outputs.front(), std::move(constant)));
}

void NodeReader::finish(ValueId id) {
  // In a workload file every operator has a result of its own.
  if (types_ == nullptr) return finish(ReshapeAttributes{graph_.type_of(id).shape}, {id});
  define(0, id);
}

}  // namespace tilesim
