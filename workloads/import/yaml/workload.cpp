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

/// Returns for each value whether it feeds only weights and embedding tables, directly or through casts.
std::vector<bool> feeds_only_weights(const Graph& graph) {
  std::vector<bool> answers(graph.values.size());
  // A value's users produce values with higher IDs, so one backward pass is enough.
  for (ValueId id = answers.size(); id-- > 0;) {
    const std::vector<OperatorId>& users = graph.values[id].users;
    answers[id] = !users.empty() && std::all_of(users.begin(), users.end(), [&](OperatorId user) {
      const Operator& op = graph.operators[user];
      if (op.has(operand_name::log2_scale) && op.operand(operand_name::log2_scale) == id) return false;
      if (op.is<GatherAttributes>()) {
        return op.as<GatherAttributes>() == GatherAttributes() && op.operands[1] != id;
      }
      return op.is<CastAttributes>() ? bool{answers[op.result()]}
                                     : op.definition->has_weights && op.operands.front() != id;
    });
  }
  return answers;
}

/// Makes weights without a `role` constants. The tensors are the graph's values from `first` on, in the
/// file's order.
void settle_roles(const std::vector<Yaml>& tensors, ValueId first, Graph& graph) {
  const std::vector<int64_t> uses = graph.use_counts();
  const std::vector<bool> weights = feeds_only_weights(graph);
  for (ValueId id = first; id < first + tensors.size(); ++id) {
    if (weights[id] && tensors[id - first].find("role") == nullptr) graph.values[id].role = Role::constant;
    if (uses[id] == 0) {
      graph.warnings.push_back(fmt::format("nothing uses the tensor '{}'", graph.values[id].name));
    }
  }
}

}  // namespace

Graph read_workload(const Document& document, Graph graph, std::optional<int64_t> batch) {
  const Yaml& root = document.root;
  const bool goes_on = !graph.outputs.empty();
  Scope scope(graph.ids_by_name.begin(), graph.ids_by_name.end());
  for (const ValueId id : graph.outputs) scope[graph.values[id].name] = id;
  const std::vector<Yaml> tensors =
      goes_on && root.find("tensors") == nullptr ? std::vector<Yaml>() : root.at("tensors").as_map();
  const ValueId first = graph.values.size();
  for (const Yaml& entry : tensors) {
    Value value = read_tensor(entry, document.folder, graph.warnings);
    if (batch && entry.find("role") != nullptr && value.role == Role::input && !value.data &&
        !value.type.shape.empty()) {
      value.type.shape.front() = *batch;
      check_shape_limits(value.type.shape, fmt::format("'{}'", value.name), value.location);
    }
    declare(graph, graph.add(std::move(value)), scope);
  }
  std::string first_input = tensors.empty() ? "" : tensors.front().key;
  if (goes_on) first_input = graph.values[graph.outputs.front()].name;
  graph.outputs.clear();
  for (const Yaml& item : expanded_ops(root, first_input)) read_operator(item, scope, graph);
  read_outputs(root, scope, graph);
  settle_roles(tensors, first, graph);
  return graph;
}

}  // namespace tilesim
