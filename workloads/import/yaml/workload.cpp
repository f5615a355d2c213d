#include "workloads/import/yaml/workload.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/import/yaml/blocks.hpp"
#include "workloads/import/yaml/operators.hpp"
#include "workloads/import/yaml/tensors.hpp"

namespace tilesim {
namespace {

void read_outputs(const Yaml& root, const Scope& scope, Graph& graph) {
  const Yaml* outputs = root.find("outputs");
  if (outputs == nullptr) {
    graph.outputs = graph.operators.back().results();
    return;
  }
  if (outputs->as_list().empty()) outputs->fail_expecting("at least one name");
  for (const Yaml& name : outputs->as_list()) {
    const ValueId id = look_up(scope, name);
    if (std::count(graph.outputs.begin(), graph.outputs.end(), id) > 0) {
      name.fail(fmt::format("'{}' is an output twice", name.scalar));
    }
    graph.outputs.push_back(id);
  }
}

/// Tensors are the graph's first values, in the order of the file.
void settle_roles(const std::vector<Yaml>& tensors, Graph& graph) {
  const std::vector<bool> used = graph.used_values();
  const std::vector<bool> weights = graph.feeds_only_weights();
  for (ValueId id = 0; id < tensors.size(); ++id) {
    if (weights[id] && tensors[id].find("role") == nullptr) graph.values[id].role = Role::constant;
    if (!used[id]) {
      graph.warnings.push_back(fmt::format("nothing uses the tensor '{}'", graph.values[id].name));
    }
  }
}

}  // namespace

Graph read_workload(const Document& document) {
  const Yaml& root = document.root;
  Graph graph;
  Scope scope;
  const std::vector<Yaml>& tensors = root.at("tensors").as_map();
  for (const Yaml& entry : tensors) {
    graph.values.push_back(read_tensor(entry, document.folder, graph.warnings));
    declare(graph, graph.values.size() - 1, scope);
  }
  for (const Yaml& item : expanded_ops(root)) read_operator(item, scope, graph);
  read_outputs(root, scope, graph);
  settle_roles(tensors, graph);
  return graph;
}

}  // namespace tilesim
