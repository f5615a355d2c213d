// An ONNX file, without protobuf's classes.
#pragma once

#include <filesystem>
#include <set>

#include "workloads/import/onnx/node.hpp"

namespace tilesim {

/// A size, or the name of one that is left open.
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
  std::vector<OnnxPort> inputs;  ///< Without those that have an initializer.
  std::vector<OnnxPort> outputs;
  /// Those that nothing reads have no values, and are left out if their type has no format.
  std::vector<std::pair<std::string, StoredTensor>> initializers;
  /// Those that an output depends on, with functions inlined. Each has a name of its own.
  std::vector<Node> nodes;
  std::set<std::string> needed;  ///< The tensors that they read, and the outputs.
  Names warnings;
};

/// With its external data.
OnnxFile read_onnx_file(const std::filesystem::path& path);

}  // namespace tilesim
