#include "workloads/import/onnx/file.hpp"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>
#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>
#include "support/files.hpp"
#include "support/input_files.hpp"
#include "workloads/import/onnx/types.hpp"

namespace tilesim {
namespace {

constexpr int64_t oldest_opset = 7;

bool is_own_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

class TensorReader {
 public:
  TensorReader(const onnx::TensorProto& source, const std::filesystem::path& model)
      : source_(source), model_(model), stored_(onnx_type(source.data_type())) {}

  Tensor read() const {
    if (stored_.format == nullptr) fail(fmt::format("it is {}, which is not supported", stored_.name));
    const TensorType type{stored_.format, {source_.dims().begin(), source_.dims().end()}};
    if (std::any_of(type.shape.begin(), type.shape.end(), [](int64_t size) { return size < 0; })) {
      fail("it has shape " + to_string(type.shape));
    }
    check_shape_limits(type.shape, fmt::format("the tensor '{}'", source_.name()), {model_.string()});
    if (source_.data_location() == onnx::TensorProto::EXTERNAL) {
      return from_items(type, external_bytes(type.elements() * stored_.bytes), stored_.bytes);
    }
    if (source_.has_raw_data()) return from_items(type, source_.raw_data(), stored_.bytes);
    if (source_.float_data_size() > 0) return from_list(type, source_.float_data());
    if (source_.double_data_size() > 0) return from_list(type, source_.double_data());
    if (source_.int64_data_size() > 0) return from_list(type, source_.int64_data());
    if (source_.uint64_data_size() > 0) return from_list(type, source_.uint64_data());
    return from_list(type, source_.int32_data());
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError({model_.string()}, fmt::format("the tensor '{}': {}", source_.name(), cause));
  }

  /// Floats of fewer than 32 bits are listed by their codes.
  template <class Number>
  Tensor from_list(const TensorType& type, const google::protobuf::RepeatedField<Number>& numbers) const {
    const bool lists_values = type.format->is_float() && type.format->bits >= 32;
    if (!numbers.empty() && (std::is_floating_point_v<Number> != lists_values ||
                             static_cast<int64_t>(sizeof(Number)) < stored_.bytes ||
                             (lists_values && sizeof(Number) != stored_.bytes))) {
      fail(fmt::format("its values are in a field that is not for {}", stored_.name));
    }
    return from_items(type,
                      numbers.empty() ? std::string_view()
                                      : std::string_view(reinterpret_cast<const char*>(numbers.data()),
                                                         numbers.size() * sizeof(Number)),
                      sizeof(Number));
  }

  /// Each item has an element in its low bytes.
  Tensor from_items(const TensorType& type, std::string_view bytes, int64_t item_bytes) const {
    if (std::ssize(bytes) != type.elements() * item_bytes) {
      fail(fmt::format("it has shape {}, and {} bytes of data where {} belong", to_string(type.shape),
                       bytes.size(), type.elements() * item_bytes));
    }
    const auto* first = reinterpret_cast<const std::byte*>(bytes.data());
    if (item_bytes == stored_.bytes && item_bytes == type.format->bytes()) {
      return {type, {first, first + bytes.size()}};
    }
    Tensor tensor = zero_tensor(type);
    for (int64_t i = 0; i < std::ssize(bytes) / item_bytes; ++i) {
      std::copy_n(first + i * item_bytes, stored_.bytes, &tensor.bytes[i * type.format->bytes()]);
    }
    return tensor;
  }

  std::string external_entry(std::string_view key) const {
    for (const onnx::StringStringEntryProto& entry : source_.external_data()) {
      if (entry.key() == key) return entry.value();
    }
    return "";
  }

  int64_t external_number(std::string_view key, int64_t otherwise) const {
    const std::string text = external_entry(key);
    const int64_t number = text.empty() ? otherwise : parse_integer(text).value_or(-1);
    if (number < 0) fail(fmt::format("the {} of its external data is '{}'", key, text));
    return number;
  }

  std::string external_bytes(int64_t expected) const {
    const std::filesystem::path name = std::filesystem::path(external_entry("location")).lexically_normal();
    if (name.empty() || name.is_absolute() || *name.begin() == "..") {
      fail(fmt::format("its external data must lie in the model's folder, and not at '{}'", name.string()));
    }
    const std::filesystem::path path = model_.parent_path() / name;
    std::error_code error;
    const auto size = static_cast<int64_t>(std::filesystem::file_size(locate_input(path), error));
    if (error) {
      fail(fmt::format("its data is in {}, which cannot be read: {}", path.string(), error.message()));
    }
    const int64_t offset = external_number("offset", 0);
    const int64_t length = external_number("length", expected);
    std::ifstream file(locate_input(path), std::ios::binary);
    std::string bytes(std::clamp<int64_t>(size - offset, 0, length), '\0');
    if (std::ssize(bytes) < length) fail(fmt::format("its data reaches past the end of {}", path.string()));
    if (!file.seekg(offset).read(bytes.data(), length)) {
      fail(fmt::format("its data is in {}, which cannot be read", path.string()));
    }
    return bytes;
  }

