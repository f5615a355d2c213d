// Inlines the functions that a model defines for itself, as exports from PyTorch and onnxscript do.
#pragma once

#include <onnx/onnx_pb.h>

#include <deque>
#include <map>

#include "workloads/import/onnx/node.hpp"

namespace tilesim {

using AttributeSources = std::map<std::string, const onnx::AttributeProto*>;

/// A source node's attributes are still protobuf messages, and have not been read yet.
struct SourceNode {
  Node node;
  AttributeSources attributes;
};

struct InlinedGraph {
  std::vector<SourceNode> nodes;
  std::deque<onnx::AttributeProto> defaults;  ///< The nodes point into these, and into the model.
};

/// The nodes of a call are named after it, as in "call/inner". Each node has the opset of the model or the
/// function that contains it.
InlinedGraph inline_functions(const onnx::ModelProto& model, const Location& where);

/// Returns the nodes of a subgraph as they are. They have the place and the opset of the node that owns it.
std::vector<SourceNode> plain_nodes_of(const onnx::GraphProto& subgraph, const Node& owner);

}  // namespace tilesim
