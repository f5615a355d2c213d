// An ONNX file, without protobuf's classes.
#pragma once

#include <filesystem>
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
  std::vector<std::pair<std::string, Tensor>> initializers;
  std::vector<Node> nodes;  ///< Each has a name of its own, and at least one output.
};

/// With its external data.
OnnxFile read_onnx_file(const std::filesystem::path& path);

}  // namespace tilesim
