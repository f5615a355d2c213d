#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>

namespace tilesim {

/// Parses a model file without reading its weights. An initializer's raw data becomes external data that
/// lies in the model's own file.
onnx::ModelProto parse_model(const std::filesystem::path& path);

}  // namespace tilesim
