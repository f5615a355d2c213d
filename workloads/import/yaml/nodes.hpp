#pragma once

#include "support/yaml.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {

/// An operator of a workload file that is one of ONNX's under another name.
struct NodeKind {
  std::string_view kind;
  std::string_view type;
  size_t fewest_inputs;
  size_t most_inputs;
  Names keys;
};

const std::vector<NodeKind>& node_kinds();

/// Appends what the item comes to.
void read_node(const Yaml& item, const NodeKind& kind, const std::vector<ValueId>& inputs, Graph& graph);

}  // namespace tilesim
