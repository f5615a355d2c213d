#include "workloads/import/onnx/model.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <set>
#include "support/arithmetic.hpp"
#include "workloads/graph/passes/batch.hpp"
#include "workloads/import/bindings.hpp"
#include "workloads/import/onnx/inputs.hpp"
#include "workloads/import/onnx/types.hpp"

namespace tilesim {
namespace {

/// Returns the names that are read.
std::set<std::string> drop_dead_nodes(OnnxFile& file) {
  std::set<std::string> needed;
  for (const OnnxPort& output : file.outputs) needed.insert(output.name);
  std::vector<Node> live;
  for (auto node = file.nodes.rbegin(); node != file.nodes.rend(); ++node) {
    if (std::none_of(node->outputs.begin(), node->outputs.end(),
                     [&](const std::string& name) { return !name.empty() && needed.contains(name); })) {
      continue;
    }
    needed.insert(node->inputs.begin(), node->inputs.end());
    live.push_back(std::move(*node));
  }
  file.nodes.assign(std::make_move_iterator(live.rbegin()), std::make_move_iterator(live.rend()));
  needed.erase("");
  return needed;
}

/// What to call the node among the unsupported ones. Empty if it is none.
std::string unsupported_as(const Node& node, bool has_known_inputs, const std::set<std::string>& needed) {
  if (reader_for(node.type) == nullptr) {
    if (node.type.empty()) return "a node without a type";
    if (!constant_readers().contains(node.type)) return node.type;
    return has_known_inputs ? "" : node.type + " of other than constants";
  }
  const auto kernel = node.attributes.find("kernel_shape");
  if (kernel != node.attributes.end() && kernel->second.numbers.size() > 2) {
    return fmt::format("{} in {} dimensions", node.type, kernel->second.numbers.size());
  }
  const bool has_more = std::any_of(node.outputs.begin() + 1, node.outputs.end(),
                                    [&](const std::string& name) { return needed.contains(name); });
  return has_more && node.type != "Split" ? node.type + " with a second output" : "";
}

void refuse_unsupported(const OnnxFile& file, const std::set<std::string>& needed, const Location& where) {
  std::set<std::string> known{""};
  for (const auto& initializer : file.initializers) known.insert(initializer.first);
  for (const OnnxPort& input : file.inputs) {
    if (const Format* format = onnx_type(input.type).format;
        format != nullptr && !format->is_float() && format->bits >= 32) {
      known.insert(input.name);
    }
  }
  std::map<std::string, Names> unsupported;
  for (const Node& node : file.nodes) {
    const auto end =
        node.type == "CastLike" && node.inputs.size() > 1 ? node.inputs.begin() + 1 : node.inputs.end();
    const bool is_constant =
        node.type == "Shape" || node.type == "Size" ||
        std::all_of(node.inputs.begin(), end, [&](const std::string& name) { return known.contains(name); });
    if (is_constant) known.insert(node.outputs.begin(), node.outputs.end());
    if (const std::string label = unsupported_as(node, is_constant, needed); !label.empty()) {
      unsupported[label].push_back(node.name);
    }
  }
  Names entries;
  for (const auto& [label, names] : unsupported) {
    entries.push_back(fmt::format("{} ('{}'{})", label, names.front(),
                                  names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : ""));
  }
  if (!entries.empty()) throw InputError(where, "these operators are not supported: " + joined(entries));
}

void read_node(const Node& node, Scope& scope, Graph& graph) {
  NodeReader reader(node, scope, graph, true);
  const auto read = reader_for(node.type);
  try {
    (read != nullptr ? read : constant_readers().at(node.type))(reader);
  } catch (const CountOverflow& error) {
    reader.fail(error.what());
  }
}

bool fits(const std::vector<OnnxSize>& declared, const Shape& shape) {
  return std::equal(declared.begin(), declared.end(), shape.begin(), shape.end(),
                    [](const OnnxSize& size, int64_t own) { return size.fixed.value_or(own) == own; });
}

void add_output(const OnnxPort& port, const Scope& scope, const Location& where, Graph& graph) {
  const auto found = scope.find(port.name);
  if (found == scope.end()) throw InputError(where, fmt::format("nothing writes the output '{}'", port.name));
  ValueId id = found->second;
  const Shape shape = graph.type_of(id).shape;
  if (graph.values[id].role == Role::constant) {
    graph.warnings.push_back(
        fmt::format("the output '{}' is known before the run, and takes no cycles", port.name));
  }
  if (port.shape && !fits(*port.shape, shape)) {
    graph.warnings.push_back(fmt::format("the output '{}' has shape {}, and the model declares another",
                                         port.name, to_string(shape)));
  }
  // An output that is another tensor under a second name needs that name.
  if (graph.values[id].name != port.name) {
    for (Value& other : graph.values) {
      if (other.name == port.name) other.name = graph.unused_name(port.name);
    }
    graph.append({port.name, where, ReshapeAttributes{shape}, {id}});
    id = graph.operators.back().result;
  }
  graph.outputs.push_back(id);
}

Graph graph_of(OnnxFile file, const std::filesystem::path& path, const Names& inputs,
               std::optional<int64_t> batch) {
  const Location where{path.string()};
  if (file.outputs.empty()) throw InputError(where, "the model has no outputs");
  const std::set<std::string> needed = drop_dead_nodes(file);
  refuse_unsupported(file, needed, where);
  Graph graph{.name = path.stem().string()};
  Scope scope;
  add_onnx_tensors(file, inputs, batch, where, scope, graph);
  for (const Node& node : file.nodes) read_node(node, scope, graph);
  std::set<std::string> added;
  for (const OnnxPort& output : file.outputs) {
    if (added.insert(output.name).second) add_output(output, scope, where, graph);
  }
  return graph;
}

}  // namespace

Graph read_onnx_model(const std::filesystem::path& path, const Names& inputs, std::optional<int64_t> batch) {
  OnnxFile file = read_onnx_file(path);
  const bool is_fixed = std::none_of(file.inputs.begin(), file.inputs.end(), has_open_batch);
  Graph graph = graph_of(std::move(file), path, inputs, batch);
  if (batch && is_fixed) {
    set_batch(graph, *batch);
    bind_inputs(graph, inputs);
  }
  return graph;
}

}  // namespace tilesim
