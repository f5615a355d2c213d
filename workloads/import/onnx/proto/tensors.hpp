#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>

#include "workloads/import/onnx/types.hpp"

namespace tilesim {

/// Its type and its shape, without its values.
StoredTensor describe_tensor(const onnx::TensorProto& source, const std::filesystem::path& model);

/// With its values too, from the model or from a file beside it, unless their type has no format or they are
/// absent.
StoredTensor load_tensor(const onnx::TensorProto& source, const std::filesystem::path& model);

}  // namespace tilesim
