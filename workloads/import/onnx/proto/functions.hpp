// Inlines the functions that a model defines for itself, as PyTorch's and onnxscript's exports have.
#pragma once

#include <onnx/onnx_pb.h>

#include <deque>
#include <map>

#include "workloads/import/onnx/node.hpp"

namespace tilesim {

using AttributeSources = std::map<std::string, const onnx::AttributeProto*>;

/// A node whose attributes are not read yet.
struct SourceNode {
  Node node;
  AttributeSources attributes;
};

struct InlinedGraph {
  std::vector<SourceNode> nodes;
  std::deque<onnx::AttributeProto> defaults;  ///< The nodes point into these, and into the model.
};

/// The nodes of a call are named after it, as in "call/inner". Each node has the opset of the model or the
/// function that it stands in.
InlinedGraph inline_functions(const onnx::ModelProto& model, const Location& where);

}  // namespace tilesim
