#pragma once

#include <filesystem>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// One operator of the graph for each of the model, named as its output is. Tensors keep their layout.
Graph read_tflite_model(const std::filesystem::path& path);

}  // namespace tilesim
