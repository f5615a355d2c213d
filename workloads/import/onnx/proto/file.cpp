#include "workloads/import/onnx/proto/file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "workloads/import/onnx/proto/functions.hpp"
#include "workloads/import/onnx/proto/parse.hpp"
#include "workloads/import/onnx/proto/tensors.hpp"

namespace tilesim {
namespace {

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

void read_attributes(const AttributeSources& sources, const std::filesystem::path& path, Node& node);

std::shared_ptr<const Subgraph> subgraph_of(const onnx::GraphProto& source, const Node& owner,
                                            const std::filesystem::path& path) {
  Subgraph subgraph;
  for (const onnx::ValueInfoProto& input : source.input()) subgraph.inputs.push_back(input.name());
  for (const onnx::ValueInfoProto& output : source.output()) subgraph.outputs.push_back(output.name());
  for (const onnx::TensorProto& tensor : source.initializer()) {
    subgraph.nodes.push_back({"Constant",
                              tensor.name(),
                              {},
                              {tensor.name()},
                              {{"value", {.tensor = load_tensor(tensor, path)}}},
                              owner.location,
                              owner.opset});
  }
  std::set<std::string> read(subgraph.outputs.begin(), subgraph.outputs.end());
  for (SourceNode& own : plain_nodes_of(source, owner)) {
    read_attributes(own.attributes, path, own.node);
    read.insert(own.node.inputs.begin(), own.node.inputs.end());
    read.insert(own.node.captured.begin(), own.node.captured.end());
    subgraph.nodes.push_back(std::move(own.node));
  }
  for (const std::string& name : subgraph.inputs) read.erase(name);
  for (const Node& node : subgraph.nodes) {
    for (const std::string& name : node.outputs) read.erase(name);
  }
  subgraph.captured.assign(read.begin(), read.end());
  return std::make_shared<const Subgraph>(std::move(subgraph));
}

NodeAttribute attribute_of(const onnx::AttributeProto& source, const std::filesystem::path& path) {
  NodeAttribute attribute{{source.floats().begin(), source.floats().end()},
                          source.s(),
                          {source.ints().begin(), source.ints().end()}};
  if (source.type() == onnx::AttributeProto::FLOAT || source.has_f()) attribute.numbers = {source.f()};
  if (source.type() == onnx::AttributeProto::INT || source.has_i()) attribute.integers = {source.i()};
  attribute.numbers.insert(attribute.numbers.end(), attribute.integers.begin(), attribute.integers.end());
  if (source.has_t()) attribute.tensor = load_tensor(source.t(), path);
  return attribute;
}

void read_attributes(const AttributeSources& sources, const std::filesystem::path& path, Node& node) {
  for (const auto& [key, source] : sources) {
    NodeAttribute& attribute = node.attributes[key] = attribute_of(*source, path);
    if (!source->has_g()) continue;
    attribute.subgraph = subgraph_of(source->g(), node, path);
    node.captured.insert(node.captured.end(), attribute.subgraph->captured.begin(),
                         attribute.subgraph->captured.end());
  }
}

void check_opset(int64_t opset, const Location& where, Names& warnings) {
  if (opset < oldest_opset) {
    throw InputError(
        where,
        fmt::format(
            "the model has opset {}, and the oldest supported is {}; onnx.version_converter upgrades it",
            opset, oldest_opset));
  }
  if (opset <= newest_opset) return;
  add_once(
      warnings,
      fmt::format("{}: the model has opset {}, and the newest that tilesim knows is {}; an operator whose "
                  "meaning has changed since gives wrong results",
                  where.file, opset, newest_opset));
}

void make_names_unique(std::vector<SourceNode>& sources) {
  std::map<std::string, int> repeats;
  for (SourceNode& source : sources) {
    const std::string stem = source.node.name;
    while (!repeats.emplace(source.node.name, 1).second) {
      source.node.name = fmt::format("{}#{}", stem, ++repeats[stem]);
    }
  }
}

/// Reads only the nodes that the outputs depend on, so that an unused node cannot cause an error.
void add_live_nodes(std::vector<SourceNode> sources, const std::filesystem::path& path, OnnxFile& file) {
  make_names_unique(sources);
  for (const OnnxPort& output : file.outputs) file.needed.insert(output.name);
  const auto is_needed = [&](const std::string& name) { return !name.empty() && file.needed.contains(name); };
  for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
    Node& node = source->node;
    if (std::none_of(node.outputs.begin(), node.outputs.end(), is_needed)) continue;
    check_opset(node.opset, node.location, file.warnings);
    file.needed.insert(node.inputs.begin(), node.inputs.end());
    read_attributes(source->attributes, path, node);
    file.needed.insert(node.captured.begin(), node.captured.end());
    file.nodes.push_back(std::move(node));
  }
  file.needed.erase("");
  std::reverse(file.nodes.begin(), file.nodes.end());
}

void add_tensors(const onnx::GraphProto& graph, const std::filesystem::path& path, OnnxFile& file) {
  std::set<std::string> initialized;
  const auto add = [&](const std::string& name, StoredTensor tensor) {
    initialized.insert(name);
    if (tensor.type.format != nullptr || file.needed.contains(name)) {
      file.initializers.emplace_back(name, std::move(tensor));
    }
  };
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    add(tensor.name(), (file.needed.contains(tensor.name()) ? load_tensor : describe_tensor)(tensor, path));
  }
  for (const onnx::SparseTensorProto& tensor : graph.sparse_initializer()) {
    add(tensor.values().name(), {{"sparse"}});
  }
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (!initialized.contains(input.name())) file.inputs.push_back(port_of(input));
  }
}

}  // namespace

OnnxFile read_onnx_file(const std::filesystem::path& path) {
  const onnx::ModelProto model = parse_model(path);
  OnnxFile file;
  for (const onnx::ValueInfoProto& output : model.graph().output()) file.outputs.push_back(port_of(output));
  InlinedGraph inlined = inline_functions(model, {path.string()});
  add_live_nodes(std::move(inlined.nodes), path, file);
  add_tensors(model.graph(), path, file);
  return file;
}

}  // namespace tilesim
