#include "workloads/import/onnx/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "support/arithmetic.hpp"
#include "workloads/import/bindings.hpp"
#include "workloads/import/onnx/inputs.hpp"
#include "workloads/import/onnx/obstacles.hpp"
#include "workloads/ops/exact_arithmetic.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/passes/batch.hpp"

namespace tilesim {
namespace {

void read_node(NodeReader reader) {
  const std::string& type = reader.node().type;
  try {
    (reader_for(type) != nullptr ? reader_for(type) : constant_readers().at(type))(reader);
  } catch (const CountOverflow& error) {
    reader.fail(error.what());
  } catch (const UndefinedResult& error) {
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
  // An output that is an alias of another tensor gets a reshape, which carries the output's name.
  if (graph.values[id].name != port.name) {
    if (const auto other = graph.ids_by_name.find(port.name); other != graph.ids_by_name.end()) {
      const ValueId holder = other->second;
      graph.ids_by_name[graph.values[holder].name = graph.unused_name(port.name)] = holder;
    }
    id = append(graph, {port.name, where, meaning_of(ReshapeAttributes{shape}), {id}});
  }
  graph.outputs.push_back(id);
}

Graph graph_of(OnnxFile file, const std::filesystem::path& path, const Names& inputs,
               std::optional<int64_t> batch) {
  const Location where{path.string()};
  if (file.outputs.empty()) throw InputError(where, "the model has no outputs");
  Graph graph{.name = path.stem().string(), .warnings = file.warnings};
  Scope scope;
  WidenedTypes types;
  Obstacles obstacles(file, scope, graph);
  obstacles.try_tensors([&] { types = add_onnx_tensors(file, inputs, batch, where, scope, graph); });
  for (const Node& node : file.nodes) {
    obstacles.try_node(node, [&] { read_node({node, scope, graph, &types}); });
  }
  obstacles.raise(where);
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
