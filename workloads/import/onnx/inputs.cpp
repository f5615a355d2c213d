#include "workloads/import/onnx/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/io/npy.hpp"
#include "support/arithmetic.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/import/bindings.hpp"
#include "workloads/import/onnx/types.hpp"

namespace tilesim {
namespace {

struct Given {
  std::string file;
  Tensor values;
};

class OpenSizes {
 public:
  OpenSizes(std::optional<int64_t> batch, Location where) : batch_(batch), where_(std::move(where)) {}

  /// A symbol stands for one size in all inputs.
  void learn(const OnnxPort& port, const Given& given) {
    const Shape& shape = given.values.type.shape;
    if (!port.shape || port.shape->size() != shape.size()) return;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const OnnxSize& size = (*port.shape)[axis];
      if (size.fixed || size.symbol.empty()) continue;
      if (const int64_t known = symbols_.try_emplace(size.symbol, shape[axis]).first->second;
          known != shape[axis]) {
        throw InputError({given.file},
                         fmt::format("the size '{}' is {} here, and {} elsewhere in the given inputs",
                                     size.symbol, shape[axis], known));
      }
    }
  }

  /// The shape of given values overrides `batch`, except in the first input that has an open batch.
  Shape shape_of(const OnnxPort& port, const Given* given, bool is_first_open, Names& warnings) const {
    const Shape* own = given != nullptr ? &given->values.type.shape : nullptr;
    if (!port.shape && own != nullptr) return *own;
    if (!port.shape) {
      throw InputError(where_,
                       fmt::format("the input '{}' has no shape, so give it with --input", port.name));
    }
    if (own != nullptr && own->size() != port.shape->size()) {
      throw InputError({given->file},
                       fmt::format("'{}' has {} axes, and the values given for it have shape {}", port.name,
                                   port.shape->size(), to_string(*own)));
    }
    Shape shape;
    for (const OnnxSize& size : *port.shape) {
      const size_t axis = shape.size();
      if (size.fixed) {
        shape.push_back(*size.fixed);
      } else if (axis == 0 && batch_ && (own == nullptr || is_first_open)) {
        shape.push_back(*batch_);
      } else {
        shape.push_back(own != nullptr ? (*own)[axis] : open_size(port, size, axis, warnings));
      }
    }
    return shape;
  }

 private:
  int64_t open_size(const OnnxPort& port, const OnnxSize& size, size_t axis, Names& warnings) const {
    if (const auto known = symbols_.find(size.symbol); known != symbols_.end()) return known->second;
    const std::string open =
        fmt::format("axis {} of the input '{}' has the open size '{}'", axis, port.name, size.symbol);
    if (axis > 0) {
      throw InputError(where_,
                       open + ", so give the input with --input, or a number of tokens with --tokens");
    }
    warnings.push_back(open + ", and is taken as 1; --batch sets it");
    return 1;
  }

