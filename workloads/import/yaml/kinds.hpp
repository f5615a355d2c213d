// Lists the operators of workload files.
#pragma once

#include "support/yaml.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {

/// Describes an operator of workload files. `type` names the ONNX node type that implements it. An operator
/// without one has its own reader in this folder.
struct NodeKind {
  std::string_view kind;
  std::string_view type;
  size_t fewest_inputs;
  size_t most_inputs;
  Names keys;
  void (*read)(NodeReader& reader) =
      nullptr;  ///< If this is set, it reads the node in place of ONNX's reader.
};

const std::vector<NodeKind>& node_kinds();

/// Case and underscores do not count.
bool is_same_name(std::string_view a, std::string_view b);
/// ONNX's name for the operator will do too.
const NodeKind& kind_named(const Yaml& name);

}  // namespace tilesim