  const onnx::TensorProto& source_;
  const std::filesystem::path& model_;
  OnnxType stored_;
};

onnx::ModelProto parse(const std::filesystem::path& path) {
  const std::string file = read_model_file(path);
  onnx::ModelProto model;
  if (!model.ParseFromString(file) || !model.has_graph()) {
    throw InputError({path.string()}, "not an ONNX model, or one that is damaged or cut short");
  }
  return model;
}

int64_t opset_of(const onnx::ModelProto& model, const Location& where) {
  int64_t opset = model.opset_import().empty() ? 1 : oldest_opset;
  for (const onnx::OperatorSetIdProto& entry : model.opset_import()) {
    if (is_own_domain(entry.domain())) opset = entry.version();
  }
  if (opset < oldest_opset) {
    throw InputError(
        where,
        fmt::format(
            "the model has opset {}, and the oldest supported is {}; onnx.version_converter upgrades it",
            opset, oldest_opset));
  }
  return opset;
}

OnnxPort port_of(const onnx::ValueInfoProto& info) {
  const onnx::TypeProto_Tensor& tensor = info.type().tensor_type();
  OnnxPort port{info.name(), tensor.elem_type()};
  if (!tensor.has_shape()) return port;
  std::vector<OnnxSize>& shape = port.shape.emplace();
  for (const onnx::TensorShapeProto_Dimension& size : tensor.shape().dim()) {
    shape.push_back(
        {size.has_dim_value() && size.dim_value() >= 0 ? std::optional(size.dim_value()) : std::nullopt,
         size.dim_param()});
  }
  return port;
}

NodeAttribute attribute_of(const onnx::AttributeProto& source, const std::filesystem::path& path) {
  NodeAttribute attribute{{source.floats().begin(), source.floats().end()}, source.s()};
  for (const int64_t number : source.ints()) attribute.numbers.push_back(static_cast<double>(number));
  if (source.type() == onnx::AttributeProto::FLOAT || source.has_f()) attribute.numbers = {source.f()};
  if (source.type() == onnx::AttributeProto::INT || source.has_i()) {
    attribute.numbers = {static_cast<double>(source.i())};
  }
  if (source.has_t()) attribute.tensor = TensorReader(source.t(), path).read();
  return attribute;
}

Node node_of(const onnx::NodeProto& source, const std::filesystem::path& path, std::set<std::string>& names) {
  Node node{is_own_domain(source.domain()) ? source.op_type() : source.domain() + "." + source.op_type(),
            source.name(),
            {source.input().begin(), source.input().end()},
            {source.output().begin(), source.output().end()},
            {},
            {path.string()}};
  const std::string stem = node.name.empty() ? node.outputs.front() : node.name;
  node.name = stem;
  for (int attempt = 2; !names.insert(node.name).second; ++attempt) {
    node.name = fmt::format("{}#{}", stem, attempt);
  }
  for (const onnx::AttributeProto& attribute : source.attribute()) {
    node.attributes[attribute.name()] = attribute_of(attribute, path);
  }
  return node;
}

}  // namespace

OnnxFile read_onnx_file(const std::filesystem::path& path) {
  const onnx::ModelProto model = parse(path);
  const int64_t opset = opset_of(model, {path.string()});
  const onnx::GraphProto& graph = model.graph();
  if (!graph.sparse_initializer().empty()) {
    throw InputError({path.string()}, "sparse initializers are not supported");
  }
  OnnxFile file;
  std::set<std::string> initialized;
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    file.initializers.emplace_back(tensor.name(), TensorReader(tensor, path).read());
    initialized.insert(tensor.name());
  }
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (!initialized.contains(input.name())) file.inputs.push_back(port_of(input));
  }
  for (const onnx::ValueInfoProto& output : graph.output()) file.outputs.push_back(port_of(output));
  std::set<std::string> names;
  for (const onnx::NodeProto& node : graph.node()) {
    if (!node.output().empty()) file.nodes.emplace_back(node_of(node, path, names)).opset = opset;
  }
  return file;
}

}  // namespace tilesim
