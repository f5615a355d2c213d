#pragma once

#include "support/yaml.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {

/// Describes an operator of workload files. `type` names the ONNX node type that implements it, if any.
struct NodeKind {
  std::string_view kind;
  std::string_view type;
  size_t fewest_inputs;
  size_t most_inputs;
  Names keys;
};

const std::vector<NodeKind>& node_kinds();

/// Appends the operators that implement the item, using the ONNX reader for `kind.type`.
void read_node(const Yaml& item, const NodeKind& kind, const std::vector<ValueId>& inputs, Graph& graph);

}  // namespace tilesim
