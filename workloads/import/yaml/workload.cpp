#include "workloads/import/yaml/workload.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/import/yaml/operators.hpp"
#include "workloads/import/yaml/tensors.hpp"

namespace tilesim {
namespace {

void read_outputs(const Yaml& root, const Scope& scope, Graph& graph) {
  const Yaml* outputs = root.find("outputs");
  if (outputs == nullptr) {
    graph.outputs = graph.operators.back().results;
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

/// Returns for each value whether it feeds only weights, directly or through casts.
std::vector<bool> feeds_only_weights(const Graph& graph) {
  std::vector<bool> answers(graph.values.size());
  // A value's users produce values with higher IDs, so one backward pass is enough.
  for (ValueId id = answers.size(); id-- > 0;) {
    const std::vector<OperatorId>& users = graph.values[id].users;
    answers[id] = !users.empty() && std::all_of(users.begin(), users.end(), [&](OperatorId user) {
      const Operator& op = graph.operators[user];
      if (op.has(operand_name::log2_scale) && op.operands.back() == id) return false;
      return op.is<CastAttributes>() ? bool{answers[op.result()]}
                                     : op.definition->has_weights && op.operands.front() != id;
    });
  }
  return answers;
}

/// Makes weights without a `role` constants. The tensors are the graph's first values, in the file's order.
void settle_roles(const std::vector<Yaml>& tensors, Graph& graph) {
  const std::vector<int64_t> uses = graph.use_counts();
  const std::vector<bool> weights = feeds_only_weights(graph);
  for (ValueId id = 0; id < tensors.size(); ++id) {
    if (weights[id] && tensors[id].find("role") == nullptr) graph.values[id].role = Role::constant;
    if (uses[id] == 0) {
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
    declare(graph, graph.add(read_tensor(entry, document.folder, graph.warnings)), scope);
  }
  for (const Yaml& item : expanded_ops(root)) read_operator(item, scope, graph);
  read_outputs(root, scope, graph);
  settle_roles(tensors, graph);
  return graph;
}

}  // namespace tilesim
