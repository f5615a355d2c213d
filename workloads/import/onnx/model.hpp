#pragma once

#include <filesystem>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// `inputs` are the files that give tensors their values, each [NAME=]FILE. They may settle open sizes, and
/// so does `batch`.
Graph read_onnx_model(const std::filesystem::path& path, const Names& inputs, std::optional<int64_t> batch);

}  // namespace tilesim
