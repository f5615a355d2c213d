// Reads an ONNX file into plain structures that hide protobuf's classes.
#pragma once

#include <filesystem>
#include <set>

#include "workloads/import/onnx/node.hpp"

namespace tilesim {

/// An axis has a fixed size, or a symbolic name if its size is left open.
struct OnnxSize {
  std::optional<int64_t> fixed;
  std::string symbol;
};

struct OnnxPort {
  std::string name;
  int64_t type = 0;
  std::optional<std::vector<OnnxSize>> shape;
};

struct OnnxFile {
  std::vector<OnnxPort> inputs;  ///< Inputs that have an initializer are left out.
  std::vector<OnnxPort> outputs;
  /// An initializer that nothing reads has no values, and is left out if its type has no format.
  std::vector<std::pair<std::string, StoredTensor>> initializers;
  /// Only the nodes that an output depends on are listed, with functions inlined. Their names are unique.
  std::vector<Node> nodes;
  std::set<std::string> needed;  ///< The nodes' inputs and the graph's outputs are needed.
  Names warnings;
};

/// Reads the model and checks its external data. Large tensors stay in their files until they are needed.
OnnxFile read_onnx_file(const std::filesystem::path& path);

}  // namespace tilesim