  std::optional<int64_t> batch_;
  Location where_;
  std::map<std::string, int64_t> symbols_;
};

Value input_of(const OnnxPort& port, Shape shape, const Location& where) {
  const OnnxType type = onnx_type(port.type);
  if (type.format == nullptr) {
    throw InputError(where,
                     fmt::format("the input '{}' is {}, which is not supported", port.name, type.name));
  }
  check_shape_limits(shape, fmt::format("the input '{}'", port.name), where);
  Value value{port.name, {type.format, std::move(shape)}, Role::input, where};
  if (!type.format->is_float()) {
    const int64_t lowest = std::max<int64_t>(type.lowest(), -128);
    value.distribution = {Distribution::Kind::uniform, real(lowest),
                          std::min(real(type.highest()) - real(lowest) + 1, 256.0)};
  }
  return value;
}

Value initializer_of(const std::string& name, StoredTensor tensor, const Location& where) {
  if (tensor.type.format == nullptr) {
    throw InputError(where,
                     fmt::format("the tensor '{}' is {}, which is not supported", name, tensor.type.name));
  }
  Value value = constant_of(name, std::move(tensor), where);
  // An unused initializer is not loaded. Its values are zeros, so that they are not taken for seeded ones.
  if (!value.data && value.absence.empty()) value.distribution = {Distribution::Kind::constant, 0, 0};
  return value;
}

/// Returns the types of the inputs, followed by those of the initializers.
std::vector<OnnxType> element_types(const OnnxFile& file) {
  std::vector<OnnxType> types;
  for (const OnnxPort& port : file.inputs) types.push_back(onnx_type(port.type));
  for (const auto& initializer : file.initializers) types.push_back(initializer.second.type);
  return types;
}

/// Refuses values beyond an integer type's range, which its wider format would accept.
void check_range(const std::string& name, const OnnxType& type, const Given& given) {
  if (type.is_float() || !type.is_widened()) return;
  for (const double number : values_of(given.values)) {
    if (number >= real(type.lowest()) && number <= real(type.highest())) continue;
    throw InputError({given.file}, fmt::format("'{}' is {}, which cannot hold {}", name, type.name, number));
  }
}

/// Reads the given files. Each key is an index into the inputs followed by the initializers.
std::map<size_t, Given> read_given(const OnnxFile& file, const std::vector<OnnxType>& types,
                                   const Names& arguments, Names& warnings) {
  Names names;
  for (const OnnxPort& port : file.inputs) names.push_back(port.name);
  for (const auto& initializer : file.initializers) names.push_back(initializer.first);
  std::map<size_t, Given> given;
  for (const auto& [index, path] : bind_files(names, first_axes(file.inputs.size()), arguments, "--input")) {
    given[index] = {path, read_npy_for(path, types[index].format, warnings)};
    check_range(names[index], types[index], given[index]);
  }
  return given;
}

}  // namespace

bool has_open_batch(const OnnxPort& input) {
  return !input.shape || (!input.shape->empty() && !input.shape->front().fixed);
}

void set_tokens(std::vector<OnnxPort>& inputs, int64_t tokens) {
  std::set<std::string> symbols;
  bool has_tokens = false;
  for (OnnxPort& input : inputs) {
    if (onnx_type(input.type).is_float() || !input.shape || input.shape->size() != 2) continue;
    OnnxSize& length = input.shape->back();
    if (!length.fixed && !length.symbol.empty()) symbols.insert(length.symbol);
    length.fixed = length.fixed.value_or(tokens);
    has_tokens = has_tokens || length.fixed == tokens;
  }
  if (!has_tokens) {
    throw InputError({"--tokens"}, "the model has no input of integers whose second axis is open");
  }
  for (OnnxPort& input : inputs) {
    for (size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
      OnnxSize& size = (*input.shape)[axis];
      if (!size.fixed && symbols.contains(size.symbol)) size.fixed = tokens;
    }
  }
}

WidenedTypes add_onnx_tensors(OnnxFile& file, const Names& arguments, std::optional<int64_t> batch,
                              const Location& where, Scope& scope, Graph& graph) {
  const std::vector<OnnxType> types = element_types(file);
  std::map<size_t, Given> given = read_given(file, types, arguments, graph.warnings);
  OpenSizes sizes(batch, where);
  for (const auto& [index, tensor] : given) {
    if (index < file.inputs.size()) sizes.learn(file.inputs[index], tensor);
  }
  const auto first_open = std::find_if(file.inputs.begin(), file.inputs.end(), has_open_batch);
  for (const OnnxPort& port : file.inputs) {
    const auto found = given.find(graph.values.size());
    graph.add(input_of(port,
                       sizes.shape_of(port, found != given.end() ? &found->second : nullptr,
                                      &port == std::to_address(first_open), graph.warnings),
                       where));
  }
  for (auto& [name, tensor] : file.initializers) graph.add(initializer_of(name, std::move(tensor), where));
  WidenedTypes widened;
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    if (types[id].is_widened()) widened[id] = types[id];
    if (!scope.emplace(graph.values[id].name, id).second) {
      throw InputError(where, fmt::format("two tensors are named '{}'", graph.values[id].name));
    }
  }
  for (auto& [index, tensor] : given) {
    Value& value = graph.values[index];
    if (batch && first_open == file.inputs.end() && value.role == Role::input &&
        value.type.shape.size() > 1) {
      continue;
    }
    set_data(value, std::move(tensor.values), {tensor.file}, graph.warnings);
  }
  return widened;
}

}  // namespace tilesim
