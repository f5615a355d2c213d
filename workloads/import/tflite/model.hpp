#pragma once

#include <filesystem>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Each TFLite operator becomes one graph operator, named after its output. Tensors keep their layout.
Graph read_tflite_model(const std::filesystem::path& path);

}  // namespace tilesim
