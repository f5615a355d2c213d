#pragma once

#include <filesystem>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Reads an ONNX model. `inputs` are [NAME=]FILE arguments that give tensors their values. Their shapes,
/// `batch` and `tokens` determine the sizes that the model leaves open (dynamic).
Graph read_onnx_model(const std::filesystem::path& path, const Names& inputs, std::optional<int64_t> batch,
                      std::optional<int64_t> tokens);

}  // namespace tilesim
